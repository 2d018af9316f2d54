"""The inner loop: feasibility and positive passes, in sweeps between calls of the oracles."""

import math
from typing import NamedTuple

import numpy as np

from stackelberg.solvers.clock import Clock
from stackelberg.solvers.o2uct.arena import MARGIN, Arena
from stackelberg.solvers.o2uct.cache import Deviations
from stackelberg.solvers.o2uct.passes import (
    FOLLOWER,
    LEADER,
    MEAN,
    MOMENTUM,
    NOBODY,
    NORMALISER,
    Sweep,
    polish,
    realised,
    sweep,
)
from stackelberg.solvers.o2uct.sampler import Response
from stackelberg.solvers.o2uct.search import Stage

GAIN = 1e-5  # the least that counts as progress
FIRST_SWEEP, LONGEST_SWEEP = 32, 512  # passes
PROMISE = 0.02  # a response that cannot gain this much waits for a later stage
MOST_WAITING = 5_000
MEMORY = 3  # averages span about the last third of the passes
HAND_OVER = 16  # sweeps
# Sweeps at an effort of 1: to start a stage, for all its responses, and for any one of them.
SECURING, INDUCING, CLIMBING = 20, 80, 25


class Patience(NamedTuple):
    """When the passes give up on a response, at an effort of 1."""

    positive: int
    stalled: int  # positive passes without a gain
    infeasible: int  # feasibility passes in a row


class Passes:
    """Adjusts the leader's tree towards one response after another."""

    def __init__(self, arena: Arena, clock: Clock, patience: Patience) -> None:
        self.arena, self.clock, self.patience = arena, clock, patience
        self.follower = arena
        self.cache = self._securing = Deviations(arena)  # the one in use, and each phase's own
        self._inducing = Deviations(arena)
        self.floor = -math.inf  # the follower gets at least this, whatever the leader does
        self.bounds: dict[Response, float] = {}
        self.values: dict[Response, float] = {}
        self.work = 0  # sweeps
        self.effort, self._allowed, self._made, self._positive = 1, 0, 0, 0.0
        self._tried: set[Response] = set()  # in this stage

    @property
    def busy(self) -> bool:
        """Whether this stage has sweeps left to spend."""
        return self.work < self._allowed

    @property
    def settled(self) -> bool:
        """Whether bounds rule out every response tried."""
        return not any(map(self._open, self.values))

    def prepare(self, effort: int) -> Stage:
        """Hold the follower's best payoff down, which raises `floor` and suggests responses."""
        self.effort, arena = effort, self.arena
        if grown := arena.widen(effort):
            self._securing, self._inducing = Deviations(arena), Deviations(arena)
            self.bounds, self.values = {}, {}
        met = self._secure()
        self.cache, self._tried = self._inducing, set()
        self.cache.refresh()
        self.cache.add(met)
        self._allowed = self.work + INDUCING * effort
        met.sort(key=self.bound, reverse=True)
        earlier = sorted(self.values, key=self.values.__getitem__, reverse=True)
        hints = dict.fromkeys([*earlier[:2], *met, *earlier])
        return Stage(list(filter(self._open, hints)), grown)

    def bound(self, response: Response) -> float:
        """The most that the leader can get with this response induced."""
        return min(self.bounds.get(response, math.inf), self.arena.bound(response, self.floor))

    def induce(self, response: Response) -> float:
        """The best value found for the leader with this response, or minus infinity."""
        if response not in self._tried and self._open(response):
            margin = max(MARGIN, PROMISE / self.effort**2) if self._tried else MARGIN
            if self._open(response, margin):
                self._tried.add(response)
                self.values[response] = self._climb(response, margin)
                self.arena.hand_over()
            elif len(self.values) < MOST_WAITING:
                self.values.setdefault(response, -math.inf)
        return self.values.get(response, -math.inf)

    def _open(self, response: Response, margin: float = MARGIN) -> bool:
        return self.bound(response) > self.arena.value + margin

    def _secure(self) -> list[Response]:
        """Make feasibility passes for no response. Returns the deviations that they met lately."""
        arena, cache = self.arena, self._securing
        self.cache, self.floor = cache, -math.inf
        cache.refresh()
        self._restart()
        cache.add(arena.consult(realised(arena.choices), securing=True))
        for _ in range(SECURING * self.effort):
            self._sweep(None)
            self.floor = max(self.floor, -self._grow(None) / cache.weights.sum())
        arena.hand_over()
        return [each for each, number in cache.numbers.items() if cache.weights[number] > 0]

    def _climb(self, response: Response, margin: float) -> float:
        arena, patience = self.arena, Patience(*(self.effort**2 * each for each in self.patience))
        self.cache.add([response])
        self._restart()
        self._positive = 1.0
        value, best, positive, stalled, infeasible = -math.inf, arena.value, 0, 0, 0
        for _ in range(CLIMBING * self.effort):
            earned = self._grow(response)
            bound = earned / self._positive if self._positive else math.copysign(math.inf, earned)
            self.bounds[response] = min(bound, self.bounds.get(response, math.inf))
            if bound <= arena.value + margin:
                break
            found = self._sweep(response)
            positive += found.positive
            infeasible = 0 if found.positive else infeasible + int(found.against.sum())
            gained = arena.value > best + GAIN or found.induced > value + GAIN
            stalled = 0 if gained else stalled + found.positive
            value, best = min(max(value, found.induced), arena.value), arena.value
            if (np.array([positive, stalled, infeasible]) >= patience).any():
                break
        return value

    def _restart(self) -> None:
        self.arena.choices.moves[[MOMENTUM, NORMALISER]] = 0.0
        self.cache.weights[:] = self._positive = self._made = 0

    def _sweep(self, response: Response | None) -> Sweep:
        """Make passes against the cache, then show the best plan and the mean one to the oracle."""
        arena, cache, tree = self.arena, self.cache, self.arena.choices
        passes = min(max(FIRST_SWEEP, self._made // 2), LONGEST_SWEEP)
        self._made, self.work = self._made + passes, self.work + 1
        kept = (1 - passes / self._made) ** MEMORY
        tree.moves[MEAN] *= kept
        wanted = NOBODY if response is None else cache.numbers[response]
        found = sweep(tree, cache.payoffs, wanted, passes, self.clock.stop)
        self.clock.check()
        mean = tree.moves[MEAN] / tree.moves[MEAN, 0]
        value, plan = polish(cache.payoffs, found.plan, mean, wanted)
        cache.weights = kept * cache.weights + found.against
        self._positive = kept * self._positive + found.positive
        cache.trim(response)
        if value > arena.value + MARGIN / 10:
            cache.add(arena.consult(plan, response is None))
        cache.add(arena.consult(mean, response is None))
        if self.work % HAND_OVER == 0:
            arena.hand_over()
        return found

    def _grow(self, response: Response | None) -> float:
        """Add the lines that best answer the recent passes. Returns a bound on what they earn."""
        cache = self.cache
        weights = np.zeros((2, len(cache.numbers)))
        weights[FOLLOWER] = -cache.weights
        if response is not None:
            weights[LEADER, cache.numbers[response]] = self._positive
            weights[FOLLOWER, cache.numbers[response]] += cache.weights.sum()
        used, responses = np.flatnonzero(weights.any(axis=0)), list(cache.numbers)
        earned, changed = self.arena.grow([responses[each] for each in used], weights[:, used])
        if changed:
            cache.refresh()
        return earned
