"""Re-check an estimate's proofs. Its numbers, and what the files measure, stay the server's word."""

from __future__ import annotations

from berkson.check import check_counterexample
from berkson.core.answer import Verdict
from berkson.errors import EvidenceError
from berkson_api.mapping.evidence import read_counterexample
from berkson_api.mapping.problem import read_options
from berkson_api.v1.estimate_pb2 import EstimateRequest, EstimateResponse
from berkson_client.recheck import recheck, rewrite


@recheck.register
def _estimate(request: EstimateRequest, response: EstimateResponse) -> None:
    from berkson_api.mapping.estimate import measured_problem

    problem = measured_problem(request.problem, response)
    answer = rewrite(response.answer, problem, read_options(request.problem.options))
    if answer.verdict is not Verdict.RECOVERABLE and any(row.HasField("estimate") for row in response.rows):
        raise EvidenceError("the server gave a corrected number with no formula to support it")
    if response.HasField("worlds"):
        check_counterexample(problem, read_counterexample(response.worlds))
