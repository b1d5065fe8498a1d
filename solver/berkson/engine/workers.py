"""The library's one pool of killable worker processes.

Z3 can overrun its own timeout by seconds, exhaust memory or crash, so open-ended work runs where it can be
killed. Workers are plain subprocesses: forking is unsafe once gRPC has started, and `multiprocessing`
re-runs an unguarded script and cannot start under Dask.

A worker that itself calls `run` gets a pool of one. It waits while that child works, so no more searches
run at once than there are workers, and none waits for a worker that its own caller holds.
"""

from __future__ import annotations

import atexit
import contextlib
import mmap
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, TypeVar, TypeVarTuple, cast

from berkson import limits
from berkson.errors import BerksonError, BusyError
from berkson.limits import Deadline

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_POLL_SECONDS = 0.02  # how soon a cancellation is noticed
_WORKER_ENVIRONMENT = {
    # Each thread of BLAS, and each arena of malloc, reserves address space that counts against the cap.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "PYTHONHASHSEED": "0",  # so that it does not matter which worker searches
}


class WorkerLost(BerksonError):
    """A worker process died. Only the request that it held is lost."""

    default_reason = "WORKER_LOST"


def run(function: Callable[[*Arguments], Result], *args: *Arguments, deadline: Deadline) -> Result:
    """`function(*args)` in a worker. The function must be importable, and its arguments and result picklable.

    Raises what the function raises; `OutOfTime` once the deadline passes or is cancelled; `BusyError` when
    the queue is full; `LimitError` past the memory cap; and `WorkerLost` if the worker dies.
    """
    request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
    with pool.lease(deadline) as worker:
        succeeded, value = pickle.loads(worker.call(request, deadline))
        if not succeeded and isinstance(value, MemoryError):
            # Raised inside the lease, so that the worker goes, with any cache that has filled it.
            limits.WORKER_BYTES.enforce(float("inf"))
    if succeeded:
        return cast(Result, value)
    try:
        raise value
    finally:
        del value  # or the error and this frame would hold each other, and the request with them


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Each whole message, until the other end closes."""
    while (size := int.from_bytes(pipe.read(8))) and len(message := pipe.read(size)) == size:
        yield message


class Worker:
    """One process. It exits when its input closes, as it does however the parent ends.

    Its temporary files, which may hold a caller's data, are in a folder that whichever side survives removes.
    """

    def __init__(self, niceness: int) -> None:
        self._scratch = ""
        with contextlib.suppress(OSError):  # a search needs no disk
            self._scratch = tempfile.mkdtemp(prefix="berkson-")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "berkson.engine.worker", str(niceness), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_WORKER_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            process_group=0 if os.name == "posix" else None,  # a terminal's Ctrl-C is for the parent alone
        )
        self.pipes = cast(tuple[IO[bytes], IO[bytes]], (self.process.stdin, self.process.stdout))
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name="berkson-worker", daemon=True).start()

    def _listen(self) -> None:
        with self.pipes[1] as pipe:
            for reply in messages(pipe):
                self._replies.put(reply)
        self._replies.put(b"")
        self.process.wait()

    def call(self, request: bytes, deadline: Deadline) -> bytes:
        with contextlib.suppress(OSError, ValueError):  # if it is dead or stopped, the listener says so
            send(self.pipes[0], request)
        while True:
            try:
                reply = self._replies.get(timeout=min(deadline.remaining, _POLL_SECONDS))
            except queue.Empty:
                deadline.enforce()
            else:
                if not reply:
                    raise WorkerLost("the worker process died before it answered")
                return reply

    @property
    def swollen(self) -> bool:
        """Allocators keep address space once they have it, and it counts against the next caller's cap."""
        try:
            with open(f"/proc/{self.process.pid}/statm", "rb") as sizes:
                return int(sizes.read().split()[0]) * mmap.PAGESIZE > limits.WORKER_BYTES.most // 2
        except OSError:
            return False

    def stop(self) -> None:
        """Give it a moment to collect its own child, then kill it."""
        with contextlib.suppress(OSError):
            self.pipes[0].close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(0.1)
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


class Pool:
    """At most `size` workers, started on demand and leased first come, first served.

    A server may set `size`, and `niceness` so that searches yield the processor to its easy requests.
    """

    def __init__(self, size: int, niceness: int = 0) -> None:
        self.size, self.niceness = size, niceness
        self._reset()

    def _reset(self) -> None:
        self.busy = 0
        self._workers: set[Worker] = set()
        self._idle: list[Worker] = []  # a stack, because the last one used has the warmest caches
        self._line: deque[object] = deque()
        self._changed = threading.Condition()

    @property
    def waiting(self) -> int:
        return len(self._line)

    @property
    def warm(self) -> bool:
        return len(self._workers) >= self.size

    @contextlib.contextmanager
    def lease(self, deadline: Deadline) -> Iterator[Worker]:
        """A worker, which is killed if the caller leaves by an exception."""
        worker = self._admit(deadline)
        try:
            if worker is None:
                worker = Worker(self.niceness)
                self._workers.add(worker)
            yield worker
            if worker.swollen:
                self._dismiss(worker)
        except BaseException:
            if worker:
                self._dismiss(worker)
            raise
        finally:
            with self._changed:
                if worker and worker in self._workers:
                    self._idle.append(worker)
                self.busy -= 1
                self._changed.notify_all()

    def _admit(self, deadline: Deadline) -> Worker | None:
        """Wait for a place, and take a living idle worker if there is one."""
        deadline.enforce()
        with self._changed:
            if self.busy + self.waiting >= self.size + limits.QUEUED_SEARCHES.most:
                raise BusyError("every worker is busy and the queue is full: try again shortly")
            self._line.append(ticket := object())
            try:
                while self._line[0] is not ticket or self.busy >= self.size:
                    self._changed.wait(min(deadline.remaining, _POLL_SECONDS))
                    deadline.enforce()
            finally:
                self._line.remove(ticket)
                self._changed.notify_all()
            while self._idle and self._idle[-1].process.returncode is not None:
                self._dismiss(self._idle.pop())
            self.busy += 1
            return self._idle.pop() if self._idle else None

    def _dismiss(self, worker: Worker) -> None:
        self._workers.discard(worker)
        worker.stop()

    def close(self) -> None:
        """Stop every worker. The next call starts new ones."""
        with self._changed:
            self._idle.clear()
            for worker in list(self._workers):
                self._dismiss(worker)

    def disown(self) -> None:
        """In a forked child: leave the parent's workers alone, and do not hold their input open."""
        for worker in self._workers:
            _inherited.append(worker)  # finalising it would wait for a lock that the listener thread held
            with contextlib.suppress(ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), worker.pipes[0].fileno(), inheritable=False)
        self._reset()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_inherited: list[Worker] = []
pool = Pool(cores())
atexit.register(pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.disown)
