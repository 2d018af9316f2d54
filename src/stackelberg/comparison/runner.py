"""`compare`: every solver on every game with every seed."""

import hashlib
import itertools
import os
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
import psutil

from stackelberg.adapters.files import PathLike, write_file
from stackelberg.comparison.cluster import on_cluster
from stackelberg.comparison.entrants import GameEntry, SolverEntry, game_entries, solver_entries
from stackelberg.comparison.experiment import MAX_RUNS, Experiment, experiment_of
from stackelberg.comparison.folder import FORMAT, RESULTS, Journal, Plan, open_journal
from stackelberg.comparison.pool import Submit, on_this_machine
from stackelberg.comparison.results import Comparison
from stackelberg.comparison.rows import FAILURES, MEGABYTE, Outcome, Record, Row, Task
from stackelberg.comparison.shorthand import Sweep
from stackelberg.games.checks import whole_number
from stackelberg.version import __version__

CLUSTER_WINDOW = 2000  # tasks that a scheduler holds at once
TICK = 0.25  # seconds between chances to bring results.csv up to date

Progress = Callable[[Row | None, int, int], None]


def compare(
    games: Any,
    solvers: Any = None,
    *,
    seeds: Any = None,
    time_limit: float | None = None,
    memory_limit: str | float | None = None,
    leader: int | None = None,
    jobs: int | None = None,
    output: PathLike | None = None,
    scheduler: str | None = None,
    settings: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    retry: bool = False,
    allow_import: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Run each solver on each game with each seed, every run isolated in a worker process.

    `games` and `solvers` are each one, a list, or a dict by the names to show. A game is an
    object, a file, a folder, a name or a sweep such as "warehouse(rounds=3..8)". A solver is an
    object, a name, "name(option=value)" or a pair (solver, options). `seeds` is a count or a list.

    An experiment file among the games supplies the arguments left as None. Otherwise they are
    exact and o2uct, one seed, 60 seconds, no memory limit, leader 0 and one job. `settings` apply
    to every game, and `options` to every solver that has them; a list or range there is a sweep.

    With an `output` folder, finished runs are kept there and not made again, unless they failed
    and `retry` is set. `progress` gets each new row, the number done and the total; it is first
    called with no row. On Ctrl-C the rows so far are returned.
    """
    experiment = experiment_of(
        games,
        allow_import=allow_import,
        solvers=solvers,
        seeds=seeds,
        time_limit=time_limit,
        memory_limit=memory_limit,
        leader=leader,
        jobs=jobs,
    )
    tasks = _tasks(experiment, _sweep(settings), _sweep(options), remote=bool(scheduler))
    machine = "a Dask cluster" if scheduler else _this_machine(experiment.jobs)
    plan = Plan(format=FORMAT, machine=machine, runs=[task.row.run for task in tasks])
    with ExitStack() as stack:
        journal = None if output is None else stack.enter_context(open_journal(Path(output), plan))
        ledger = _Ledger(plan, journal, retry)
        waiting = [task for task in tasks if task.row.run not in ledger.records]
        ledger.write_rows()
        if progress:
            progress(None, len(ledger.records), len(tasks))
        try:
            with (
                suppress(KeyboardInterrupt),
                on_cluster(scheduler) if scheduler else on_this_machine(experiment.jobs) as submit,
            ):
                window = CLUSTER_WINDOW if scheduler else 4 * experiment.jobs
                for batch in _batches(waiting, submit, window):
                    for outcome in batch:
                        ledger.add(outcome)
                        if progress:
                            progress(outcome.record.row, len(ledger.records), len(tasks))
                    ledger.write_rows_if_due()
        finally:
            ledger.write_rows()
        comparison = ledger.comparison()
        if output is not None:
            comparison.write_report(output)
        return comparison


class _Ledger:
    """The runs finished so far, in memory and in any output folder."""

    def __init__(self, plan: Plan, journal: Journal | None, retry: bool) -> None:
        self.plan, self.journal = plan, journal
        earlier = journal.records if journal else {}
        self.records: dict[str, Record] = {
            run: earlier[run]
            for run in plan.runs
            if run in earlier and not (retry and earlier[run].row.status in FAILURES)
        }
        self.results: dict[str, bytes] = {}
        self.written, self.due = 0, 0.0

    def add(self, outcome: Outcome) -> None:
        run = outcome.record.row.run
        if self.journal:
            self.journal.add(outcome)
        elif outcome.result is not None:
            self.results[run] = outcome.result
        self.records[run] = outcome.record

    def comparison(self) -> Comparison:
        return Comparison(
            self.plan, self.records, self.journal.folder if self.journal else self.results
        )

    def write_rows(self) -> None:
        if self.journal:
            start = time.monotonic()
            write_file(self.journal.folder / RESULTS, self.comparison().to_csv())
            self.written, self.due = len(self.records), start + 20 * (time.monotonic() - start)

    def write_rows_if_due(self) -> None:
        """A new best value changes old rows' gaps, so the file is rewritten, but not too often."""
        if len(self.records) > self.written and time.monotonic() > self.due:
            self.write_rows()


def _batches(tasks: Sequence[Task], submit: Submit, window: int) -> Iterator[list[Outcome]]:
    """Outcomes as they come, with an empty batch now and then."""
    yield [Outcome(Record(task.row)) for task in tasks if not task.game]  # refused when loaded
    queue = (task for task in tasks if task.game)
    running: set[Future[Outcome]] = set()
    while running := running | set(map(submit, itertools.islice(queue, window - len(running)))):
        done, running = wait(running, TICK, FIRST_COMPLETED)
        yield [future.result() for future in done if not future.exception()]
        for future in done:
            future.result()  # raises only after the others are safe


def _tasks(experiment: Experiment, settings: Sweep, options: Sweep, *, remote: bool) -> list[Task]:
    solvers = solver_entries(experiment.solvers, options, remote=remote)
    games = game_entries(experiment.games, settings, remote=remote)
    runs = len(games) * len(solvers) * len(experiment.seeds)
    whole_number(runs, "The number of runs", most=MAX_RUNS)
    return [
        _task(experiment, *each) for each in itertools.product(games, solvers, experiment.seeds)
    ]


def _task(experiment: Experiment, game: GameEntry, solver: SolverEntry, seed: int) -> Task:
    memory = experiment.memory_limit
    columns: dict[str, Any] = {
        "game": game.name,
        "solver": solver.name,
        "seed": seed,
        "leader": experiment.leader,
        "time_limit": experiment.time_limit,
        "memory_limit_mb": memory and memory / MEGABYTE,
        "version": __version__,
    }
    identity = msgspec.json.encode([columns, game.identity, solver.identity])
    row = Row(
        status="unsupported",
        message=game.refusal,
        concept=solver.concept,
        options=solver.options,
        rounds=game.rounds,
        game_hash=game.hash,
        run=hashlib.sha256(identity).hexdigest()[:20],
        **columns,
    )
    return Task(row, game.pickle, solver.pickle)


def _sweep(given: Mapping[str, Any] | None) -> Sweep:
    sweep = {k: v if isinstance(v, list | range) else [v] for k, v in (given or {}).items()}
    for key, values in sweep.items():
        whole_number(len(values), f"The number of values of {key}")
    return sweep


def _this_machine(jobs: int) -> str:
    memory = psutil.virtual_memory().total / 1e9
    return (
        f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores and "
        f"{memory:.0f} GB, Python {platform.python_version()}, {jobs} at a time"
    )
