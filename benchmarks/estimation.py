"""From a large file to an estimate with its interval, beside pandas computing the point estimate alone.

Each run has a process of its own, for its peak memory; the clock starts after the imports. pandas reads only
the columns that it needs, and needs pyarrow.

    python -m benchmarks.estimation [ROWS ...]
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.timing import print_table

CENSUS = {"E": 4421, "M": 1018, "H": 755}
REPEATS = 5


def write(rows: int, folder: Path) -> None:
    import duckdb

    columns = """
        i AS id, ['E', 'M', 'H'][1 + (hash(i) % 3)::INT] AS kind, (hash(i, 1) % 2)::INT AS poor,
        if(hash(i, 2) % 10 < 4 + hash(i) % 3, 'Yes', 'No') AS award, (hash(i, 3) % 1000000) / 100 AS budget"""
    table = duckdb.sql(f"SELECT {columns} FROM range({rows}) AS numbers(i)")
    table.write_csv(str(folder / "schools.csv"))
    table.write_parquet(str(folder / "schools.parquet"))


def with_berkson(path: str, outcome: str) -> Callable[[], float]:
    import duckdb  # noqa: F401

    from berkson.estimation.run import estimate

    graph = f"kind -> S; kind -> poor; kind -> {outcome}; poor -> {outcome}; S [selected]"
    census = {"kind": list(CENSUS), "n": list(CENSUS.values())}

    def job() -> float:
        found = estimate(graph, f"P({outcome} | do(poor))", path, external_data=census, external_weight="n")
        return found.rows[-1].estimate or 0

    return job


def with_pandas(path: str, outcome: str, engine: str) -> Callable[[], float]:
    import pandas as pd
    import pyarrow.parquet  # noqa: F401

    def job() -> float:
        columns = ["kind", "poor", outcome]
        if path.endswith("csv"):
            frame = pd.read_csv(path, usecols=columns, engine=engine)
        else:
            frame = pd.read_parquet(path, columns=columns)
        values = frame[outcome] == "Yes" if outcome == "award" else frame[outcome]
        means = values.groupby([frame["poor"], frame["kind"]]).mean()
        return float((means[1] * pd.Series(CENSUS)).sum() / sum(CENSUS.values()))

    return job


def run_here(tool: str, path: str, outcome: str) -> None:
    job = with_berkson(path, outcome) if tool == "berkson" else with_pandas(path, outcome, tool)
    start = time.perf_counter()
    value = job()
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, value]))


def child(*arguments: object) -> str:
    command = [sys.executable, "-m", "benchmarks.estimation", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure(sizes: list[int]) -> Iterator[list[object]]:
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            child("--write", rows, folder)  # a child starts with its parent's peak memory
            for kind, tools in (("parquet", ["berkson", "pyarrow"]), ("csv", ["berkson", "c", "pyarrow"])):
                for outcome, measure in (("award", "probability"), ("budget", "mean")):
                    path = Path(folder, f"schools.{kind}")
                    runs = [
                        [json.loads(child("--run", t, path, outcome)) for t in tools] for _ in range(REPEATS)
                    ]
                    ours, *theirs = (sorted(own)[REPEATS // 2] for own in zip(*runs, strict=True))
                    assert all(abs(ours[2] / other[2] - 1) < 1e-9 for other in theirs)
                    best = min(theirs)
                    yield [rows, kind, measure, *ours[:2], theirs[0][0], *best[:2], best[0] / ours[0]]


def main() -> None:
    match sys.argv[1:]:
        case ["--run", tool, path, outcome]:
            run_here(tool, path, outcome)
        case ["--write", rows, folder]:
            write(int(rows), Path(folder))
        case sizes:
            header = [
                "rows",
                "file",
                "estimate",
                "Berkson s",
                "MB",
                "pandas default s",
                "fastest s",
                "MB",
                "ratio",
            ]
            print_table("A file to an estimate", header, measure([*map(int, sizes)] or [10**6, 10**7]))


if __name__ == "__main__":
    main()
