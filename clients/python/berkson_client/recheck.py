"""Check a response's evidence against the request that was sent, and never against the server's echo of it.

What a person would read in place of the evidence (the query, the formula's text and LaTeX, the sentence on
the open path, the unmet options) is then written afresh from what was checked.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from itertools import pairwise
from typing import TypeVar

from google.protobuf.message import Message

from berkson.check import check_answer
from berkson.core.answer import Answer, OpenPath, Options
from berkson.core.problem import Problem
from berkson.errors import BerksonError, EvidenceError, InputError
from berkson_api.mapping.errors import write_error
from berkson_api.mapping.evidence import read_answer, write_answer
from berkson_api.mapping.problem import read_options, read_problem
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_api.v1.problem_pb2 import AskRequest
from berkson_api.v1.reasoner_pb2 import AskBatchRequest, AskBatchResponse

A = TypeVar("A")
B = TypeVar("B")


def proved(response: AskResponse, problem: Problem, options: Options | None = None) -> Answer:
    try:
        answer = read_answer(response, problem)
        check_answer(answer)
    except (EvidenceError, InputError) as error:
        raise EvidenceError(f"the server's answer does not hold: {error}") from None
    pair, path = answer.counterexample, answer.path
    unmet = options.unmet_by(pair) if options and pair else ()
    # The path only explains the pair of models, so a false one is dropped and the proof stands.
    return replace(answer, unmet=unmet, path=path if pair and path and _is_open(path, problem) else None)


def _is_open(path: OpenPath, problem: Problem) -> bool:
    """Whether it is a path of the graph from selection to an outcome, and its tails open its colliders."""
    graph, query, nodes = problem.graph, problem.query, path.nodes
    if nodes[0] not in graph.selection or nodes[-1] not in query.outcome or len(set(nodes)) < len(nodes):
        return False
    neighbours = {"->": graph.children, "<-": graph.parents, "<->": graph.siblings}
    links = [*zip(nodes[:-1], path.edges, nodes[1:], strict=True)]
    links += [(a, "->", b) for tail in path.tails for a, b in pairwise(tail)]
    if any(b not in neighbours[edge].get(a, ()) for a, edge, b in links):
        return False
    inner = dict(zip(nodes[1:-1], pairwise(path.edges), strict=True))
    colliders = {v for v, (before, after) in inner.items() if before[-1] == ">" and after[0] == "<"}
    given = {*query.given, *query.do, *query.outcome, *graph.selection}
    return (
        all(tail and tail[-1] in given for tail in path.tails)
        and colliders == {tail[0] for tail in path.tails}
        and colliders.issuperset(inner.keys() & query.given)
    )


def rewrite(response: AskResponse, problem: Problem, options: Options | None = None) -> Answer:
    answer = proved(response, problem, options)
    response.Clear()
    write_answer(answer, response)
    return answer


def paired(asked: Sequence[A], results: Sequence[B]) -> Iterator[tuple[A, B]]:
    if len(asked) != len(results):
        raise EvidenceError(f"the server gave {len(results)} results for {len(asked)} requests")
    return zip(asked, results, strict=True)


@singledispatch
def recheck(request: Message, response: Message) -> None:
    """Raise EvidenceError, or leave the response holding only evidence that was checked here."""


@recheck.register
def _ask(request: AskRequest, response: AskResponse) -> None:
    rewrite(response, read_problem(request), read_options(request.options))


@recheck.register
def _ask_batch(batch: AskBatchRequest, response: AskBatchResponse) -> None:
    for request, result in paired(batch.requests, response.results):
        if not result.HasField("error"):
            try:
                _ask(request, result.response)
            except BerksonError as error:
                result.error.CopyFrom(write_error(error))
