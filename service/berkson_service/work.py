"""From a request's bytes to a response's, and the choice of the process that does it.

A small request runs in its own thread, and sends only its searches to the pool. A large one would hold the
interpreter's lock against the small ones, so it goes to a worker, unless searches have them all: easy work
never waits for hard. A huge one always goes to a worker, whose memory is capped, and so does one that
outlasts its turn in the thread, which starts again there.
"""

from __future__ import annotations

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from google.protobuf.message import DecodeError, Message

from berkson import limits
from berkson.engine import workers
from berkson.errors import BerksonError, InputError
from berkson.limits import Deadline
from berkson_api.handlers import METHODS
from berkson_api.mapping.errors import write_error
from berkson_api.mapping.json import read_json, write_json
from berkson_api.mapping.parts import parts_of
from berkson_api.v1.evidence_pb2 import AskResponse, Verdict
from berkson_api.v1.reasoner_pb2 import AskBatchRequest, AskBatchResponse, AskResult, Error
from berkson_service import logs
from berkson_service.turns import Turn

LARGE_BYTES = 32 * 2**10
HUGE_BYTES = 4 * 2**20
SHORTEST_PIECE, LONGEST_PIECE = 25, 250  # requests, of a batch that is shared out

_VERDICTS = {number: name.removeprefix("VERDICT_").lower() for name, number in Verdict.items()}


@dataclass(frozen=True)
class Job:
    method: str
    body: bytes
    as_json: bool
    request_id: str
    is_piece: bool = False


@dataclass(frozen=True)
class Outcome:
    body: bytes = b""
    error: Error | None = None
    verdicts: dict[str, int] = field(default_factory=dict)


def perform(job: Job, deadline: Deadline) -> Outcome:
    """Never raises: an error is an outcome too."""
    logs.request_id.set(job.request_id)
    size = len(job.body)
    large = job.is_piece or (size > LARGE_BYTES and METHODS[job.method].request is not AskBatchRequest)
    pool = workers.pool
    if size <= HUGE_BYTES and not (large and pool.busy + pool.waiting < pool.size):
        outcome = _perform_here(job, turn := Turn(size, within=deadline))
        if not turn.spent:
            return outcome
    try:
        return workers.run(_perform_in_worker, job, deadline=deadline)
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Outcome:
    if not isinstance(error, BerksonError):
        logs.log.error("internal error", exc_info=error)
    return Outcome(error=write_error(error))


def _perform_in_worker(job: Job) -> Outcome:
    """It needs no deadline of its own, because the pool kills it at the caller's."""
    logs.configure("warning")
    logs.request_id.set(job.request_id)
    return _perform_here(replace(job, is_piece=True), Deadline())


def _perform_here(job: Job, deadline: Deadline) -> Outcome:
    method = METHODS[job.method]
    try:
        request = read_json(job.body, method.request) if job.as_json else _decode(job.body, method.request)
        if isinstance(request, AskBatchRequest) and not job.is_piece and _is_long(request, job):
            response: Message = _share_out(request, job, deadline)
        else:
            response = method.handler(request, deadline)
        body = (
            write_json(response).encode() if job.as_json else response.SerializeToString(deterministic=True)
        )
        verdicts = Counter(_VERDICTS[answer.verdict] for answer in parts_of(response, AskResponse))
        return Outcome(body, verdicts=verdicts)
    except Exception as error:
        return failure(error)


def _decode(body: bytes, kind: type[Message]) -> Message:
    try:
        return kind.FromString(body)
    except DecodeError:
        raise InputError(f"the bytes are not a valid {kind.DESCRIPTOR.name}", "BAD_MESSAGE") from None


def _is_long(batch: AskBatchRequest, job: Job) -> bool:
    return len(batch.requests) >= 2 * SHORTEST_PIECE or len(job.body) > LARGE_BYTES


def _share_out(batch: AskBatchRequest, job: Job, deadline: Deadline) -> AskBatchResponse:
    """Pieces of the batch run side by side, and their results are joined in order."""
    requests, lanes = batch.requests, workers.pool.size
    limits.BATCH_LENGTH.enforce(len(requests))
    length = min(LONGEST_PIECE, math.ceil(len(requests) / lanes)) or 1

    def answer(start: int, count: int = length) -> bytes:
        deadline.enforce()
        piece = AskBatchRequest(requests=requests[start : start + count])
        outcome = perform(
            replace(job, body=piece.SerializeToString(), as_json=False, is_piece=True), deadline
        )
        if outcome.error is None:
            return outcome.body
        deadline.enforce()
        if len(piece.requests) == 1:
            return AskBatchResponse(results=[AskResult(error=outcome.error)]).SerializeToString()
        # Its worker died, and the others in the piece must not pay for that.
        return b"".join(answer(start + offset, 1) for offset in range(len(piece.requests)))

    with ThreadPoolExecutor(lanes, "berkson-batch") as threads:
        return AskBatchResponse.FromString(b"".join(threads.map(answer, range(0, len(requests), length))))
