"""Strategy generation on a graph game: secure the attacker's value, and induce chosen walks."""

import math
from contextlib import suppress

import numpy as np

from stackelberg.games.errors import TooLargeError
from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Patrol, Steps
from stackelberg.games.rules import ATTACKER, DEFENDER
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.run import OPTIMAL_GAP, Run
from stackelberg.solvers.walks.attacker import AttackerOracle, single_team, strikes_from_nowhere
from stackelberg.solvers.walks.defender import DefenderOracle
from stackelberg.solvers.walks.growth import GAIN, MOST_WALKS, Growth
from stackelberg.solvers.walks.master import STATS, Inducing, Pools, Securing
from stackelberg.solvers.walks.outcomes import best_mix, frontier
from stackelberg.solvers.walks.unstoppable import attack_walks, exposure

CLOSE = 0.9 * OPTIMAL_GAP  # a bound this near the best value ends a candidate
PENALTIES = (16.0, 512.0, 2e4, 1e6, 1e8)  # on a shortfall, raised while one remains
NO_OUTCOMES = np.zeros((0, 2))


class Generation:
    """The pools and oracles of one solve. Payoffs are scaled to a spread of 1 unless noted."""

    def __init__(self, game: GraphGame, run: Run) -> None:
        self.game, self.run, rules = game, run, game.rules
        self.scale = np.where(game.spread > 0, game.spread, 1.0)
        self.attacker, self.defender = AttackerOracle(game, run), DefenderOracle(game, run)
        self.exposed = exposure(game)
        self.pools = Pools(rules, self.scale)
        self.attacks = attack_walks(rules, np.zeros_like(self.exposed))
        caught = rules.capture[rules.place[rules.attacker.to[self.exposed.any(axis=0)]]]
        ends = np.concatenate([np.zeros((1, 2)), rules.success[_endings(self.attacks)[1]], caught])
        self.outcomes = frontier(ends / self.scale)

        unstoppable = attack_walks(rules, self.exposed)
        certain = self.pools.payoffs(unstoppable)[ATTACKER, :, 0]
        self.secured = float(certain.max(initial=-1.0))  # proved: the attacker always gets this
        self.unstoppable = unstoppable[np.argsort(-certain, kind="stable")]
        self.stoppable = self.attacker  # the attacker whom securing is aimed at
        self.against_stoppable = -math.inf
        if game.passes_targets and game.attacker_start is None and len(unstoppable):
            self.stoppable = self.attacker.without(*_endings(unstoppable))
            run.details["unstoppable_attacks"] = len(unstoppable)

    @property
    def best(self) -> float:
        """The value of the best patrol so far."""
        return self.run.value / float(self.scale[DEFENDER])

    def prove(self, bound: float) -> None:
        """Record a bound on whatever beats the best patrol so far."""
        self.run.prove(max(bound * self.scale[DEFENDER], self.run.value))

    def secure(self) -> None:
        """Find the patrol that leaves the attacker least, and raise `secured` to that value.

        On a site, attacks that no patrol can stop are set aside, so that the patrol is also the
        best against the others.
        """
        self._seed()
        run, aside = self.run, self.stoppable is not self.attacker
        growth = Growth(Securing(self.pools, run), self.defender.best_plans, self.stoppable)
        pace, offered = _Pace(run), None
        relaxing = len(self.game.units) > 1 and self.game.is_blind and self.pools.keeps_walks
        while growth.solve():
            growth.find_plans()
            growth.find_walks(thorough=True)
            if pace.due():
                self.offer(offered := growth.point.mix)
                if relaxing and pace.solves > 1:
                    relaxing = False
                    self._secure_apart()
                elif pace.solves > 1 and not self.pools.keeps_walks:
                    growth.certify()
                pace.done()
            self._raise_secured(-growth.bound)
            if run.proved and not aside:
                return
        if growth.point.mix is not offered:
            self.offer(growth.point.mix)
        self.pools.add_walks(self.unstoppable[:1])

    def induce(
        self, walk: Ints, early: Floats = NO_OUTCOMES, bound: float = math.inf, roughly: float = 0.0
    ) -> float:
        """Offer the best patrol against which `walk` is a best response; return a bound on it.

        Work ends once the bound shows that the best patrol so far is as good, or once all but the
        share `roughly` of the excess is known to be real. Bounds here are not scaled.
        """
        program = Inducing(self.pools, self.run, walk, early, self.secured)
        unit, slack, penalties = float(self.scale[DEFENDER]), 0.0, iter(PENALTIES)
        penalty, bound = next(penalties), bound / unit
        while penalty:
            program.penalise(penalty, slack)
            growth = Growth(program, self.defender.best_plans, self.attacker)
            growth.bound = bound
            ended = self._approach(growth, roughly, whole=not len(early))
            point, bound = growth.point, growth.bound
            if ended:
                break
            if point.shortfall > GAIN:
                penalty = next(penalties, 0.0)
            elif not slack and program.allowance(point.duals) > CLOSE / 2:
                slack = 0.8 * TIE  # near-ties are worth enough here to be used
            else:
                break
        return bound * unit

    def offer(self, mix: Steps) -> None:
        """Have the evaluator score a patrol. Among equals, keep the best against stoppable attacks."""
        run = self.run
        STATS["offer"] += 1
        with suppress(TooLargeError):
            evaluation = run.evaluate(Patrol(self.game.places, mix))
            gain = (evaluation.leader_value - run.value) / self.scale[DEFENDER]
            if self.stoppable is self.attacker:
                if gain > 0:
                    run.keep(evaluation)
            elif gain > -GAIN:
                _, reply, _ = self.stoppable.respond(single_team(mix), TIE * self.scale[ATTACKER])
                if gain > GAIN or reply.other > self.against_stoppable:
                    run.keep(evaluation)
                    run.details["value_against_stoppable_attacks"] = reply.other
                    self.against_stoppable = reply.other

    def _approach(self, growth: Growth, roughly: float, whole: bool) -> bool:
        """Grow an inducing program; return whether that ended with a bound that will do."""
        while growth.solve():
            point = growth.point
            if point.value < growth.bound - CLOSE / 10 or not roughly:
                growth.find_plans()
            else:
                growth.centre = point.duals
            enough = max(self.best + CLOSE, point.value + roughly * (point.value - self.best))
            if growth.bound > self.best + CLOSE:
                growth.find_walks(thorough=whole)
            feasible = not len(growth.walks) and point.shortfall <= TIE
            if growth.estimate <= (enough if feasible else self.best + CLOSE / 2) < growth.bound:
                growth.certify()
            if growth.bound <= self.best + CLOSE:
                return True
            settled = not growth.plans or growth.bound <= enough
            if feasible and point.value > self.best + GAIN:
                if settled or point.value > self.best + 0.5 * (min(growth.bound, growth.estimate) - self.best):
                    self.offer(point.mix)
                if growth.bound <= self.best + CLOSE or (roughly and not whole and settled):
                    return True
        return False

    def _seed(self) -> None:
        """Start the pools. If there is only one walk for each target and moment, take them all."""
        rules, pools = self.game.rules, self.pools
        walks = self.attacks[~np.isnan(self.stoppable.ceiling[_endings(self.attacks)])]
        if strikes_from_nowhere(self.game) and self.game.passes_targets:
            pools.keeps_walks = True
            pools.add_walks(np.full((1, rules.rounds + 1), rules.nowhere))
            pools.add_walks(walks)
        else:
            pools.add_walks(walks[:: 1 + len(walks) // MOST_WALKS])
        plans = self.defender.best_plans(pools.walks, pools.losses, 1).plans
        pools.add_plans(plans)
        if not pools.keeps_walks:
            pools.add_walks(self.stoppable.good_walks(single_team(plans[0]), MOST_WALKS, width=1)[0])

    def _raise_secured(self, value: float) -> None:
        self.secured = max(self.secured, value)
        self.prove(best_mix(self.outcomes, min(self.secured - TIE, self.outcomes[0, ATTACKER])))

    def _secure_apart(self) -> None:
        """Raise `secured` by the relaxation in which the units' chances of interception add up."""
        pools = Pools(self.game.rules, self.scale, self.defender.credits)
        pools.keeps_walks = True
        pools.add_walks(self.pools.walks)
        pools.add_plans(self.pools.plans[-1:])
        growth = Growth(Securing(pools, self.run), self.defender.best_apart, self.attacker)
        deadline = self.run.seconds + self.run.remaining / 3
        while growth.solve() and self.run.seconds < deadline:
            growth.find_plans()
            STATS["apart"] += 1
            if growth.estimate - growth.point.value < 1e-3:
                break
        growth.certify()
        self._raise_secured(-growth.bound)


class _Pace:
    """When to pay for an evaluation and a proof: ever more rarely, and just before the deadline."""

    def __init__(self, run: Run) -> None:
        self.run, self.solves, self.next = run, 0, 1.0
        self.mark, self.cost, self.last_call = run.seconds, 0.0, run.limit

    def due(self) -> bool:
        run = self.run
        self.solves += 1
        solving, self.mark = run.seconds - self.mark, run.seconds
        late = run.remaining < min(2 * (self.cost + solving) + 0.02 * run.limit, self.last_call / 2)
        if late:
            self.last_call = run.remaining
        return late or self.solves >= self.next

    def done(self) -> None:
        self.next = max(24, 1.5 * self.solves)
        self.cost, self.mark = self.run.seconds - self.mark, self.run.seconds


def _endings(walks: Ints) -> tuple[Ints, Ints]:
    """The last round and state of each walk."""
    rounds = (walks >= 0).sum(axis=1) - 1
    return rounds, walks[np.arange(len(walks)), rounds]
