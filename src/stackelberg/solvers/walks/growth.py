"""Column and row generation for one program: ask both oracles, add what they find, solve again."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from stackelberg.games.errors import TooLargeError
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Steps
from stackelberg.games.rules import ATTACKER
from stackelberg.solvers.walks.attacker import AttackerOracle, single_team
from stackelberg.solvers.walks.defender import Priced
from stackelberg.solvers.walks.master import STATS, Duals, Point, Securing

import os
def K(n,d): return eval(os.environ.get(n,repr(d)))
GAIN = 2e-9  # the least improvement that counts, just above the LP's tolerance
PLAN_WIDTHS, WALK_WIDTHS = K("PW",(4, 32, 0)), K("WW",(2, 16, 0))  # quick searches first; 0 is exact
MOST_WALKS = K("MW",12)
SMOOTHING = K("SM",0.5)  # how far towards the best multipliers so far plans are priced
PATIENCE = K("PAT",12)  # solves after which an unused plan or walk may be dropped

Oracle = Callable[[Ints, Floats, int], Priced]


class Growth:
    """The restricted program's solution, and the best bound proved on the whole program."""

    point: Point

    def __init__(self, program: Securing, oracle: Oracle, attacker: AttackerOracle) -> None:
        self.program, self.pools = program, program.pools
        self.oracle, self.attacker = oracle, attacker
        self.bound = math.inf
        self.estimate = math.inf  # what the bound would be at `centre` if quick searches were exact
        self.centre: Duals | None = None
        self.plans: list[Steps] = []
        self.walks = self.pools.walks[:0]
        self.patience = PATIENCE

    def solve(self) -> bool:
        """Add what was found and solve again. False, once solved, if nothing was new."""
        if self.centre is not None:
            self._drop_stale(self.centre)
        added = self.pools.add_plans(self.plans) + self.pools.add_walks(self.walks)
        if self.centre is not None and not added:
            return False
        self.point = self.program.solve()
        self.plans, self.walks = [], self.walks[:0]
        STATS["lp"] += 1; STATS["size"] += self.pools.extra.size
        return True

    def find_plans(self) -> None:
        """Look for plans that would raise the value, as hard as it takes."""
        duals = self.point.duals
        if self.centre is not None:
            self._price(duals.blend(self.centre, SMOOTHING), PLAN_WIDTHS[0])
        for width in PLAN_WIDTHS:
            solved = self.bound - self.program.allowance(duals) <= self.point.value + GAIN
            if self.plans or solved or self._price(duals, width):
                return

    def certify(self) -> None:
        """Turn the estimate into a proved bound, or find the plans that refute it."""
        if self.centre is not None and self.estimate + self.program.allowance(self.centre) < self.bound - GAIN:
            self.estimate = math.inf
            self._price(self.centre, 0)

    def find_walks(self, thorough: bool) -> None:
        """Look for walks that pay the attacker more than the program assumed."""
        if self.pools.keeps_walks:
            return
        teams = single_team(self.point.mix)
        floor = (self.point.attacker_value + GAIN) * self.pools.scale[ATTACKER]
        for width in WALK_WIDTHS[: 1 if self.plans else 3 if thorough else 2]:
            STATS["walks", width] += 1
            with suppress(TooLargeError):  # bounds hold without them
                self.walks = self.attacker.good_walks(teams, MOST_WALKS, floor, width)[0]
            if len(self.walks):
                return

    def _price(self, duals: Duals, width: int) -> bool:
        """Ask the defender's oracle at some multipliers; return whether its answer is exact."""
        program, point = self.program, self.point
        walks, stakes, constant = program.pricing(duals)
        priced = self.oracle(walks, stakes, width)
        STATS["price", width] += 1
        self.bound = min(self.bound, priced.bound + constant + program.allowance(duals))
        values = priced.values
        if values[0] + constant < self.estimate:
            self.centre, self.estimate = duals, values[0] + constant
        if duals is not point.duals:
            walks, stakes, constant = program.pricing(point.duals)
            values = self.pools.score(priced.plans, walks, stakes).sum(axis=1)
        enough = point.value + GAIN * (1 + point.duals.pressure) - constant
        self.plans += [p for p, value in zip(priced.plans, values, strict=True) if value > enough]
        return bool(priced.bound <= priced.values[0])

    def _drop_stale(self, centre: Duals) -> None:
        self.pools.walk_idle[np.flatnonzero(centre.weights)] = 0
        plans, walks = self.program.drop_stale(self.patience)
        if len(plans) or len(walks):
            self.patience += 1  # so that dropping and finding again cannot cycle
            weights = np.delete(centre.weights, walks[walks < len(centre.weights)])
            self.centre = centre._replace(weights=weights)
