"""Worker processes that are reused, and ended when a run hangs or takes too much memory."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any

import psutil

from stackelberg.comparison.rows import MEGABYTE, Outcome, Status, Task
from stackelberg.games.errors import SolverError

POLL = 0.02  # seconds between looks at a worker's memory
CENSUS = 0.5  # seconds between searches for its child processes, which cost more
GRACE = 5.0  # seconds past the time limit after which a silent worker is ended
PATIENCE = 900.0  # seconds that a run may spend off the clock: loading, compiling and saving
BLOAT = 400 * MEGABYTE  # a worker that has kept this much from its runs is replaced
ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

Submit = Callable[[Task], Future[Outcome]]


@dataclass
class _Watch:
    """What is known of a run from outside."""

    ticking: bool = False  # whether the solver's clock runs
    seconds: float = 0.0  # on that clock
    waited: float = 0.0  # off it
    peak: int = 0  # bytes
    size: float | None = None


class Worker:
    """One process, with a warden that ends it and its children as soon as this process dies.

    The warden waits for its input to close. A thread in the worker could not do that job, since a
    solver may hang while it holds the interpreter lock.
    """

    def __init__(self) -> None:
        self._connection, far_end = Pipe()
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._warden = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        path = os.pathsep.join(str(folder) or "." for folder in sys.path)
        with far_end:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(far_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                env=ONE_CORE | dict(os.environ) | {"PYTHONPATH": path},
                pass_fds=[far_end.fileno()],
                process_group=self._warden.pid,
            )
        self._family, self._counted = [self._process], time.monotonic()
        self._fresh = 0  # bytes in use before the first run
        self.ballast = 0  # bytes since added by earlier runs and by the compiler
        self.reusable = True

    def run(self, task: Task) -> Outcome:
        """The outcome of a task, whatever its solver does."""
        if not self._fresh:
            self._await_start()
        watch = _Watch()
        self._output.truncate(0)
        self.reusable = False
        try:
            self._connection.send(task)
            outcome = self._supervise(task, watch)
        except (EOFError, OSError):
            outcome = Outcome.without_result(task.row, "crashed", self._epitaph())
        if outcome.record.row.seconds is None:
            outcome = outcome.amended(seconds=watch.seconds)
        return outcome.amended(peak_memory_mb=round(watch.peak / MEGABYTE, 1), game_size=watch.size)

    def ended(self) -> bool:
        """Whether the process is gone."""
        return self._process.poll() is not None

    def kill(self) -> None:
        """End the process and all that it started. Any thread may call this."""
        assert self._warden.stdin is not None
        self._warden.stdin.close()

    def close(self) -> None:
        """End the process, and free what it held."""
        self.kill()
        self._warden.wait()
        with suppress(psutil.NoSuchProcess):  # a solver may have killed the warden first
            self._process.kill()
        self._process.wait()
        self._connection.close()
        self._output.close()

    def _await_start(self) -> None:
        try:
            self._connection.recv()
        except (EOFError, OSError) as error:
            self.reusable = False
            raise SolverError(f"A worker could not start. {self._epitaph()}") from error
        self._fresh = self._memory()

    def _supervise(self, task: Task, watch: _Watch) -> Outcome:
        outcome: Outcome | None = None
        then = time.monotonic()
        while True:
            kind, content = self._listen()
            memory, now = self._memory(), time.monotonic()
            watch.peak = max(watch.peak, memory)
            if watch.ticking:
                watch.seconds += now - then
            else:
                watch.waited += now - then
            then = now
            match kind:
                case "clock":
                    watch.ticking = content
                    self.ballast = memory - self._fresh if content else self.ballast
                case "peak":
                    watch.peak = max(watch.peak, content)
                case "size":
                    watch.size = content
                case "done" | "last":
                    outcome = content
            if breach := _breach(task, watch, silent=not kind):
                return Outcome.without_result(task.row, *breach)
            if outcome is not None:
                self.reusable = kind == "done" and memory - self._fresh < BLOAT
                return outcome

    def _listen(self) -> Any:
        """The worker's next message, or an empty one after a moment."""
        ended = self.ended()
        if self._connection.poll(POLL):
            return self._connection.recv()
        if ended:  # but a child of its own holds the connection open
            raise EOFError
        return "", None

    def _memory(self) -> int:
        """Resident bytes of the process and its children."""
        if time.monotonic() > self._counted + CENSUS:
            with suppress(psutil.Error):
                self._family = [self._process, *self._process.children(recursive=True)]
            self._counted = time.monotonic()
        total = 0
        for process in self._family:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _epitaph(self) -> str:
        """How the process ended, and its last words."""
        with suppress(psutil.TimeoutExpired):
            self._process.wait(1.0)
        self.kill()
        code = int(self._process.wait() or 0)
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 300))
        lines = self._output.read().decode(errors="replace").strip().splitlines()
        return f"The process ended with {cause}." + (
            f" It last wrote: {lines[-1]}" if lines else ""
        )


def _breach(task: Task, watch: _Watch, *, silent: bool) -> tuple[Status, str] | None:
    """The limit that a run has broken, if any."""
    if watch.peak > (task.row.memory_limit_mb or math.inf) * MEGABYTE:
        return "memory_limit", f"It used over {task.row.memory_limit_mb:,.0f} MB."
    if silent and watch.seconds > (task.row.time_limit or math.inf) + GRACE:
        return "time_limit", "The solver hung, so its process was ended."
    if silent and watch.waited > PATIENCE:
        return "error", f"Loading, compiling and saving took over {PATIENCE:.0f} s."
    return None


class Pool:
    """As many workers as there are threads that call `run`."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Task) -> Outcome:
        """Run a task in a worker, and wait for it."""
        with self._worker(fresh=False) as worker:
            outcome = worker.run(task)
        row = outcome.record.row
        allowed = (row.memory_limit_mb or math.inf) * MEGABYTE
        if row.status == "memory_limit" and worker.ballast > allowed / 10:
            with self._worker(fresh=True) as worker:  # the memory may not have been this run's
                return worker.run(task)
        return outcome

    def release(self) -> None:
        """End the workers that have nothing to do."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        """End every worker, busy or not, and start no more."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self.release()

    @contextmanager
    def _worker(self, *, fresh: bool) -> Iterator[Worker]:
        with self._lock:
            if self._closed:
                raise SolverError("The comparison has ended.")
            while self._idle and self._idle[-1].ended():  # through no fault of this run
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle and not fresh else Worker()
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
                if keep := worker.reusable and not self._closed:
                    self._idle.append(worker)
            if not keep:
                worker.close()


@contextmanager
def on_this_machine(jobs: int) -> Iterator[Submit]:
    """A way to submit tasks, of which `jobs` run at once."""
    pool, threads = Pool(), ThreadPoolExecutor(jobs, "stackelberg comparison")
    try:
        yield lambda task: threads.submit(pool.run, task)
    finally:
        pool.close()
        threads.shutdown(cancel_futures=True)
