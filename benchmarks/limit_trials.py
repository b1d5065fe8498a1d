"""For each limit, a request that has any given amount of what the limit counts."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf.message import Message

from berkson_api.v1.audit_pb2 import AuditRequest
from berkson_api.v1.estimate_pb2 import EstimateRequest
from berkson_api.v1.model_pb2 import QueryModelRequest, SampleModelRequest
from berkson_api.v1.problem_pb2 import AskRequest
from berkson_api.v1.reasoner_pb2 import AskBatchRequest
from berkson_api.v1.suggest_pb2 import SuggestRequest
from berkson_api.v1.teach_pb2 import TeachRequest


class Trial(NamedTuple):
    limit: str
    below: int
    above: int
    request: Callable[[int], Message]


def ask(more: str = "", query: str = "P(Y | X)", **fields: Any) -> AskRequest:
    """Lemma 1's question, with more in its graph."""
    return AskRequest(graph={"text": f"X -> Y -> S\nS [selected]\n{more}"}, query={"text": query}, **fields)


def names(stem: str, count: int) -> list[str]:
    return [f"{stem}{i}" for i in range(count)]


def long_chain(nodes: int) -> AskRequest:
    return ask(" -> ".join(["Y", *names("A", nodes - 3)]))


def two_groups(edges: int) -> AskRequest:
    left, right = (" ".join(names(stem, math.isqrt(edges))) for stem in "AB")
    return ask(f"{{{left}}} -> {{{right}}}")


def wide_table(cells: int) -> AuditRequest:
    """A pair of models, each with a table of S that has this many cells."""
    parents = names("A", cells.bit_length() - 2)
    table = {"variable": "S", "parents": parents, "probabilities": ["1/2"] * cells}
    pair = {"first": {"mechanisms": [table]}, "second": {}}
    return AuditRequest(problem=ask(f"{{{' '.join(parents)}}} -> S"), answer={"counterexample": pair})


def long_formula(nodes: int) -> AuditRequest:
    return AuditRequest(problem=ask(), answer={"formula": {"nodes": [{"product": {}}] * nodes}})


def model(more: str = "", query: str = "P(X)", times: int = 1) -> QueryModelRequest:
    return QueryModelRequest(model={"text": f"U ~ bernoulli(1/2)\nX = U\n{more}"}, queries=[query] * times)


def bounded(bounds: int) -> QueryModelRequest:
    noise = names("U", bounds)
    lines = [f"{u} ~ normal(0, 1)" for u in noise] + [f"given {u} > -3" for u in noise]
    return QueryModelRequest(model={"text": "\n".join([*lines, "X = U0"])}, queries=["E(X)"])


def estimate(columns: int = 2, **settings: int) -> EstimateRequest:
    header = ",".join(["X", "Y", *names("C", columns - 2)])
    lines = [f"{x},{y}" + ",0" * (columns - 2) for x in "01" for y in "01"] * 5
    data = {"file": "\n".join([header, *lines]).encode()}
    return EstimateRequest(problem=ask(query="P(X | Y)"), data=data, settings=settings)


def pinned(pins: int) -> TeachRequest:
    return TeachRequest(problem=ask(), pins=[{"variable": "X", "probability": "1/2"}] * pins)


EVERY_WAY = [
    Trial("MESSAGE_BYTES", 2**26 - 200, 2**28, lambda n: ask("# " + "x" * n)),
    Trial("NODES", 250_000, 1_000_000, long_chain),
    Trial("EDGES", 1_999_396, 10**10, two_groups),
    Trial("NESTING", 99, 1_000_000, lambda n: ask("{" * n + "A" + "}" * n)),
    Trial("DIGITS", 4_000, 10_000_000, lambda n: ask(options={"min_gap": "0." + "1" * (n - 2)})),
    Trial("TABLE_CELLS", 2**20, 2**22, wide_table),
    Trial("BATCH_LENGTH", 10_000, 50_000, lambda n: AskBatchRequest(requests=[ask()] * n)),
    Trial("SECONDS", 600, 10**9, lambda n: ask(options={"seconds": n})),
]
GRPC_ONLY = [
    Trial("NAME_LENGTH", 1_000, 30_000_000, lambda n: ask("A" * n)),
    Trial("TOKENS", 7_999_900, 60_000_000, lambda n: ask("A;" * (n // 2))),
    Trial("DATA_SETS", 100, 1_000_000, lambda n: ask(external=[{"variables": ["X"]}] * n)),
    Trial("LISTING_LENGTH", 10_000, 10**9, lambda n: SuggestRequest(problem=ask(), most=n)),
    Trial("CLAIM_PARTS", 500_000, 5_000_000, long_formula),
    Trial("PINS", 1_000, 1_000_000, pinned),
    Trial("MODEL_BYTES", 2**23 - 100, 60_000_000, lambda n: model("#" * n)),
    Trial("MODEL_TERMS", 499_000, 4_000_000, lambda n: model("Y = 1" + "+1" * n)),
    Trial("MODEL_QUERY_LENGTH", 100_000, 50_000_000, lambda n: model(query="P(X)".ljust(n))),
    Trial("MODEL_STEPS", 1_000, 1_000_000, lambda n: model(times=n)),
    Trial(
        "SAMPLE_CELLS", 20_000_000, 8 * 10**9, lambda n: SampleModelRequest(model=model().model, rows=n // 2)
    ),
    Trial("SELECTION_BOUNDS", 50, 50_000, bounded),
    Trial("DATA_COLUMNS", 5_000, 1_000_000, estimate),
    Trial("REPLICATES", 100_000, 10**9, lambda n: estimate(replicates=n)),
]
