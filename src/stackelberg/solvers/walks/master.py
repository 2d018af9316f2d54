"""The linear programs of strategy generation, over the plans and walks found so far.

Payoffs here are scaled so that each player's spread is 1. Both programs have a variable for each
plan's probability and one, u, for the attacker's value, with a row for each walk that keeps the
walk's payoff at most u.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stackelberg.games.errors import SolverError
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Steps, plan_mixture
from stackelberg.games.rules import ATTACKER, DEFENDER, Rules
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.clock import Clock
from stackelberg.solvers.highs import LinearProgram, Solution
from stackelberg.solvers.walks.payoffs import at_outcomes, meeting_table, outcome_payoffs

STATS = __import__("collections").Counter()
FADED = 1e-4
SPARE = int(__import__("os").environ.get("SP",60))  # so many stale plans or walks are not worth dropping


class Pools:
    """The plans and walks in play, and what each pair pays the attacker."""

    def __init__(
        self,
        rules: Rules,
        scale: Floats,
        score: Callable[[list[Steps], Ints, Floats], Floats] | None = None,
    ) -> None:
        self.rules, self.scale = rules, scale
        self.score = score or self._first_meetings
        self.plans: list[Steps] = []
        self.walks = np.zeros((0, rules.rounds + 1), np.int64)
        self.losses = np.zeros((0, rules.rounds + 1))  # minus the attacker's payoff, by outcome
        self.extra = np.zeros((0, 0))  # [plans, walks] its loss beyond that of going uncaught
        self.plan_idle, self.walk_idle = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self.keeps_walks = False
        self._known: set[bytes] = set()

    def payoffs(self, walks: Ints) -> Floats:
        """[2, walks, rounds + 1] scaled payoffs by outcome."""
        return outcome_payoffs(self.rules, walks) / self.scale[:, None, None]

    def outcomes(self, plans: Sequence[Steps], walks: Ints) -> Ints:
        """[plans, walks] rounds of first meeting."""
        return meeting_table(self.rules, plan_mixture(plans, np.ones(len(plans))), walks)

    def add_plans(self, plans: list[Steps]) -> int:
        """Add the plans that are new; return how many."""
        plans = [plan for plan in plans if self._is_new(_key(plan))]
        if plans:
            extra = self.score(plans, self.walks, self.losses) - self.losses[:, 0]
            self.extra, self.plans = np.concatenate([self.extra, extra]), self.plans + plans
            self.plan_idle = np.concatenate([self.plan_idle, np.zeros(len(plans), np.int64)])
        return len(plans)

    def add_walks(self, walks: Ints) -> int:
        """Add the walks that are new; return how many."""
        walks = walks[[i for i, walk in enumerate(walks) if self._is_new(walk.tobytes())]]
        if len(walks):
            losses = -self.payoffs(walks)[ATTACKER]
            extra = np.zeros((0, len(walks)))
            if self.plans:
                extra = self.score(self.plans, walks, losses) - losses[:, 0]
            self.extra = np.concatenate([self.extra, extra], axis=1)
            self.walks = np.concatenate([self.walks, walks])
            self.losses = np.concatenate([self.losses, losses])
            self.walk_idle = np.concatenate([self.walk_idle, np.zeros(len(walks), np.int64)])
        return len(walks)

    def age(self, mix: Floats, weights: Floats) -> None:
        """Count another solve for the plans and walks that it did not use."""
        self.plan_idle = (self.plan_idle + 1) * (mix <= 0)
        self.walk_idle = (self.walk_idle + 1) * (weights <= 0)

    def drop_stale(self, patience: int) -> tuple[Ints, Ints]:
        """Drop what has long gone unused, if that is a large share; return the old positions."""
        plans, walks = self.plan_idle > patience, self.walk_idle > patience
        plans &= plans.sum() > max(SPARE, len(plans) // 4)
        walks &= walks.sum() > max(SPARE, len(walks) // 4) and not self.keeps_walks
        if plans.any() or walks.any():
            self.plans = [plan for plan, stale in zip(self.plans, plans, strict=True) if not stale]
            self.walks, self.losses = self.walks[~walks], self.losses[~walks]
            self.plan_idle, self.walk_idle = self.plan_idle[~plans], self.walk_idle[~walks]
            self.extra = self.extra[np.ix_(~plans, ~walks)]
            self._known = {*map(_key, self.plans), *(walk.tobytes() for walk in self.walks)}
        return np.flatnonzero(plans), np.flatnonzero(walks)

    def mixture(self, mix: Floats) -> Steps:
        """The patrol that draws the plans with these probabilities."""
        used = np.flatnonzero(mix > 0)
        return plan_mixture([self.plans[i] for i in used], mix[used] / mix[used].sum())

    def _first_meetings(self, plans: list[Steps], walks: Ints, stakes: Floats) -> Floats:
        return at_outcomes(stakes, self.outcomes(plans, walks))

    def _is_new(self, key: bytes) -> bool:
        new = key not in self._known
        self._known.add(key)
        return new


def _key(plan: Steps) -> bytes:
    return plan.position.tobytes() + plan.signal.tobytes()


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
        self.program = LinearProgram(clock, presolve="off", **eval(__import__("os").environ.get("HO","{}")))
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
        program.configure(simplex_iteration_limit=1000 + 20 * (self.plans + self.walks))
        solution = program.solve()
        STATS["it"] += program.highs.getInfo().simplex_iteration_count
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
        return Point(solution.value, mix, solution.columns[0], 0.0, Duals(weights / weights.sum(), 1))


class Inducing(Securing):
    """Maximise the defender's payoff on a walk that must pay the attacker u, or pay a penalty.

    Where the walk's start is left open, any share of the play may end in an `early` capture there
    instead, which bounds all the ways to fill it in.
    """

    def __init__(
        self, pools: Pools, clock: Clock, walk: Ints, early: Floats, secured: float
    ) -> None:
        self.walk, self.early, self.secured = walk[None], early, secured
        self.by_round = pools.payoffs(self.walk)[:, 0].T  # [rounds + 1, 2]
        kinds: dict[tuple[float, ...], int] = {}
        self.kind = np.array([kinds.setdefault(tuple(p), len(kinds)) for p in self.by_round.tolist()])
        self.ends = np.array(list(kinds))  # the distinct outcomes
        super().__init__(pools, clock)

    def penalise(self, penalty: float, slack: float) -> None:
        """Set the cost of each unit of shortfall beyond `slack`."""
        self.program.set_costs([1], -penalty)
        self.program.bound_row(0, -np.inf, slack)

    def pricing(self, duals: Duals) -> tuple[Ints, Floats, float]:
        """Walks, stakes and a constant. The best plan's stakes plus the constant is a bound."""
        walks, stakes, _ = super().pricing(duals)
        worth = np.array([1.0, duals.pressure])
        own = np.maximum(self.by_round @ worth, (self.early @ worth).max(initial=-np.inf))
        constant = -(duals.pressure - duals.weights.sum()) * self.secured
        return np.concatenate([self.walk, walks]), np.concatenate([own[None], stakes]), constant

    def allowance(self, duals: Duals) -> float:
        """What to add to a bound so that it holds when near-ties count as ties."""
        return duals.pressure * TIE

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
