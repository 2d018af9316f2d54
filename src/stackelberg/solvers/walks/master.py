"""The linear programs of strategy generation, over the plans and walks found so far.

Payoffs here are scaled so that each player's spread is 1. Both programs have a variable for each
plan's probability and one, u, for the attacker's value, with a row for each walk that keeps the
walk's payoff at most u.
"""

from typing import NamedTuple

import numpy as np

from stackelberg.games.errors import SolverError
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Steps
from stackelberg.games.rules import ATTACKER, DEFENDER
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.clock import Clock
from stackelberg.solvers.highs import LinearProgram, Solution
from stackelberg.solvers.walks.pools import Pools

FADED = 1e-4  # share of the largest multiplier below which one counts as none


class Duals(NamedTuple):
    """Multipliers, which prove a bound whatever their values."""

    weights: Floats  # [walks]
    pressure: float  # on the attacker's payoff for the walk being induced; at least their sum

    def blend(self, other: "Duals", share: float) -> "Duals":
        """Move this share of the way to other multipliers, which may lack the newest walks."""
        weights = (1 - share) * self.weights
        weights[: len(other.weights)] += share * other.weights
        total = weights.sum()
        if total > 0:  # dropping what has faded keeps the oracle's task small
            weights[weights < FADED * weights.max()] = 0
            weights *= total / weights.sum()
        return Duals(weights, max((1 - share) * self.pressure + share * other.pressure, total))

    def without(self, walks: Ints) -> "Duals":
        """The multipliers once some walks are dropped from the pool."""
        return self._replace(weights=np.delete(self.weights, walks[walks < len(self.weights)]))


class Certificate(NamedTuple):
    """Multipliers, with the rival walks that they weigh. They bound the inducing of any walk."""

    rivals: Ints
    stakes: Floats
    pressure: float
    constant: float

    def pricing(self, walk: Ints, by_round: Floats, early: Floats) -> tuple[Ints, Floats, float]:
        """The defender's task for a [1, rounds + 1] walk with [rounds + 1, 2] payoffs."""
        worth = np.array([1.0, self.pressure])
        own = np.maximum(by_round @ worth, (early @ worth).max(initial=-np.inf))
        stakes = np.concatenate([own[None], self.stakes])
        return np.concatenate([walk, self.rivals]), stakes, self.constant


class Point(NamedTuple):
    """A solution of a restricted program."""

    value: float
    mix: Steps
    attacker_value: float
    shortfall: float  # by how much the induced walk pays less than that
    duals: Duals


class Securing:
    """Minimise the attacker's value. The objective is minus u."""

    def __init__(self, pools: Pools, clock: Clock) -> None:
        self.pools = pools
        self.program = LinearProgram(
            clock, presolve="off", simplex_scale_strategy=0, simplex_strategy=0
        )
        self.own_rows, self.own_columns = self._frame()
        self.plans = self.walks = 0  # how many of the pools' are in the program

    def solve(self) -> Point:
        """Bring the program up to date with the pools, and solve it."""
        pools, program = self.pools, self.program
        if self.walks < len(pools.walks):
            rows = np.zeros((len(pools.walks) - self.walks, self.own_columns + self.plans))
            rows[:, 0], rows[:, self.own_columns :] = -1, -pools.extra[: self.plans, self.walks :].T
            program.add_rows(-np.inf, pools.losses[self.walks :, 0], rows)
        if self.plans < len(pools.plans):
            own = self._own_entries(pools.plans[self.plans :])
            columns = np.concatenate([own, -pools.extra[self.plans :]], axis=1)
            program.add_columns(np.zeros(len(own)), 0, np.inf, columns)
        self.plans, self.walks = pools.extra.shape
        # HiGHS can cycle on these degenerate programs; at the limit it starts afresh.
        program.configure(simplex_iteration_limit=1000 + 20 * (self.plans + self.walks))
        solution = program.solve()
        if solution is None:
            raise SolverError("HiGHS found no mix of patrols, though one exists. Try `o2uct`.")
        mix, weights = solution.columns[self.own_columns :], solution.duals[self.own_rows :]
        mix, weights = mix * (mix > 1e-13), weights * (weights > 1e-13)
        pools.age(mix, weights)
        return self._point(solution, pools.mixture(mix), weights)

    def drop_stale(self, patience: int) -> tuple[Ints, Ints]:
        """Shrink the pools and the program; return the old positions of what was dropped."""
        plans, walks = self.pools.drop_stale(patience)
        if len(plans) or len(walks):
            self.program.delete_columns(self.own_columns + plans)
            self.program.delete_rows(self.own_rows + walks)
            self.plans, self.walks = self.plans - len(plans), self.walks - len(walks)
        return plans, walks

    def pricing(self, duals: Duals) -> tuple[Ints, Floats, float]:
        """Walks, stakes and a constant. The best plan's stakes plus the constant is a bound."""
        used = np.flatnonzero(duals.weights)
        return self.pools.walks[used], duals.weights[used, None] * self.pools.losses[used], 0.0

    def allowance(self, duals: Duals) -> float:
        """What to add to a bound so that it holds when near-ties count as ties."""
        return 0.0

    def _frame(self) -> tuple[int, int]:
        """Add the rows and columns that come before those of the pools; return their numbers."""
        self.program.add_columns([-1.0], -np.inf, np.inf)
        self.program.add_rows(1, 1, np.zeros((1, 1)))
        return 1, 1

    def _own_entries(self, plans: list[Steps]) -> Floats:
        return np.ones((len(plans), 1))

    def _point(self, solution: Solution, mix: Steps, weights: Floats) -> Point:
        return Point(
            solution.value, mix, solution.columns[0], 0.0, Duals(weights / weights.sum(), 1)
        )


class Inducing(Securing):
    """Maximise the defender's payoff on a walk that must pay the attacker u, or pay a penalty.

    Where the walk's start is left open, any share of the play may end in an `early` capture there
    instead, which bounds all the ways to fill it in.
    """

    def __init__(
        self, pools: Pools, clock: Clock, walk: Ints, early: Floats, secured: float
    ) -> None:
        self.walk, self.early, self.secured, self.slack = walk[None], early, secured, 0.0
        self.by_round = pools.payoffs(self.walk)[:, 0].T  # [rounds + 1, 2]
        kinds: dict[tuple[float, ...], int] = {}
        self.kind = np.array(
            [kinds.setdefault(tuple(p), len(kinds)) for p in self.by_round.tolist()]
        )
        self.ends = np.array(list(kinds))  # the distinct outcomes
        super().__init__(pools, clock)

    def penalise(self, penalty: float, slack: float) -> None:
        """Set the cost of each unit of shortfall beyond `slack`."""
        self.slack = slack
        self.program.set_costs([1], -penalty)
        self.program.bound_row(0, -np.inf, slack)
        if slack:  # what is left of the tie may be less than the usual tolerance
            self.program.configure(primal_feasibility_tolerance=TIE / 100)

    def certificate(self, duals: Duals) -> Certificate:
        """The part of a bound that holds for any walk."""
        walks, stakes, _ = super().pricing(duals)
        constant = -(duals.pressure - duals.weights.sum()) * self.secured
        return Certificate(walks, stakes, duals.pressure, constant)

    def pricing(self, duals: Duals) -> tuple[Ints, Floats, float]:
        """Walks, stakes and a constant. The best plan's stakes plus the constant is a bound."""
        certificate = self.certificate(duals)
        walks, stakes, constant = certificate.pricing(self.walk, self.by_round, self.early)
        return walks, stakes, constant + duals.pressure * self.slack

    def allowance(self, duals: Duals) -> float:
        """What to add to a bound so that it holds when near-ties count as ties."""
        return duals.pressure * (TIE - self.slack)

    def _frame(self) -> tuple[int, int]:
        # Columns: u, the shortfall, the share of each outcome. Rows: u is at most the walk's payoff
        # plus the shortfall; plans and shares each sum to 1; a share is at most its plans' mass.
        outcomes, ends = np.concatenate([self.ends, self.early]), len(self.ends)
        lower = [self.secured, *[0.0] * (1 + len(outcomes))]
        self.program.add_columns([0, -1, *outcomes[:, DEFENDER]], lower, np.inf)
        rows = np.zeros((3 + ends, 2 + len(outcomes)))
        rows[0], rows[2, 2:] = [1, -1, *-outcomes[:, ATTACKER]], 1
        rows[3:, 2 : 2 + ends] = np.eye(ends)
        self.program.add_rows([-np.inf, 1, 1, *[-np.inf] * ends], [0, 1, 1, *[0] * ends], rows)
        return rows.shape[0], rows.shape[1]

    def _own_entries(self, plans: list[Steps]) -> Floats:
        entries = np.zeros((len(plans), self.own_rows))
        kinds = self.kind[self.pools.outcomes(plans, self.walk)[:, 0]]
        entries[:, 1], entries[np.arange(len(plans)), 3 + kinds] = 1, -1
        return entries

    def _point(self, solution: Solution, mix: Steps, weights: Floats) -> Point:
        duals = Duals(weights, max(solution.duals[0], weights.sum()))
        return Point(solution.value, mix, solution.columns[0], solution.columns[1], duals)
