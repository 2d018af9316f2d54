"""`exact` on the corpus and on unseen 8-round warehouses, and how quickly the command starts."""

import os
import tempfile
from unittest import mock

from harness import QUICK, corpus, process, table

import stackelberg as sg

LIMIT = 10


def proved_in(game):
    result = sg.solve(game, workers=1, time_limit=LIMIT)
    return result.seconds, result.status == "optimal"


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
        times, proved = zip(*map(proved_in, games), strict=True)
        slowest = games[times.index(max(times))]
        rows.append(
            [
                name,
                f"{sum(proved)} of {len(games)}",
                sum(times),
                sum(t > 5 for t in times),
                max(times),
                slowest.name,
            ]
        )
    table(
        [
            f"Games, at most {LIMIT} s each",
            "Proved",
            "Seconds in all",
            "Over 5 s",
            "Slowest, s",
            "Which",
        ],
        rows,
    )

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
