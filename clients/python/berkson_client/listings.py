"""Re-check lists of sets and of outcomes. That a list is complete, or in order, stays the server's word."""

from __future__ import annotations

from dataclasses import replace

from berkson.core.answer import Verdict
from berkson.engine.suggestion import Suggestion, Topic
from berkson.errors import EvidenceError, InputError, listed
from berkson.limits import Deadline
from berkson_api.v1 import suggest_pb2 as pb
from berkson_client.recheck import proved, recheck


@recheck.register
def _suggest(request: pb.SuggestRequest, response: pb.SuggestResponse) -> None:
    from berkson.prove.pairs import adjustment_derivation
    from berkson_api.mapping.suggest import read_suggestions, write_suggestions

    try:
        claimed = read_suggestions(response, request)
    except InputError as error:
        raise EvidenceError(f"the server's list does not hold: {error}") from None
    problem = claimed.problem
    available = problem.graph.observed.difference(request.unavailable)

    def checked(item: Suggestion, message: pb.Suggestion) -> Suggestion:
        answer = proved(message.answer, item.answer.problem)
        holds = answer.verdict is Verdict.RECOVERABLE and available.issuperset(item.variables)
        if holds and claimed.topic is not Topic.MEASUREMENTS:  # its proof might adjust for another set
            holds = adjustment_derivation(problem, item.variables, item.external) is not None
        if not holds:
            raise EvidenceError(f"the server's set {{{listed(item.variables)}}} does not give the query")
        return replace(item, answer=answer)

    obstacle = claimed.obstacle and proved(response.obstacle, claimed.obstacle.problem)
    if obstacle and obstacle.verdict is not Verdict.NOT_RECOVERABLE:
        raise EvidenceError("the server says that no set can help, and gave no counterexample")
    sets = tuple(map(checked, claimed.sets, response.sets))
    response.CopyFrom(write_suggestions(replace(claimed, sets=sets, obstacle=obstacle)))


@recheck.register
def _list_outcomes(request: pb.ListOutcomesRequest, response: pb.ListOutcomesResponse) -> None:
    """The list takes one pass over the graph, and no check of it could take less."""
    from berkson_api.handlers.suggest import list_outcomes

    own = list_outcomes(request, Deadline())
    if (own.recoverable, own.others) != (response.recoverable, response.others):
        raise EvidenceError("the server's list of outcomes is wrong")
    response.CopyFrom(own)
