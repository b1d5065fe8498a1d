"""How often a 95% interval holds the true value, over random models and samples from them.

Every trial draws a new model, a sample of 500 and external data on 1,000. The naive interval is the one for
the same data read as if nothing were selected or confounded.

    python -m benchmarks.coverage [TRIALS]
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import print_table
from berkson import Graph, InputError
from berkson.estimation.result import Row
from berkson.estimation.run import estimate

SAMPLE, EXTERNAL = 500, 1_000
ADJUSTED = "Z -> X -> Y; Z -> Y; Z -> S"


class Design(NamedTuple):
    name: str
    graph: str
    query: str
    external: str = ""
    method: str = "table"
    mean: bool = False


DESIGNS = [
    Design("post-stratification", "Z -> Y; Z -> S", "P(Y)", "Z"),
    Design("a mean", "Z -> Y; Z -> S", "P(Y)", "Z", mean=True),
    Design("cases and controls, with a prevalence", "X -> Y -> S", "P(Y | X)", "Y"),
    Design("an odds ratio", "X -> Y -> S", "OR(Y, X)"),
    Design("adjustment", ADJUSTED, "P(Y | do(X))", "Z"),
    Design("front door", "U -> X -> Z -> Y; U -> Y; W -> X; W -> S; U [latent]", "P(Y | do(X))", "W"),
    *(
        Design(own, ADJUSTED, "P(Y | do(X))", "Z", own)
        for own in ("regression", "weighting", "doubly-robust")
    ),
]


def random_tables(graph: Graph, random: np.random.Generator) -> dict[str, NDArray[np.float64]]:
    """Each variable's table, with an axis for every node. Z has three states."""
    tables = {}
    for v in graph.nodes:
        shape = [(3 if u == "Z" else 2) if u == v or u in graph.parents[v] else 1 for u in graph.nodes]
        table = random.uniform(0.1, 1, shape)
        tables[v] = table / table.sum(axis=graph.nodes.index(v), keepdims=True)
    return tables


def trial(design: Design, seed: int) -> tuple[bool, bool] | None:
    """Whether each interval holds the truth; None if the sample has an empty cell, which a model refuses."""
    graph, random = Graph.parse(design.graph + "; S [selected]"), np.random.default_rng(seed)
    tables = random_tables(graph, random)

    def law(names: list[str], without: str = "") -> NDArray[np.float64]:
        joint = np.ones([1] * len(tables))
        for v, table in tables.items():
            joint = joint * (np.ones_like(table) if v == without else table)
        return np.einsum(joint, range(joint.ndim), [graph.nodes.index(v) for v in names])

    def draw(names: list[str], shares: NDArray[np.float64], size: int) -> dict[str, NDArray[np.generic]]:
        cells = random.choice(shares.size, size, p=shares.ravel() / shares.sum())
        return dict(zip(names, np.unravel_index(cells, shares.shape), strict=True))

    observed, known = sorted(graph.observed), list(design.external)
    sample = draw(observed, law(["S", *observed])[1], SAMPLE)
    if design.mean:
        sample["Y"] = sample["Y"] + random.exponential(size=SAMPLE) - 1
    if "X" not in observed:
        truth = law(["Y"])[1]
    elif design.query.startswith("OR"):
        (a, b), (c, d) = law(["X", "Y"])
        truth = a * d / (b * c)
    else:
        exposed = law(["X", "Y"], "X" * ("do" in design.query))[1]
        truth = exposed[1] / exposed.sum()

    def covers(row: Row) -> bool:
        return row.low is not None and row.high is not None and bool(row.low <= truth <= row.high)

    external = [draw(known, law(known), EXTERNAL)] if known else []
    try:
        corrected = estimate(
            graph, design.query, sample, external_data=external, method=design.method, seed=seed
        )
    except InputError as error:
        if error.reason != "NO_OVERLAP":
            raise
        return None
    plain = design.query.replace("do(X)", "X")
    naive = estimate(design.graph, plain, sample, no_selection=True, seed=seed)
    return covers(corrected.rows[-1]), covers(naive.rows[-1])


def measure(trials: int) -> Iterator[list[object]]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the workers, which have a core each
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for i, design in enumerate(DESIGNS):
            covered = pool.map(partial(trial, design), range(i * trials, (i + 1) * trials), chunksize=10)
            answered = list(filter(None, covered))
            query = f"`{design.query}`".replace("|", "\\|")
            yield [design.name, query, *map(float, 100 * np.mean(answered, axis=0)), trials - len(answered)]


def main() -> None:
    trials = int(sys.argv[1]) if sys.argv[1:] else 1_000
    error = 100 * (0.95 * 0.05 / trials) ** 0.5
    title = f"Coverage of 95% intervals, {trials:,} trials each (standard error {error:.1f} points)"
    print_table(title, ["design", "query", "corrected %", "naive %", "refused"], measure(trials))


if __name__ == "__main__":
    main()
