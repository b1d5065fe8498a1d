"""Estimate."""

from __future__ import annotations

from collections.abc import Sequence

from berkson import limits
from berkson.engine import workers
from berkson.limits import Deadline
from berkson_api.mapping.estimate import read_data, read_settings, write_estimate
from berkson_api.mapping.problem import read_graph, read_options, read_query
from berkson_api.v1.estimate_pb2 import EstimateRequest, EstimateResponse


def estimate(request: EstimateRequest, deadline: Deadline) -> EstimateResponse:
    """Uploads are parsed in a worker, whose memory is capped and whose files go with it."""
    deadline = Deadline(limits.SECONDS.most, within=deadline)
    reply = workers.run(_in_worker, request.SerializeToString(), deadline, deadline=deadline)
    return EstimateResponse.FromString(reply)


def _in_worker(request: bytes, deadline: Deadline) -> bytes:
    return estimate_here(EstimateRequest.FromString(request), deadline).SerializeToString()


def estimate_here(
    request: EstimateRequest, deadline: Deadline, paths: Sequence[object] = ()
) -> EstimateResponse:
    """In this process. The command line gives `paths`, the sample's first, in place of the files' bytes."""
    from berkson.estimation.run import estimate

    problem, messages = request.problem, [request.data, *request.external_data]
    limits.DATA_SETS.enforce(max(len(request.external_data), len(problem.external)))
    data, *external = map(read_data, messages, paths or [None] * len(messages))
    result = estimate(
        read_graph(problem.graph),
        read_query(problem.query),
        data,
        external_data=external,
        prevalence=request.prevalence,
        biased=problem.biased.variables if problem.HasField("biased") else None,
        external=[names.variables for names in problem.external],
        selection=problem.selection,
        no_selection=problem.no_selection,
        options=read_options(problem.options),
        deadline=deadline,
        **read_settings(request.settings),
    )
    return write_estimate(result)
