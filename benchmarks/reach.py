"""Time to a proof against the size of the tree, for `exact` and each baseline, as rounds grow."""

from harness import IMAGES, QUICK, corpus, table
from matplotlib.figure import Figure

import stackelberg as sg
from stackelberg.games.unfold import estimate_nodes

LAYOUT, LIMIT = "smallbuilding-17-8", 1 if QUICK else 10


def proofs(solver, games):
    """Seconds by rounds, until the first game that the solver refuses or does not prove."""
    sg.solve(games[0], solver)
    times = {}
    for game in games:
        try:
            result = sg.solve(game.replace(), solver, time_limit=LIMIT)
        except sg.TooLargeError:
            break
        if result.status != "optimal":
            break
        times[game.rounds] = result.seconds
    return times


def run() -> None:
    path = corpus() / "warehouse" / f"{LAYOUT}.ggame"
    games = [sg.load(path, rounds=rounds) for rounds in (3, 4, 5, 6, 8, 10, 12, 14, 16)]
    nodes = {game.rounds: estimate_nodes(game) for game in games}
    times = {solver: proofs(solver, games) for solver in ("exact", "lp", "milp", "sefce")}

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for solver, found in times.items():
        axes.loglog([nodes[rounds] for rounds in found], found.values(), "o-", label=solver)
    axes.set(xlabel="Nodes in the game tree", ylabel="Seconds to a proof")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / "reach.png", dpi=110)

    print(f"The layout of {LAYOUT}, with {LIMIT} s a game; baselines include building the tree.")
    print("Tree sizes are estimated from random plays. `exact` may use all cores.\n")
    print("![Seconds to a proof against tree size](images/reach.png)\n")
    table(
        ["Rounds", "Nodes", *(f"`{solver}`, s" for solver in times)],
        ([t, f"{nodes[t]:.0e}", *(found.get(t, "") for found in times.values())] for t in nodes),
    )


if __name__ == "__main__":
    run()
