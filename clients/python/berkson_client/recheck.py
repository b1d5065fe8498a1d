"""Check a response's evidence against the request that was sent, and never against the server's echo of it.

What a person would read in place of the evidence (the query, the formula's text and LaTeX, the sentence on
the open path, the unmet options) is then written afresh from what was checked.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import TypeVar

from google.protobuf.message import Message

from berkson.check import check_answer
from berkson.core.answer import Answer, Options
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
    # The sentence on why a path is open comes from its tails, so one that lacks any is left out.
    explained = pair and path and {tail[0] for tail in path.tails} == set(path.colliders)
    return replace(answer, unmet=unmet, path=path if explained else None)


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
