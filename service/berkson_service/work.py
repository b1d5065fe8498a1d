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
from berkson_api.mapping.json import M, read_json, write_json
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
    is_piece: bool = False  # of a batch: its body is protobuf, whatever form the response takes


@dataclass(frozen=True)
class Outcome:
    body: bytes = b""
    error: Error | None = None
    verdicts: Counter[str] = field(default_factory=Counter)


def perform(job: Job, deadline: Deadline) -> Outcome:
    """Never raises: an error is an outcome too."""
    logs.request_id.set(job.request_id)
    if METHODS[job.method].request is not AskBatchRequest:
        return _place(job, deadline, large=len(job.body) > LARGE_BYTES)
    try:
        return _share_out(job, deadline)
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Outcome:
    if not isinstance(error, BerksonError):
        logs.log.error("internal error", exc_info=error)
    return Outcome(error=write_error(error))


def _place(job: Job, deadline: Deadline, *, large: bool) -> Outcome:
    size, pool = len(job.body), workers.pool
    if size <= HUGE_BYTES and not (large and pool.busy + pool.waiting < pool.size):
        outcome = _perform_here(job, turn := Turn(size, within=deadline))
        if not turn.spent:
            return outcome
    try:
        return workers.run(_perform_in_worker, job, deadline=deadline)
    except Exception as error:
        return failure(error)


def _perform_in_worker(job: Job) -> Outcome:
    """It needs no deadline of its own, because the pool kills it at the caller's."""
    logs.configure("warning")
    logs.request_id.set(job.request_id)
    return _perform_here(job, Deadline())


def _perform_here(job: Job, deadline: Deadline) -> Outcome:
    method = METHODS[job.method]
    try:
        return _outcome(job, method.handler(_request(job, method.request), deadline))
    except Exception as error:
        return failure(error)


def _request(job: Job, kind: type[M]) -> M:
    if job.as_json and not job.is_piece:
        return read_json(job.body, kind)
    try:
        return kind.FromString(job.body)
    except DecodeError:
        raise InputError(f"the bytes are not a valid {kind.DESCRIPTOR.name}", "BAD_MESSAGE") from None


def _outcome(job: Job, response: Message) -> Outcome:
    body = write_json(response).encode() if job.as_json else response.SerializeToString(deterministic=True)
    verdicts = Counter(_VERDICTS[answer.verdict] for answer in parts_of(response, AskResponse))
    return Outcome(body, verdicts=verdicts)


def _share_out(job: Job, deadline: Deadline) -> Outcome:
    """Pieces of a long batch run side by side, and their results are joined in order."""
    items = workers.run(_split, job, deadline=deadline) if len(job.body) > HUGE_BYTES else _split(job)
    long = len(items) >= 2 * SHORTEST_PIECE or len(job.body) > LARGE_BYTES

    def answer(piece: list[bytes]) -> Outcome:
        deadline.enforce()
        logs.request_id.set(job.request_id)
        outcome = _place(replace(job, body=b"".join(piece), is_piece=True), deadline, large=long)
        if outcome.error is None:
            return outcome
        deadline.enforce()
        if len(piece) == 1:
            return _outcome(job, AskBatchResponse(results=[AskResult(error=outcome.error)]))
        # Its worker died, and the others in the piece must not pay for that.
        return _joined(job, [answer([item]) for item in piece])

    if not (long and items):
        return answer(items)
    lanes = workers.pool.size
    length = min(LONGEST_PIECE, math.ceil(len(items) / lanes))
    with ThreadPoolExecutor(lanes, "berkson-batch") as threads:
        pieces = (items[start : start + length] for start in range(0, len(items), length))
        return _joined(job, list(threads.map(answer, pieces)))


def _split(job: Job) -> list[bytes]:
    """A batch of one for each request. In protobuf, any of them end to end are a batch too."""
    requests = _request(job, AskBatchRequest).requests
    limits.BATCH_LENGTH.enforce(len(requests))
    return [AskBatchRequest(requests=[request]).SerializeToString() for request in requests]


def _joined(job: Job, pieces: list[Outcome]) -> Outcome:
    """The bodies are spliced unread, since the answers may be far larger than this process should parse."""
    start, comma, end = (b'{"results": [', b", ", b"]}") if job.as_json else (b"", b"", b"")
    results = comma.join(piece.body.removeprefix(start).removesuffix(end) for piece in pieces)
    return Outcome(start + results + end, verdicts=sum((piece.verdicts for piece in pieces), Counter()))
