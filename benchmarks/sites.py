"""`exact` on the corpus's sites, with a round for each link and no base."""

from harness import QUICK, corpus, peak_megabytes, table, until_gap

import stackelberg as sg

SITES = [  # map, targets, guards, rounds, the gap to reach, seconds
    ("cumberland-edges.csv", "cumberland", 2, 30, 0.02, 60),
    ("denver.graphml", "denver", 3, 40, 0.05, 120),
    ("movingai-warehouse.map", "movingai-warehouse", 4, 100, 0.02, 120),
]


def row(file, name, guards, rounds, goal, limit):
    folder = corpus() / "sites"
    targets = folder / f"{name}-targets.csv"
    game = sg.load_site(folder / file, targets=targets, guards=guards, rounds=rounds)
    largest = max(-target.success[0] for target in game.targets)
    result = until_gap(game, goal * largest, time_limit=2 if QUICK else limit)
    gap = f"{result.gap / largest:.2%}"
    return (
        name,
        len(game.places),
        guards,
        rounds,
        f"{goal:.0%}",
        gap,
        result.seconds,
        peak_megabytes(),
    )


def run() -> None:
    print("A solve ends at the goal. Gaps are shares of the largest target's value.\n")
    headers = ["Site", "Places", "Guards", "Rounds", "Goal", "Gap", "Seconds", "Peak MB so far"]
    table(headers, (row(*site) for site in SITES))


if __name__ == "__main__":
    run()
