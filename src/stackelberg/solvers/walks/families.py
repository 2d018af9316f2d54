"""Families of attacker walks, which are fixed from the end backwards, and their quick bounds.

Games are mostly decided near the targets, so a few last moves often settle a whole family.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from stackelberg.games.jit import Flags, Floats, Ints, kernel
from stackelberg.games.rules import Rules
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.walks.generation import Generation
from stackelberg.solvers.walks.outcomes import best_mix, frontier
from stackelberg.solvers.walks.reach import UNREACHED, walks_to


class Family(NamedTuple):
    """The walks that are in `states[0]` after round `start`, and go on through `states`."""

    start: int
    states: tuple[int, ...]
    exposed: frozenset[int]  # the places at which those moves can be caught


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


class Families:
    """The families of one game."""

    def __init__(self, generation: Generation) -> None:
        rules = self.rules = generation.game.rules
        self.blind, self.exposed = generation.game.is_blind, generation.exposed
        self.previous = generation.attacker.previous
        self.capture = rules.capture / generation.scale
        self.success = rules.success / generation.scale
        self.source = np.repeat(np.arange(len(rules.place)), np.diff(rules.attacker.first))
        ends = (self.previous != UNREACHED) & (rules.strike > 0)
        ends[-1] = self.previous[-1] != UNREACHED
        self.roots = [Family(t, (s,), frozenset()) for t, s in np.argwhere(ends).tolist()]
        self._early, self._best_mix = cache(self._early_outcomes), lru_cache(1 << 16)(self._mix)

    def children(self, family: Family) -> Iterator[Family]:
        """The families with one more move fixed."""
        rules, start, state = self.rules, family.start, family.states[0]
        for move in np.flatnonzero(rules.attacker.to == state).tolist():
            source = int(self.source[move])
            if self.previous[start - 1, source] != UNREACHED and not rules.strike[source]:
                places = {int(rules.place[state])} if self.exposed[start, move] else set()
                yield Family(start - 1, (source, *family.states), family.exposed | places)

    def quick_bound(self, family: Family, secured: float) -> float:
        """The best mix of the outcomes that the family's walks can have."""
        return self._best_mix(
            family.start, family.states[0], family.states[-1], family.exposed, secured
        )

    def program(self, family: Family) -> tuple[Ints, Floats] | None:
        """A walk and early outcomes to induce, or None if that would bound nothing.

        There are no early outcomes if the open moves cannot matter; the walk then stands for all.
        """
        early = self._early(family.start, family.states[0])
        whole = family.start == 0 or (self.blind and not len(early))
        if not whole and not (self.blind and len(family.states) > 1):
            return None
        walk = walks_to(self.previous, np.array([family.start]), np.array(family.states[:1]))[0]
        walk[family.start : family.start + len(family.states)] = family.states
        if not whole:
            walk[: family.start] = self.rules.nowhere
        return walk, early

    def _early_outcomes(self, start: int, state: int) -> Floats:
        return frontier(
            self.capture[_exposed_before(self.rules, self.previous, self.exposed, start, state)]
        )

    def _mix(
        self, start: int, state: int, last: int, exposed: frozenset[int], secured: float
    ) -> float:
        parts = self.success[[last]], self.capture[list(exposed)], self._early(start, state)
        return best_mix(np.concatenate(parts), secured - TIE)
