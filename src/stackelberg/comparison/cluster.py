"""Runs on a Dask cluster. Each Dask thread watches a worker process, as on one machine."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from stackelberg.comparison.pool import Pool, Submit
from stackelberg.comparison.rows import Outcome, Task
from stackelberg.games.errors import OptionError, SolverError
from stackelberg.version import __version__

CONNECT = 10  # seconds

_pool = Pool()  # used only inside Dask's workers


@contextmanager
def on_cluster(address: str) -> Iterator[Submit]:
    """A way to submit tasks to the scheduler at an address."""
    try:
        import distributed
    except ImportError as error:
        raise OptionError(
            'A scheduler needs Dask. Run `pip install ".[dask]"` in the project\'s folder.'
        ) from error
    try:
        client = distributed.Client(address, timeout=CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from error

    def submit(task: Task) -> Future[Outcome]:
        answer: Future[Outcome] = Future()

        def deliver(remote: Any) -> None:
            try:
                answer.set_result(remote.result())
            except distributed.KilledWorker:
                message = "Each Dask worker that took the run died."
                answer.set_result(Outcome.without_result(task.row, "crashed", message))
            except BaseException as error:
                answer.set_exception(_lost(address, error))

        try:
            client.submit(_run, task, pure=False).add_done_callback(deliver)
        except Exception as error:
            raise _lost(address, error) from error
        return answer

    with client:
        yield submit
        with suppress(OSError):
            client.run(_release, on_error="ignore")


def _run(task: Task) -> Outcome:
    if task.row.version != __version__:
        raise SolverError(f"a worker has stackelberg {__version__}, not {task.row.version}")
    return _pool.run(task)


def _release() -> None:
    _pool.release()


def _lost(address: str, error: BaseException) -> SolverError:
    return SolverError(
        f"The cluster at {address} failed: {str(error) or type(error).__name__}. Check that it is "
        "up and that its machines have this version of stackelberg, then run this again."
    )
