"""Fictitious play on a graph game without chance, by the two oracles."""

from collections import Counter
from typing import Any

import numpy as np

from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Attack, Patrol, Steps, plan_mixture
from stackelberg.games.rules import ATTACKER, DEFENDER
from stackelberg.solvers.evaluator import Evaluation
from stackelberg.solvers.run import Run
from stackelberg.solvers.walks.attacker import AttackerOracle, random_walkers, single_team
from stackelberg.solvers.walks.defender import DefenderOracle, Priced
from stackelberg.solvers.walks.payoffs import at_outcomes, meeting_table, outcome_payoffs


class GraphPlay:
    """The attacker opens with a good walk against random patrols, and the defender answers."""

    def __init__(self, game: GraphGame, run: Run) -> None:
        self.game, self.run = game, run
        self.attacker, self.defender = AttackerOracle(game, run), DefenderOracle(game, run)
        self.walks = Counter[tuple[int, ...]]()  # how often each was played
        self.plays = Counter[bytes]()  # likewise, by key
        self.plans: dict[bytes, Steps] = {}
        self._add_walk(self.attacker.good_walks(random_walkers(game), 1, width=4)[0][0])
        self._add_plan(self._best_plans().plans[0])

    def play(self, iterations: int) -> None:
        """Play some more iterations."""
        for _ in range(iterations):
            walk, _ = self._best_walk()
            self._add_plan(self._best_plans().plans[0])
            self._add_walk(walk)

    def nash_conv(self) -> float:
        """What the players could gain in all by leaving their averages.

        With too many units for the defender's oracle to be exact, this is an upper bound.
        """
        walks, stakes = self._stakes()
        outcomes = meeting_table(self.game.rules, self._patrol(), walks)
        earned = _shares(self.plays) @ at_outcomes(stakes[DEFENDER] + stakes[ATTACKER], outcomes)
        return max(0.0, float(self._best_plans().bound + self._best_walk()[1] - earned.sum()))

    def commitment(self) -> Evaluation:
        """What the defender's average earns as a commitment."""
        return self.run.evaluate(Patrol(self.game.places, self._patrol()))

    def follower_average(self) -> list[dict[str, Any]]:
        """The attacker's routes by place name, likeliest first."""
        total, rows = self.walks.total(), []
        for walk, count in self.walks.most_common():
            attack = Attack.from_walk(self.game, np.array(walk))
            *route, target = (None if p is None else str(p) for p in (*attack.route, attack.target))
            rows.append({"probability": count / total, "route": route, "target": target})
        return rows

    def _add_walk(self, walk: Ints) -> None:
        self.walks[tuple(walk.tolist())] += 1

    def _add_plan(self, plan: Steps) -> None:
        key = b"".join(array.tobytes() for array in plan)
        self.plans[key] = plan
        self.plays[key] += 1

    def _patrol(self) -> Steps:
        return plan_mixture(list(self.plans.values()), _shares(self.plays))

    def _stakes(self) -> tuple[Ints, Floats]:
        """The walks played, and [2, walks, rounds + 1] their payoffs weighted by their shares."""
        walks = np.array(list(self.walks))
        return walks, outcome_payoffs(self.game.rules, walks) * _shares(self.walks)[:, None]

    def _best_walk(self) -> tuple[Ints, float]:
        walks, earned = self.attacker.good_walks(single_team(self._patrol()), 1)
        return walks[0], float(earned[0])

    def _best_plans(self) -> Priced:
        walks, stakes = self._stakes()
        return self.defender.best_plans(walks, stakes[DEFENDER])


def _shares(counts: Counter[Any]) -> Floats:
    return np.fromiter(counts.values(), np.float64) / counts.total()
