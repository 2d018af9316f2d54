"""Branch and bound over the attacker's walks, which are fixed from the end backwards.

Games are mostly decided near the targets, so a few last moves often settle a whole family of walks.
A family is a walk whose moves up to some round are left open.
"""

import heapq
import math
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Flags, Floats, Ints, kernel
from stackelberg.games.rules import ATTACKER, DEFENDER, Rules
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.run import Run
from stackelberg.solvers.walks.generation import CLOSE, STATS, Generation
from stackelberg.solvers.walks.outcomes import best_mix, frontier
from stackelberg.solvers.walks.unstoppable import UNREACHED, arrivals, walks_to


ROUGHLY = float(__import__("os").environ.get("RO",0.3))


class Family(NamedTuple):
    """The walks that are in `states[0]` after round `start`, and go on through `states`."""

    start: int
    states: tuple[int, ...]
    exposed: tuple[int, ...]  # the places at which those moves can be caught, or -1


@kernel
def _exposed_before(rules: Rules, previous: Ints, exposed: Flags, start: int, state: int) -> Flags:
    """[places + 1] where a walk can be caught on its way to `state` after round `start`."""
    places, later = np.zeros(rules.nowhere + 1, np.bool_), np.zeros(len(rules.place), np.bool_)
    later[state] = True
    for round_ in range(start, 0, -1):
        earlier = np.zeros(len(later), np.bool_)
        for source in range(len(later)):
            if previous[round_ - 1, source] == UNREACHED or rules.strike[source]:
                continue
            for move in range(rules.attacker.first[source], rules.attacker.first[source + 1]):
                if later[rules.attacker.to[move]]:
                    earlier[source] = True
                    places[rules.place[rules.attacker.to[move]]] |= exposed[round_, move]
        later = earlier
    return places


class Branching:
    """Proves the optimum, or the best bound that time allows."""

    def __init__(self, generation: Generation) -> None:
        self.generation, self.run, self.game = generation, generation.run, generation.game
        rules = self.rules = self.game.rules
        self.capture, self.success = rules.capture / generation.scale, rules.success / generation.scale
        self.previous = arrivals(rules, np.zeros_like(generation.exposed))
        self.source = np.repeat(np.arange(len(rules.place)), np.diff(rules.attacker.first))
        ends = (self.previous != UNREACHED) & (rules.strike > 0)
        ends[-1] = self.previous[-1] != UNREACHED
        self.roots = [Family(t, (s,), ()) for t, s in np.argwhere(ends).tolist()]
        self.early = cache(self._early)

    def search(self) -> None:
        """Bound every family, best bound first and among equals the most fixed."""
        generation, order = self.generation, count()
        self._try_support()
        heap = [(-math.inf, 0, next(order), family, False) for family in self.roots]
        ended = -math.inf  # the highest bound among the families that need no more work
        while heap and not self.run.proved:
            self.run.check()
            key, depth, _, family, bounded = heapq.heappop(heap)
            if -key < math.inf:
                generation.prove(max(-key, ended))
            if -key <= generation.best + CLOSE:
                return
            if not bounded:
                bound = min(-key, self.quick_bound(family))
                heapq.heappush(heap, (-bound, depth, next(order), family, True))
                continue
            bound, whole = self.bound(family, -key)
            if whole or bound <= generation.best + CLOSE:
                ended = max(ended, bound)
                continue
            bound = -key if bound > -key - CLOSE / 10 else bound  # keeps equals equal
            for child in self.children(family):
                heapq.heappush(heap, (-bound, depth - 1, next(order), child, False))
        if not heap:
            generation.prove(ended)

    def _try_support(self) -> None:
        """Induce the walks that the attacker mixes against the securing patrol."""
        generation = self.generation
        pools = generation.pools
        walks = pools.walks[pools.walk_idle == 0]
        outcomes = pools.payoffs(walks)
        bounds = []
        for i, walk in enumerate(walks):
            bounds.append(best_mix(outcomes[:, i, walk >= 0].T, generation.secured - TIE))
        for i in np.argsort(bounds, kind="stable")[::-1][:3]:
            if bounds[i] > generation.best + CLOSE and not self.run.proved:
                STATS["support"] += 1
                generation.induce(walks[i], bound=bounds[i] * generation.scale[DEFENDER])

    def _early(self, start: int, state: int) -> Floats:
        places = _exposed_before(self.rules, self.previous, self.generation.exposed, start, state)
        return frontier(self.capture[places])

    def quick_bound(self, family: Family) -> float:
        STATS["quick"] += 1
        caught = self.capture[[place for place in family.exposed if place >= 0]]
        end = self.success[[family.states[-1]]]
        outcomes = np.concatenate([end, caught, self.early(family.start, family.states[0])])
        return best_mix(outcomes, self.generation.secured - TIE)

    def bound(self, family: Family, bound: float) -> tuple[float, bool]:
        """A family's bound by linear programming, and whether it is as good as a single walk."""
        early = self.early(family.start, family.states[0])
        blind, rules = self.game.is_blind, self.rules
        whole = family.start == 0 or (blind and not len(early))
        if not whole and not (blind and len(family.states) > 1):
            return bound, False
        walk = walks_to(self.previous, np.array([family.start]), np.array(family.states[:1]))[0]
        walk[family.start : family.start + len(family.states)] = family.states
        if not whole:
            walk[: family.start] = rules.nowhere
        STATS["leaf" if whole else "inner"] += 1
        unit = self.generation.scale[DEFENDER]
        return self.generation.induce(walk, early, bound * unit, 0.0 if whole else ROUGHLY) / unit, whole

    def children(self, family: Family) -> Iterator[Family]:
        rules, start, state = self.rules, family.start, family.states[0]
        for move in np.flatnonzero(rules.attacker.to == state).tolist():
            source = int(self.source[move])
            if self.previous[start - 1, source] != UNREACHED and not rules.strike[source]:
                place = int(rules.place[state]) if self.generation.exposed[start, move] else -1
                yield Family(start - 1, (source, *family.states), (place, *family.exposed))


def solve_graph(game: GraphGame, run: Run) -> None:
    """Solve a graph game whose attacker observes nothing."""
    generation = Generation(game, run)
    generation.secure()
    if not run.proved:
        Branching(generation).search()
