"""The second stage: the best patrol against which a given walk is a best response."""

import math

import numpy as np

from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Steps
from stackelberg.solvers.best_response import TIE, TIE_SHARES
from stackelberg.solvers.walks.generation import CLOSE, GAIN, Generation
from stackelberg.solvers.walks.growth import Growth
from stackelberg.solvers.walks.master import Certificate, Inducing
from stackelberg.solvers.walks.pools import Pools, Support

PENALTIES = (16.0, 512.0, 2e4, 1e6, 1e8)  # on a shortfall, raised while one remains
REMEMBERED = 32  # certificates
NO_OUTCOMES = np.zeros((0, 2))
ROUGHLY = 0.3  # the share of its excess over the best value to which a family's bound is known


class WalkInducer:
    """Solves one walk's program after another, on pools that it carries along."""

    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self.pools = Pools(generation.game.rules, generation.scale)
        self.certificates: list[Certificate] = []  # most recently useful first
        self._unrewarded = 0  # families since the last better patrol
        self.paused = False  # whether the last program was left unfinished

    def learn(self, pools: Pools) -> None:
        """Take in what securing has found."""
        self.pools.keeps_walks = pools.keeps_walks
        self.pools.add_walks(np.concatenate([pools.walks, self.generation.unstoppable[:1]]))
        self.pools.add_plans(pools.plans)

    def resume(self, support: Support) -> None:
        """Go back to the plans and walks of an earlier program."""
        old, self.pools = self.pools, Pools(self.pools.rules, self.pools.scale)
        self.pools.keeps_walks = old.keeps_walks
        self.pools.add(support)
        self.pools.add(old.recent(0))

    def recall(self, walk: Ints, early: Floats, start: int, stop: int) -> float:
        """The best bound on inducing a walk from some of the certificates that closed others."""
        generation, bound = self.generation, math.inf
        by_round, beaten = self.pools.payoffs(walk[None])[:, 0].T, generation.best + CLOSE
        for number, certificate in enumerate(self.certificates[start:stop], start):
            walks, stakes, constant = certificate.pricing(walk[None], by_round, early)
            constant += certificate.pressure * TIE
            bound = min(
                bound,
                generation.defender.bound(walks, stakes, generation.best - constant) + constant,
            )
            if bound <= beaten:
                self.certificates.insert(0, self.certificates.pop(number))
                break
        return bound

    def induce(
        self,
        walk: Ints,
        early: Floats = NO_OUTCOMES,
        bound: float = math.inf,
        pause_below: float = -math.inf,
    ) -> float:
        """Offer patrols that induce the walk, and return a bound on what any such is worth.

        With `early` outcomes the walk's start is open, and a rough bound will do. Work ends once
        the best patrol so far is shown to be as good. It pauses at a review that finds the bound
        below `pause_below`.
        """
        generation, penalties = self.generation, iter(PENALTIES)
        slack, *slacks = (share * TIE for share in TIE_SHARES)
        program = Inducing(self.pools, generation.run, walk, early, generation.secured)
        penalty, self.paused = next(penalties), False
        while penalty:
            program.penalise(penalty, slack)
            growth = Growth(
                generation, program, generation.attacker, generation.defender.best_plans
            )
            growth.bound, growth.margin = bound, min(GAIN, TIE - slack)
            ended = self._approach(growth, not len(early), pause_below)
            point, bound = growth.point, growth.bound
            if ended:
                break
            if point.shortfall > growth.margin:
                penalty = next(penalties, 0.0)
            elif slacks and program.allowance(point.duals) > CLOSE / 2:
                slack = slacks.pop(0)  # near-ties are worth enough here to be used
            else:
                break
        if bound <= generation.best + CLOSE and growth.centre and generation.defender.is_quick:
            self.certificates = [
                program.certificate(growth.centre),
                *self.certificates[: REMEMBERED - 1],
            ]
        return bound

    def _offer(self, mix: Steps, whole: bool) -> None:
        """A family's patrol may induce none of its walks, so fewer are tried while none helps."""
        self._unrewarded += not whole
        if whole or self._unrewarded % min(1 + self._unrewarded // 16, 8) == 0:
            before = self.generation.best
            self.generation.offer(mix)
            self._unrewarded *= self.generation.best <= before

    def _approach(self, growth: Growth, whole: bool, pause_below: float) -> bool:
        """Grow the program; return whether that ended with a bound that will do."""
        generation = self.generation
        while growth.solve():
            point, beaten = growth.point, generation.best + CLOSE
            if point.value < growth.bound - CLOSE / 10 or whole:
                growth.find_plans()
            if growth.bound > beaten:
                growth.find_walks(1 if growth.plans else 3 if whole else 2)
            feasible = not len(growth.walks) and point.shortfall <= TIE
            enough = beaten
            if feasible and not whole:
                enough = max(beaten, point.value + ROUGHLY * (point.value - generation.best))
            if growth.estimate <= enough - CLOSE / 2 and growth.bound > enough:
                growth.certify()
            if growth.bound <= beaten:
                return True
            settled = not growth.plans or growth.bound <= enough
            if settled and feasible and point.value > generation.best + GAIN:
                self._offer(point.mix, whole)
                if not whole or growth.bound <= generation.best + CLOSE:
                    return True
            if growth.review_due():
                growth.review()
                if growth.bound < pause_below:
                    self.paused = True
                    return True
        return False
