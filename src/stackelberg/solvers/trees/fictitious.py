"""Fictitious play on realisation plans (Heinrich, Lanctot and Silver 2015)."""

import numpy as np

from stackelberg.games.jit import Flags, Floats, kernel, leaf
from stackelberg.games.policy import Policy
from stackelberg.games.tree import Decisions
from stackelberg.solvers.best_response import best_values, nash_conv, pure_plan
from stackelberg.solvers.evaluator import Evaluation
from stackelberg.solvers.trees.form import Ledger, SequenceForm, add_gains, gains_of


class TreePlay:
    """Both players start uniform, and best-respond at once to each other's average."""

    def __init__(self, form: SequenceForm) -> None:
        self.form, self.sides = form, (form.leader, form.follower)
        #: The sum of each side's plans so far, and the gains that this sum offers the other.
        self.sums = tuple(side.uniform for side in self.sides)
        self.offers = tuple(map(gains_of, (side.ledger for side in self.sides), self.sums))

    def play(self, iterations: int) -> None:
        """Play some more iterations."""
        decisions, ledgers = zip(*((s.decisions, s.ledger) for s in self.sides), strict=True)
        _play(decisions, ledgers, self.sums, self.offers, iterations, self.form.run.stop)
        self.form.run.check()

    def average(self, side: int) -> Floats:
        """The average realisation plan of the leader (0) or the follower (1)."""
        return np.asarray(self.sums[side] / self.sums[side][0])

    def nash_conv(self) -> float:
        """What the players could gain in all by leaving their averages, in the game's units."""
        leader = self.form.leader.player
        return nash_conv(self.form.tree, [self.average(leader), self.average(1 - leader)])

    def commitment(self) -> Evaluation:
        """What the leader's average earns as a commitment."""
        return self.form.evaluate(self.average(0))

    def follower_average(self) -> Policy:
        """The follower's average strategy."""
        return self.form.tree.policy(self.form.follower.player, self.average(1))


@leaf
def _add_plan(ledger: Ledger, plan: Floats, total: Floats, offered: Floats) -> None:
    for sequence in range(len(plan)):
        if plan[sequence]:
            total[sequence] += 1.0
            add_gains(ledger, sequence, 1.0, offered)


@kernel
def _play(
    decisions: tuple[Decisions, ...],
    ledgers: tuple[Ledger, ...],
    sums: tuple[Floats, ...],
    offers: tuple[Floats, ...],
    iterations: int,
    stop: Flags,
) -> None:
    for _ in range(iterations):
        if stop[0]:
            return
        leading = pure_plan(decisions[0], best_values(decisions[0], offers[1][0])[1])
        following = pure_plan(decisions[1], best_values(decisions[1], offers[0][1])[1])
        _add_plan(ledgers[0], leading, sums[0], offers[0])
        _add_plan(ledgers[1], following, sums[1], offers[1])
