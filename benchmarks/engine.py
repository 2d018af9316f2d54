"""`exact` on the corpus and on unseen 8-round warehouses, and how quickly the command starts."""

import os
import tempfile
from unittest import mock

from harness import QUICK, corpus, process, table

import stackelberg as sg


def proved_in(game):
    result = sg.solve(game, workers=1)
    assert result.status == "optimal"
    return result.seconds


def run() -> None:
    groups = {
        folder: [
            sg.load(path) for path in sorted((corpus() / folder).iterdir())[:: 20 if QUICK else 1]
        ]
        for folder in ("warehouse", "search", "general-sum")
    }
    groups["generated, 8 rounds"] = [
        sg.generate("warehouse", rounds=8, seed=seed) for seed in range(3 if QUICK else 100)
    ]
    rows = []
    for name, games in groups.items():
        proved_in(games[0])
        times = [proved_in(game) for game in games]
        slowest = games[times.index(max(times))]
        rows.append([name, len(games), sum(times), max(times), slowest.name])
    table(["Games, one core", "Proved", "Seconds in all", "Slowest, s", "Which"], rows)

    command = ("-m", "stackelberg")
    largest = corpus() / "warehouse" / f"{rows[0][-1]}.ggame"
    calls = {"--help": ["--help"], "solve depot": ["solve", "depot"]}
    calls[f"solve {largest.name}"] = ["solve", largest]
    rows = [
        [f"`{name}`", *min(process(*command, *call)[:2] for _ in range(3))]
        for name, call in calls.items()
    ]
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        rows.append(["`solve depot`, first run", *process(*command, "solve", "depot")[:2]])
    table(["Whole process", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    run()
