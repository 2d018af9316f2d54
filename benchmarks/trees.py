"""The tree solvers beside their peers: OpenSpiel's algorithms, and the milp and sefce baselines.

A baseline that is stopped at its time limit gives a ratio marked "at least". OpenSpiel's linear
programs need cvxpy and ecos.
"""

import itertools
import statistics

import numpy as np
import pyspiel
from harness import QUICK, corpus, process, seconds, table
from open_spiel.python.algorithms import fictitious_play, sequence_form_lp, stackelberg_lp

import stackelberg as sg

POKER = "kuhn_poker" if QUICK else "leduc_poker"
SHIPS = "battleship(ship_sizes=[1],ship_values=[1],num_shots=2,loss_multiplier=2.0,{})"
GENERAL_SUM = {
    "sheriff, 2 rounds": "sheriff(max_bribe=3,max_items=3,num_rounds=2)",
    "sheriff, 3 rounds": "sheriff(max_bribe=2,max_items=2,num_rounds=3)",
    "goofspiel, 4 cards": (
        "goofspiel(num_cards=4,imp_info=True,points_order=descending,returns_type=total_points)"
    ),
    "first_sealed_auction": "first_sealed_auction(max_value=10)",
    "battleship, 3x1": SHIPS.format("board_width=3,board_height=1"),
}


def race(rows, name, ours, theirs):
    rows.append((name, 1000 * ours, 1000 * theirs, theirs / ours))


def beside_openspiel():
    rows, poker = [], pyspiel.load_game(POKER)
    tree = sg.to_tree(sg.from_openspiel(poker))

    peer, iterations = fictitious_play.XFPSolver(poker), 5000
    ours = seconds(lambda: sg.solve(tree, "fictitious-play", iterations=iterations)) / iterations
    race(rows, f"fictitious-play, one iteration on {POKER}", ours, seconds(peer.iteration))

    # NashConv takes a best response for each player, so the evaluator is called twice.
    policies = [tree.policy(player, np.ones(tree.sequences(player))) for player in (0, 1)]
    uniform = pyspiel.UniformRandomPolicy(poker)
    ours = seconds(lambda: [sg.evaluate(tree, policy) for policy in policies], 200)
    theirs = seconds(lambda: pyspiel.nash_conv(poker, uniform))
    race(rows, f"evaluator, both players on {POKER}", ours, theirs)

    ours = seconds(lambda: sg.solve(sg.from_openspiel(pyspiel.load_game(POKER))), 5)
    theirs = seconds(lambda: sequence_form_lp.solve_zero_sum_game(poker), 5)
    race(rows, f"exact on {POKER}, import included", ours, theirs)

    size = 10 if QUICK else 100
    for name, opposition in [("independent", 0.0), ("half opposed", 0.5)]:
        own, other = np.random.default_rng(0).random((2, size, size))
        other = (1 - opposition) * other - opposition * own
        matrix = pyspiel.create_matrix_game(own, other)
        ours = seconds(lambda own=own, other=other: sg.solve(sg.MatrixGame(own, other)))
        theirs = seconds(lambda matrix=matrix: stackelberg_lp.solve_stackelberg(matrix), 1)
        race(rows, f"exact on {size}x{size}, {name} payoffs", ours, theirs)
    table(["Task", "Ours, ms", "OpenSpiel, ms", "Ratio"], rows)


def memory():
    name = "kuhn_poker" if QUICK else "liars_dice"
    code = f"import stackelberg as sg; print(sg.solve(sg.load('openspiel:{name}')).status)"
    took, peak, status = process("-c", code)
    table(["Whole process", "Status", "Seconds", "Peak MB"], [(name, status.strip(), took, peak)])


def beside_baselines(games, limit, least=0.0):
    """Baselines get the tree ready built. Games that they prove within `least` s are left out."""
    rows, ratios, capped = [], [], False
    for name, game in games:
        sg.to_tree(game)
        ours, times = seconds(lambda game=game: sg.solve(game)), {}
        if sg.solve(game).status != "optimal":
            raise RuntimeError(f"exact did not prove {name}")
        for solver in ("sefce", "milp"):  # the second need not run for longer than the first
            allowed = min([limit, *(took for took, _ in times.values())])
            result = sg.solve(game, solver, time_limit=allowed)
            times[solver] = min(result.seconds, allowed), result.status == "optimal"
        proofs = [took for took, proved in times.values() if proved]
        best = min(proofs, default=limit)
        if best > least:
            cells = [f"{'' if proved else 'over '}{took:.3g}" for took, proved in times.values()]
            rows.append((name, ours, *cells, f"{'' if proofs else 'at least '}{best / ours:.1f}"))
            ratios.append(best / ours)
            capped |= not proofs
    if ratios:
        mean = f"{'at least ' if capped else ''}{statistics.geometric_mean(ratios):.1f}"
        rows.append(("geometric mean", "", "", "", mean))
    table(["Game", "exact, s", "sefce, s", "milp, s", "Ratio"], rows)


def run() -> None:
    beside_openspiel()
    memory()
    trees = ((name, sg.to_tree(sg.load(f"openspiel:{s}"))) for name, s in GENERAL_SUM.items())
    beside_baselines(itertools.islice(trees, 1 if QUICK else None), limit=8)
    paths = sorted((corpus() / "warehouse").glob("*-4.ggame"))[: 1 if QUICK else None]
    beside_baselines(((path.stem, sg.load(path)) for path in paths), limit=2, least=0.5)


if __name__ == "__main__":
    run()
