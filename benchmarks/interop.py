"""Importing OpenSpiel's games and Gambit's files, each beside its peer.

OpenSpiel's `sequence_form_lp` needs cvxpy and ecos.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import pygambit
import pyspiel
from harness import QUICK, process, seconds, table
from open_spiel.python.algorithms import sequence_form_lp

import stackelberg as sg

SOLVE = "import sys, stackelberg as sg; print(sg.solve(sys.argv[1]).leader_value)"


def bare_walk(game):
    """The calls that any importer must make, with nothing kept."""
    stack = [game.new_initial_state()]
    while stack:
        state = stack.pop()
        if state.is_terminal():
            state.returns()
            continue
        if not state.is_chance_node():
            state.information_state_string()
        stack += [state.child(action) for action in state.legal_actions()]


def refuse(name):
    with suppress(sg.TooLargeError):
        sg.solve(name)


def comparisons(name, path):
    game = pyspiel.load_game(name)
    sg.save(game, path)
    yield (
        f"`exact` on {name}, import included",
        lambda: sg.solve(game),
        "OpenSpiel `sequence_form_lp`",
        lambda: sequence_form_lp.solve_zero_sum_game(game),
    )
    yield (
        f"Import of {name}",
        lambda: sg.to_tree(sg.from_openspiel(game)),
        "a Python walk that keeps nothing",
        lambda: bare_walk(game),
    )
    yield (
        f"Reading {name} as .efg",
        lambda: sg.load(path),
        "pygambit",
        lambda: pygambit.read_efg(str(path)),
    )


def run() -> None:
    small, large = ("kuhn_poker", "leduc_poker") if QUICK else ("leduc_poker", "liars_dice")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for task, ours, peer, theirs in comparisons(small, Path(folder, "game.efg")):
            own, other = seconds(ours, 5), seconds(theirs, 5)
            rows.append([task, own * 1000, peer, other * 1000, other / own])
    table(["Task", "Ours, ms", "Peer", "Peer, ms", "Ratio"], rows)

    taken, megabytes, _ = process("-c", SOLVE, f"openspiel:{large}")
    rows = [
        [f"`exact` on {large}, whole process", taken, megabytes],
        ["Refusing chess", seconds(lambda: refuse("openspiel:chess"), 1), ""],
    ]
    table(["Task", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    run()
