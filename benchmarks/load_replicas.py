"""One of two replicas ends in mid-run, and every answer must still arrive, once and in order."""

from __future__ import annotations

import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.service_harness import easy_question, service
from benchmarks.timing import print_table
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_api.v1.reasoner_pb2 import AskBatchRequest, AskBatchResponse
from berkson_client import Client

QUESTIONS, CALLERS = 10_000, 8


def run(ending: signal.Signals, length: int) -> tuple[str, str, int, int, float]:
    rng = random.Random(3)
    requests, verdicts = zip(*(easy_question(rng) for _ in range(QUESTIONS)), strict=True)
    with service() as first, service() as second, Client([first.address, second.address]) as client:

        def answer(start: int) -> tuple[list[AskResponse], float]:
            if start == QUESTIONS // 2:
                first.process.send_signal(ending)
            began = time.perf_counter()
            if length == 1:
                responses = [client.call(requests[start], AskResponse)]
            else:
                batch = AskBatchRequest(requests=requests[start : start + length])
                responses = [result.response for result in client.call(batch, AskBatchResponse).results]
            return responses, 1000 * (time.perf_counter() - began)

        with ThreadPoolExecutor(CALLERS) as threads:
            calls = list(threads.map(answer, range(0, QUESTIONS, length)))
    # The client has checked each proof against its own question, whose names no other question has.
    responses = [response for responses, _ in calls for response in responses]
    right = sum(response.verdict == verdict for response, verdict in zip(responses, verdicts, strict=True))
    way = "Ask" if length == 1 else f"AskBatch of {length}"
    return ending.name, way, QUESTIONS, right, max(ms for _, ms in calls)


def main() -> None:
    rows = [run(ending, length) for ending in (signal.SIGKILL, signal.SIGTERM) for length in (1, 100)]
    header = ["signal", "calls", "questions", "right and in order", "slowest call, ms"]
    print_table(f"One of two replicas ended half-way, with {CALLERS} callers", header, rows)
    sys.exit(any(right != asked for _, _, asked, right, _ in rows))


if __name__ == "__main__":
    main()
