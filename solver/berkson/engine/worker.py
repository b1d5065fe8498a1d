"""What a worker process runs: pickled calls in on standard input, pickled outcomes out."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
import traceback

from berkson import limits
from berkson.engine.workers import messages, pool, send
from berkson.errors import BerksonError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _, niceness, scratch = sys.argv
    _confine(int(niceness))
    tempfile.tempdir = scratch or None
    pool.size = 1
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, scratch), daemon=True).start()
    with contextlib.suppress(BrokenPipeError), open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # whatever a library prints must not be taken for a reply
        while True:
            send(replies, _outcome(requests.get()))
    _leave(scratch)


def _confine(niceness: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(niceness)
        # This fails where a lower cap is already in force, or the system has none to offer.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (limits.WORKER_BYTES.most,) * 2)


def _listen(requests: queue.SimpleQueue[bytes], scratch: str) -> None:
    """Input is read beside the work, so that the parent's end is noticed in mid-search."""
    try:
        with open(0, "rb", closefd=False) as pipe:
            for request in messages(pipe):
                requests.put(request)
    finally:
        _leave(scratch)


def _leave(scratch: str) -> None:
    try:
        pool.close()
        shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os._exit(0)


def _outcome(request: bytes) -> bytes:
    try:
        function, args = pickle.loads(request)
        return pickle.dumps((True, function(*args)), pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        pass  # leaving the handler frees what the call held
    except Exception as error:
        return pickle.dumps((False, _portable(error)))
    return pickle.dumps((False, MemoryError()))


def _portable(error: Exception) -> Exception:
    """The error in a form that the parent can rebuild. A fault keeps its traceback, as a note."""
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, BerksonError):
        error.add_note(f"In a worker:\n{trace}")
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(trace)
    return error


if __name__ == "__main__":
    main()
