"""What a comparison adds to each run, and how it scales from one job to two."""

import tempfile
import time
from dataclasses import dataclass

import numpy as np
from harness import QUICK, seconds, table

import stackelberg as sg


@dataclass(frozen=True)
class Busy:
    """Computes for a fixed amount of processor time, so a shared core would show."""

    duration: float

    def solve(self, game, run):
        start = time.thread_time()
        while time.thread_time() - start < self.duration:
            sum(range(10_000))
        return sg.Uniform()


def compared(*arguments, **keywords):
    """Seconds for a whole comparison: starting workers, saving every run and drawing the report."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        comparison = sg.compare(*arguments, output=folder, **keywords)
        elapsed = time.perf_counter() - start
    if any(row.status != "finished" for row in comparison):
        raise RuntimeError(f"A run failed:\n{comparison}")
    return elapsed


def overhead(name, games, seeds):
    def directly():
        for game in games:
            for seed in range(seeds):
                sg.solve(game, "uniform", seed=seed)

    runs, alone = len(games) * seeds, seconds(directly, repeat=2)
    whole = compared(games, "uniform", seeds=seeds)
    return name, runs, alone, whole, 1000 * (whole - alone) / runs


def run() -> None:
    runs, rng = 20 if QUICK else 1000, np.random.default_rng(0)
    matrices = [sg.MatrixGame(*rng.random((2, 3, 3)), name=f"m{k}") for k in range(runs)]
    warehouses = [sg.generate("warehouse", rounds=3, seed=k) for k in range(10)]
    table(
        ["Tiny games", "Runs", "A loop over solve, s", "compare, s", "Overhead a run, ms"],
        [
            overhead("3 x 3 matrices", matrices, 1),
            overhead("10 warehouses", warehouses, runs // 10),
        ],
    )
    count, duration = (2, 0.1) if QUICK else (40, 1.0)
    one, two = (compared(matrices[0], Busy(duration), seeds=count, jobs=jobs) for jobs in (1, 2))
    table(
        ["Runs", "Seconds each", "One job, s", "Two jobs, s", "Speed-up"],
        [(count, duration, one, two, one / two)],
    )


if __name__ == "__main__":
    run()
