"""The client against a server that lies."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import berkson
from berkson_api.handlers import METHODS, SERVICE, Local
from berkson_api.v1 import audit_pb2, estimate_pb2, evidence_pb2, suggest_pb2, teach_pb2
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_api.v1.problem_pb2 import AskRequest
from berkson_api.v1.reasoner_pb2 import AskBatchRequest, AskBatchResponse
from berkson_client import Client
from berkson_client.recheck import recheck


def question(graph, query="P(Y | X)", **more):
    return AskRequest(graph={"text": graph}, query={"text": query}, selection=["S"], **more)


NO, YES = question("X -> Y -> S"), question("S <- X -> Y")


def honest(request):
    return Local().call(request, AskResponse)


@pytest.fixture(scope="module")
def liar():
    """Gives `lie(request, response)`: what a client makes of that response to that request."""
    replies = []
    server = grpc.server(ThreadPoolExecutor(2))
    handler = grpc.unary_unary_rpc_method_handler(lambda *_: replies[-1].SerializeToString())
    handlers = grpc.method_handlers_generic_handler(SERVICE.full_name, dict.fromkeys(METHODS, handler))
    server.add_generic_rpc_handlers([handlers])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()

    def lie(request, response, **options):
        replies.append(response)
        with Client(address, **options) as client:
            return request(client) if callable(request) else client.call(request, type(response))

    yield lie
    server.stop(0)


def changed(request, change):
    change(response := honest(request))
    return response


@pytest.mark.parametrize(
    ("request_", "change"),
    [
        (NO, lambda r: r.CopyFrom(honest(YES))),
        (YES, lambda r: r.CopyFrom(honest(NO))),
        (YES, lambda r: r.CopyFrom(honest(question("S <- X -> Y", "P(X | Y)")))),
        (NO, lambda r: r.Clear()),
        (NO, lambda r: r.ClearField("counterexample")),
        (NO, lambda r: r.counterexample.second.CopyFrom(r.counterexample.first)),
        (NO, lambda r: setattr(r.counterexample, "first_value", "1/3")),
        (NO, lambda r: setattr(r.counterexample, "first_value", "a half")),
        (NO, lambda r: setattr(r, "verdict", evidence_pb2.VERDICT_RECOVERABLE)),
        (YES, lambda r: r.ClearField("derivation")),
        (YES, lambda r: setattr(r.derivation.steps[0], "rule", 99)),
        (YES, lambda r: r.formula.nodes[-1].term.ClearField("given")),
        (YES, lambda r: setattr(r, "verdict", evidence_pb2.VERDICT_UNKNOWN)),
    ],
)
def test_false_evidence_is_refused(liar, request_, change):
    response = changed(request_, change)
    with pytest.raises(berkson.EvidenceError):
        liar(request_, response)
    with pytest.raises(berkson.EvidenceError):
        liar(lambda client: client.ask(request_.graph.text, "P(Y | X)", selection=["S"]), response)
    assert liar(request_, response, verify=False) == response


@pytest.mark.parametrize(
    ("request_", "change"),
    [
        (YES, lambda r: setattr(r.formula, "text", "P(Y)")),
        (YES, lambda r: setattr(r.formula, "latex", r"\input{file}")),
        (YES, lambda r: setattr(r.query, "text", "P(X)")),
        (NO, lambda r: setattr(r.path, "why", "Because.")),
        (NO, lambda r: r.unmet.append("min_gap")),
        (question("X -> Y -> S", options={"min_gap": "2"}), lambda r: r.ClearField("unmet")),
    ],
)
def test_what_people_read_is_written_afresh(liar, request_, change):
    assert liar(request_, changed(request_, change)) == honest(request_)


def test_a_path_without_its_tails_is_dropped(liar):
    request = question("A -> S  A -> X <- Y")
    assert liar(request, honest(request)).path.tails
    response = liar(request, changed(request, lambda r: r.path.ClearField("tails")))
    assert response.HasField("counterexample")
    assert not response.HasField("path")


@pytest.mark.parametrize(
    "path",
    [
        {"nodes": ["S", "Y"], "edges": ["->"]},
        {"nodes": ["S", "Q", "Y"], "edges": ["<-", "->"]},
        {"nodes": ["S", "X", "Y"], "edges": ["<-", "->"]},
        {"nodes": ["S", "C", "Y"], "edges": ["->", "<-"]},
        {"nodes": ["S", "C", "Y"], "edges": ["->", "<-"], "tails": [{"variables": ["C"]}]},
    ],
)
def test_a_false_path_is_refused(liar, path):
    request = question("X -> Y -> S  X -> S -> C <- Y")
    with pytest.raises(berkson.EvidenceError, match="path"):
        liar(request, changed(request, lambda r: r.path.CopyFrom(evidence_pb2.OpenPath(**path))))


def test_a_batch_is_checked_item_by_item(liar):
    batch = AskBatchRequest(requests=[NO, YES, YES])
    results = [{"response": honest(request)} for request in (YES, NO, YES)]
    checked = liar(batch, AskBatchResponse(results=results)).results
    assert [result.error.reason for result in checked] == ["BAD_EVIDENCE", "BAD_EVIDENCE", ""]
    with pytest.raises(berkson.EvidenceError, match="2 results for 3"):
        liar(batch, AskBatchResponse(results=results[:2]))


CONFOUNDED = question("S <- Z -> Y <- X <- Z; W", "P(Y | do(X))")
ADJUSTING = suggest_pb2.SuggestRequest(
    problem=question("S <- Z -> Y <- X <- Z; W", "P(Y | do(X))", external=[{"variables": ["Z", "W"]}]),
    topic=suggest_pb2.SUGGEST_TOPIC_ADJUSTMENT_SETS,
)
CELLS = [{"levels": [x, y], "count": 10 + 7 * int(x + y, 2)} for x in "01" for y in "01"]
COUNTS = {"table": {"variables": ["X", "Y"], "cells": CELLS}}


def listing(problem, **more):
    return suggest_pb2.SuggestRequest(problem=problem, **more)


@pytest.mark.parametrize(
    ("method", "request_", "change"),
    [
        ("Suggest", listing(CONFOUNDED), lambda r: r.sets[0].ClearField("variables")),
        ("Suggest", listing(CONFOUNDED), lambda r: r.sets[0].variables.append("S")),
        ("Suggest", listing(CONFOUNDED), lambda r: r.sets.add(answer={"verdict": "VERDICT_UNKNOWN"})),
        ("Suggest", listing(NO, unavailable=["Y"]), lambda r: r.obstacle.CopyFrom(AskResponse(verdict=3))),
        ("Suggest", ADJUSTING, lambda r: r.sets[0].variables.__setitem__(0, "W")),
        (
            "ListOutcomes",
            suggest_pb2.ListOutcomesRequest(graph=YES.graph, selection=["S"], given=["X"]),
            lambda r: r.others.append(r.recoverable.pop()),
        ),
        (
            "Estimate",
            estimate_pb2.EstimateRequest(problem=NO, data=COUNTS),
            lambda r: r.rows.add(estimate=0.5),
        ),
        (
            "Estimate",
            estimate_pb2.EstimateRequest(problem=NO, data=COUNTS),
            lambda r: r.answer.CopyFrom(honest(YES)),
        ),
        (
            "Estimate",
            estimate_pb2.EstimateRequest(problem=NO, data=COUNTS),
            lambda r: r.worlds.ClearField("second"),
        ),
        ("Teach", teach_pb2.TeachRequest(problem=NO), lambda r: r.answer.counterexample.ClearField("second")),
        (
            "Audit",
            audit_pb2.AuditRequest(problem=NO, answer={"verdict": "VERDICT_RECOVERABLE"}),
            lambda r: r.answer.CopyFrom(honest(YES)),
        ),
    ],
)
def test_evidence_in_other_responses_is_checked(liar, method, request_, change):
    response = Local().call(request_, METHODS[method].response)
    assert liar(request_, response) == response
    change(response)
    with pytest.raises(berkson.EvidenceError):
        liar(request_, response)


def test_every_response_that_can_hold_an_answer_has_a_check():
    def holds_answers(kind):
        nested = [field.message_type for field in kind.fields if field.message_type]
        return kind is AskResponse.DESCRIPTOR or any(map(holds_answers, nested))

    needing = {method.request for method in METHODS.values() if holds_answers(method.response.DESCRIPTOR)}
    assert needing <= recheck.registry.keys()
