"""A solver of your own in one file, compared with the built-in ones.

python custom_solver.py [STEPS]
stackelberg compare GAME --solvers 'exact,custom_solver:HillClimb(steps=500)'
"""

import sys
from dataclasses import dataclass

import numpy as np

import stackelberg as sg


@dataclass(frozen=True)
class HillClimb:
    """Changes one decision at random, and keeps the change unless the leader gets less."""

    steps: int = 2000  # the fields are the solver's options

    def solve(self, game, run):
        tree = sg.to_tree(game, run.check)
        keys, labels = tree.keys[run.leader], tree.labels[run.leader]
        table = {
            key: np.ones(len(moves)) / len(moves) for key, moves in zip(keys, labels, strict=True)
        }
        run.offer(sg.Policy.from_table(table, run.leader))  # scores it, and keeps the best
        for _ in range(self.steps):
            run.check()  # leaves when the time is up
            key = keys[run.rng.integers(len(keys))]
            aim, stride = run.rng.dirichlet(np.full(len(table[key]), 0.3)), run.rng.random()
            trial = table | {key: (1 - stride) * table[key] + stride * aim}
            if run.offer(sg.Policy.from_table(trial, run.leader)).leader_value >= run.value:
                table = trial


if __name__ == "__main__":  # only so that the command can import this file
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    games = [sg.MatrixGame([[2, 4], [1, 3]], [[1, 0], [0, 1]], name="2x2"), "openspiel:kuhn_poker"]
    print(sg.compare(games, ["exact", "uniform", HillClimb(steps)], seeds=3, time_limit=10))
