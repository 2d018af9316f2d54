"""A defender that has finished learning, as a patrol for the evaluator."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from stackelberg.games.errors import TooLargeError
from stackelberg.games.jit import Floats, Ints
from stackelberg.games.patrol import Patrol
from stackelberg.games.patrol_fit import as_patrol
from stackelberg.games.protocol import State
from stackelberg.games.rules import sighted_place
from stackelberg.games.state import GraphState
from stackelberg.solvers.learning.arena import Arena, onward
from stackelberg.solvers.learning.belief import NOW, settle
from stackelberg.solvers.learning.training import Mind

MAX_DECISIONS = 50_000


class _Decision(NamedTuple):
    """What the defender believed after some signals, and what it then did."""

    support: Ints
    mass: Floats
    age: int
    post: int
    action: int
    after: int


def greedy_patrol(arena: Arena, mind: Mind, rng: Generator, check: Callable[[], None]) -> Patrol:
    """The greedy move after each history of signals. Each tie is broken once, at random."""
    return as_patrol(arena.game, _Greedy(arena, mind, rng), check)


class _Greedy:
    def __init__(self, arena: Arena, mind: Mind, rng: Generator) -> None:
        self.arena, self.mind, self.rng = arena, mind, rng
        self.decisions: dict[tuple[int, ...], _Decision] = {}

    def probabilities(self, state: State) -> list[float]:
        assert isinstance(state, GraphState)
        signals = state.world.signals
        if signals not in self.decisions:
            self.decisions[signals] = self._decide(signals)
        goal = self.arena.posts.places[self.decisions[signals].after, len(state.moved)]
        return [float(place == goal) for place in state.options()]

    def _decide(self, signals: tuple[int, ...]) -> _Decision:
        if len(self.decisions) == MAX_DECISIONS:
            raise TooLargeError(f"The patrol is past the limit of {MAX_DECISIONS:,} decisions.")
        rules, posts, belief = self.arena.rules, self.arena.posts, self.mind.belief
        if signals:
            last = self.decisions[signals[:-1]]
            size = belief.size[NOW] = len(last.support)
            belief.support[NOW, :size], belief.mass[NOW, :size] = last.support, last.mass
            belief.age[0] = last.age
            self.mind.track(last.post, last.action, last.after, sighted_place(rules, signals[-1]))
            post = last.after
        else:
            restart(self.mind, rules.attacker_start)
            post = posts.start
        action, size = self.mind.choose(post, self.rng), belief.size[NOW]
        after = onward(rules, posts, post, action, len(signals) + 1)
        support, mass = belief.support[NOW, :size].copy(), belief.mass[NOW, :size].copy()
        return _Decision(support, mass, belief.age[0], post, action, after)


def restart(mind: Mind, seen: int) -> None:
    """Begin an episode, with the attacker seen at this place."""
    settle(mind.belief, 0 if is_blind(mind) else seen)


def is_blind(mind: Mind) -> bool:
    """Whether the defender keeps no track of the attacker."""
    return bool(getattr(mind, "blind", False))
