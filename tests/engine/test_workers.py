import contextlib
import gc
import itertools
import operator
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from berkson import limits
from berkson.core.answer import exact
from berkson.engine import stream as streaming
from berkson.engine import workers
from berkson.engine.stream import spread, stream
from berkson.engine.workers import WorkerLost, run
from berkson.errors import BusyError, InputError, LimitError, OutOfTime
from berkson.limits import Deadline


def call(function, *args):
    return run(function, *args, deadline=Deadline(60))


def eventually(condition):
    deadline = Deadline(30)
    while not condition():
        deadline.enforce()
        time.sleep(0.01)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setattr(workers.pool, "size", 2)


def test_the_last_worker_used_is_used_again():
    assert call(os.getpid) == call(os.getpid) != os.getpid()


def test_large_messages_and_stray_output_do_no_harm():
    assert call(os.write, 1, b"noise\n") == 6
    assert call(bytes.upper, b"a" * 5_000_000) == b"A" * 5_000_000


def test_errors_cross_intact_and_spare_the_worker():
    pid = call(os.getpid)
    with pytest.raises(LimitError, match="too many nodes") as caught:
        call(limits.NODES.enforce, 10**9)
    assert (caught.value.reason, caught.value.details) == ("LIMIT_EXCEEDED", {"limit": limits.NODES.most})
    with pytest.raises(InputError) as bad:
        call(exact, "half")
    assert bad.value.reason == "BAD_NUMBER"
    with pytest.raises(ZeroDivisionError):
        call(operator.truediv, 1, 0)
    assert call(os.getpid) == pid


def test_a_deadline_kills_a_worker_that_holds_the_interpreter():
    pid = call(os.getpid)
    with pytest.raises(OutOfTime):
        run(pow, 7, 10**9, deadline=Deadline(0.1))
    assert gone(pid)
    assert call(os.getpid) != pid


def test_a_crash_costs_only_its_own_request():
    with ThreadPoolExecutor() as threads:
        other = threads.submit(call, time.sleep, 0.3)
        with pytest.raises(WorkerLost):
            call(os._exit, 1)
        assert other.result() is None


def test_a_worker_that_dies_while_idle_costs_nothing():
    pid = call(os.getpid)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not psutil.pid_exists(pid))
    time.sleep(0.05)
    assert call(abs, -1) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps address space")
def test_memory_is_capped_with_room_for_numpy_and_z3():
    call(exec, "import numpy, z3; numpy.empty(2**30, 'u1'); s = z3.Solver(); s.set(timeout=999); s.check()")
    with pytest.raises(LimitError, match="memory"):
        call(bytearray, limits.WORKER_BYTES.most)
    assert call(abs, -1) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps address space")
def test_memory_that_one_call_kept_is_not_charged_to_the_next():
    take = f"import mmap; mmap.kept = mmap.mmap(-1, {limits.WORKER_BYTES.most * 3 // 5})"
    call(exec, take)
    call(exec, take)


@pytest.mark.parametrize("ending", ["worker", "parent"])
def test_temporary_files_do_not_outlive_a_kill(tmp_path, ending):
    victim = "os.getpid()" if ending == "worker" else "os.getppid()"
    job = f"import os, tempfile, time; tempfile.mkstemp(); os.kill({victim}, 9); time.sleep(600)"
    script = f"import berkson.engine.workers as w; w.run(exec, {job!r}, deadline=w.Deadline())"
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert ended.returncode == (1 if ending == "worker" else -9)
    eventually(lambda: not any(tmp_path.iterdir()))


def test_a_failed_call_lets_go_of_its_arguments():
    argument = {1}
    held = weakref.ref(argument)
    gc.disable()
    try:
        with contextlib.suppress(TypeError):
            call(abs, argument)
        del argument
        assert held() is None
    finally:
        gc.enable()


def test_a_full_queue_refuses_at_once_and_cancelling_empties_it(monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_SEARCHES", limits.Limit(1, "searches"))
    deadline = Deadline()
    with ThreadPoolExecutor(3) as threads:
        held = [threads.submit(run, time.sleep, 60, deadline=deadline) for _ in range(3)]
        try:
            eventually(lambda: (workers.pool.busy, workers.pool.waiting) == (2, 1))
            with pytest.raises(BusyError):
                call(abs, 1)
        finally:
            deadline.cancel()
        assert [type(future.exception()) for future in held] == [OutOfTime] * 3
    assert (workers.pool.busy, workers.pool.waiting) == (0, 0)


def test_a_search_inside_a_worker_obeys_its_deadline_when_the_pool_is_full(monkeypatch):
    monkeypatch.setattr(workers.pool, "size", 1)
    outer = call(os.getpid)
    assert call(partial(run, os.getppid, deadline=Deadline(60))) == outer
    with pytest.raises(OutOfTime):
        call(partial(run, time.sleep, 600, deadline=Deadline(0.2)))
    assert call(os.getpid) == outer


UNGUARDED = """
import os, time
from functools import partial
from berkson.engine.workers import run
from berkson.limits import Deadline

nested = partial(run, deadline=Deadline())
try:
    print(nested(os.getpid), nested(nested, os.getpid), flush=True)
    nested(nested, time.sleep, 600)
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_unguarded_script_leaves_no_process_and_no_noise(tmp_path, ending):
    (script := tmp_path / "script.py").write_text(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + UNGUARDED
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], process_group=0, **pipes) as parent:
        pids = [int(pid) for pid in parent.stdout.readline().split()]
        time.sleep(0.1)
        os.killpg(parent.pid, ending)
        assert parent.communicate(timeout=30) == (b"", b"")
    assert len(pids) == 2
    eventually(lambda: all(map(gone, pids)))


def test_a_forked_child_gets_workers_of_its_own():
    script = """
import os
from berkson.engine.workers import run
from berkson.limits import Deadline
first = run(os.getpid, deadline=Deadline(30))
if not os.fork():
    raise SystemExit(run(os.getppid, deadline=Deadline(30)) != os.getpid())
assert os.wait()[1] == 0 and run(os.getpid, deadline=Deadline(30)) == first
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=60)


@pytest.fixture
def eager(monkeypatch):
    """Batches go to the pool after their first chunk."""
    monkeypatch.setattr(streaming, "_START_SECONDS", 0)
    monkeypatch.setattr(workers.Pool, "warm", False)


def test_a_small_batch_stays_in_this_process():
    assert list(stream(operator.call, [os.getpid] * 3)) == [os.getpid()] * 3
    assert list(stream(abs, [])) == []


def test_a_large_batch_keeps_its_order_and_each_error_its_place(eager):
    results = list(stream(exact, [f"{i}/{i % 7}" for i in range(5000)]))
    assert [isinstance(result, InputError) for result in results] == [i % 7 == 0 for i in range(5000)]
    assert all(result * (i % 7) == i for i, result in enumerate(results) if i % 7)


def test_an_item_that_kills_its_worker_fails_alone(eager):
    jobs = [partial(time.sleep, 0.05), *[os.getpid] * 200, partial(os._exit, 1), *[os.getpid] * 50]
    results = list(stream(operator.call, jobs))
    assert [i for i, result in enumerate(results) if isinstance(result, WorkerLost)] == [201]
    assert len(results) == len(jobs) and results[-1] != os.getpid()


def test_an_endless_input_is_read_only_a_window_ahead(eager):
    source = itertools.count()
    results = stream(abs, source)
    assert list(itertools.islice(results, 100)) == list(range(100))
    time.sleep(0.2)
    results.close()
    assert next(source) < 5000


def test_each_result_comes_before_the_next_item_is_needed():
    answered = threading.Semaphore(0)

    def conversation():
        for i in range(5):
            yield i
            assert answered.acquire(timeout=30)

    for results in (stream(abs, conversation()), spread(list, conversation(), lanes=2)):
        assert [(result, answered.release())[0] for result in results] == list(range(5))


def test_a_deadline_ends_the_batch_and_frees_its_workers(eager):
    with pytest.raises(OutOfTime):
        list(stream(time.sleep, [0.01] + [0] * 100 + [600] * 4, deadline=Deadline(0.5)))
    eventually(lambda: not workers.pool.busy)


def test_a_failure_to_read_comes_after_the_results_before_it():
    def broken():
        yield from range(3)
        raise OSError("unreadable")

    results = stream(abs, broken())
    assert list(itertools.islice(results, 3)) == [0, 1, 2]
    with pytest.raises(OSError, match="unreadable"):
        next(results)
