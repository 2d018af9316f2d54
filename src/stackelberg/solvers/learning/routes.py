"""Attackers that pick a route before each episode: the cheapest, or one from a fixed mixture."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stackelberg.games.jit import Flags, Floats, Ints, leaf
from stackelberg.games.rules import Moves
from stackelberg.solvers.learning.arena import FAR, Arcs, Arena, reversed_arcs
from stackelberg.solvers.learning.belief import best
from stackelberg.solvers.learning.episodes import draw


class Walk(NamedTuple):
    """Follows a route and, once thrown off it, takes the fewest moves to the route's target."""

    moves: Moves
    rounds: int
    toward: Ints  # [targets, states]
    route: Ints  # the attacker's states from the start
    aim: Ints  # [2] the route's target, and its number of moves
    scores: Floats  # [most moves]


def fresh_walk(arena: Arena, longest: int) -> Walk:
    """Room for a route of so many states."""
    moves = arena.rules.attacker
    route, aim = np.zeros(longest, np.int64), np.zeros(2, np.int64)
    scores = np.zeros(np.diff(moves.first).max())
    return Walk(moves, arena.rules.rounds, arena.toward, route, aim, scores)


@leaf
def _follow(walk: Walk, round_: int, state: int, rng: Generator) -> int:
    moves, left = walk.moves, walk.rounds - round_
    on_route = round_ <= walk.aim[1] and walk.route[round_ - 1] == state
    if on_route and moves.need[walk.route[round_]] <= left:
        return int(walk.route[round_])
    first, stop = moves.first[state], moves.first[state + 1]
    for move in range(first, stop):
        to = moves.to[move]
        walk.scores[move - first] = (
            -walk.toward[walk.aim[0], to] if moves.need[to] <= left else -np.inf
        )
    return int(moves.to[first + best(walk.scores, stop - first, rng)])


class Mixture(NamedTuple):
    """Draws each episode's route from the same distribution."""

    walk: Walk
    routes: Arcs  # each route's states
    target: Ints  # [routes]
    cumulative: Floats  # [routes] probability

    @leaf
    def plan(self, episode: int, rng: Generator) -> None:
        """Draw a route."""
        route, lot = 0, rng.random() * self.cumulative[-1]
        while self.cumulative[route] <= lot:
            route += 1
        first, stop = self.routes.first[route], self.routes.first[route + 1]
        for i in range(first, stop):
            self.walk.route[i - first] = self.routes.to[i]
        self.walk.aim[0], self.walk.aim[1] = self.target[route], stop - first - 1

    @leaf
    def move(self, round_: int, state: int, rng: Generator) -> int:
        """The next state."""
        return _follow(self.walk, round_, state, rng)

    @leaf
    def watch(self, round_: int, state: int, units: Ints) -> None:
        """It pays the defender no heed."""


class Search(NamedTuple):
    """Adaptive A*: costs only grow, so each search sharpens the next."""

    floor: Ints  # [states] a consistent lower bound on the cost to a goal
    spent: Ints  # [states] the least cost from the start; `FAR` between searches
    reached: Ints  # [states] those given a cost by this search
    heap: Ints  # [moves + 1, 2] estimate and state
    level: Ints  # [moves + 1] a stack of states whose estimate is the lowest, to spare the heap


class Cheapest(NamedTuple):
    """The paper's fictitious play: a cheapest route, where the defender's visits add to cost."""

    walk: Walk
    start: int
    back: Arcs  # the moves turned round
    place: Ints  # [states]
    goals: Ints  # [targets]
    is_goal: Flags  # [states]
    cost: Ints  # [places + 1] of entering
    visit_cost: int
    search: Search

    @leaf
    def plan(self, episode: int, rng: Generator) -> None:
        """Find a cheapest route, with ties broken among targets and then on the way back."""
        search = self.search
        least, reached = _explore(self)
        _trace_back(self, _cheapest_target(self, least, rng), rng)
        for i in range(reached):
            state = search.reached[i]
            search.floor[state] = max(search.floor[state], least - search.spent[state])
            search.spent[state] = FAR

    @leaf
    def move(self, round_: int, state: int, rng: Generator) -> int:
        """The next state."""
        return _follow(self.walk, round_, state, rng)

    @leaf
    def watch(self, round_: int, state: int, units: Ints) -> None:
        """Count the units' visits."""
        for unit in range(len(units)):
            self.cost[units[unit]] += self.visit_cost


def fresh_cheapest(arena: Arena, cell_cost: int, visit_cost: int) -> Cheapest:
    """An attacker that has seen no visits."""
    rules, states, moves = arena.rules, len(arena.rules.place), len(arena.rules.attacker.to)
    return Cheapest(
        walk=fresh_walk(arena, states),
        start=rules.attacker_start,
        back=reversed_arcs(Arcs(*rules.attacker[:2])),
        place=rules.place,
        goals=arena.goals,
        is_goal=np.isin(np.arange(states), arena.goals),
        cost=np.full(rules.nowhere + 1, cell_cost),
        visit_cost=visit_cost,
        search=Search(
            floor=cell_cost * arena.toward.min(axis=0),
            spent=np.full(states, FAR),
            reached=np.zeros(states, np.int64),
            heap=np.zeros((moves + 1, 2), np.int64),
            level=np.zeros(moves + 1, np.int64),
        ),
    )


@leaf
def _explore(self: Cheapest) -> tuple[int, int]:
    """Cost every state on any cheapest route. Returns that cost, and how many were reached."""
    search, moves = self.search, self.walk.moves
    search.spent[self.start], search.reached[0], search.level[0] = 0, self.start, self.start
    least, lowest, reached, waiting, queued = FAR, search.floor[self.start], 1, 1, 0
    while waiting or (queued and search.heap[0, 0] <= least):
        if waiting:
            waiting -= 1
            state = search.level[waiting]
        else:
            lowest, state = search.heap[0, 0], search.heap[0, 1]
            queued -= 1
            _drop_first(search.heap, queued)
            if search.spent[state] + search.floor[state] < lowest:
                continue
        if self.is_goal[state]:
            least = lowest
            continue
        for move in range(moves.first[state], moves.first[state + 1]):
            to = moves.to[move]
            spent = search.spent[state] + self.cost[self.place[to]]
            if spent < search.spent[to]:
                if search.spent[to] == FAR:
                    search.reached[reached] = to
                    reached += 1
                search.spent[to], estimate = spent, spent + search.floor[to]
                if estimate == lowest:
                    search.level[waiting] = to
                    waiting += 1
                else:
                    _sift_up(search.heap, queued, estimate, to)
                    queued += 1
    return least, reached


@leaf
def _sift_up(heap: Ints, slot: int, estimate: int, state: int) -> None:
    while slot and heap[(slot - 1) >> 1, 0] > estimate:
        parent = (slot - 1) >> 1
        heap[slot, 0], heap[slot, 1] = heap[parent, 0], heap[parent, 1]
        slot = parent
    heap[slot, 0], heap[slot, 1] = estimate, state


@leaf
def _drop_first(heap: Ints, size: int) -> None:
    """Remove the least entry, which leaves `size` of them."""
    slot, child = 0, 1
    while child < size:
        child += heap[child + 1, 0] < heap[child, 0]
        heap[slot, 0], heap[slot, 1] = heap[child, 0], heap[child, 1]
        slot, child = child, 2 * child + 1
    if slot < size:
        _sift_up(heap, slot, heap[size, 0], heap[size, 1])


@leaf
def _cheapest_target(self: Cheapest, least: int, rng: Generator) -> int:
    ties, chosen = 0, 0
    for target in range(len(self.goals)):
        if self.search.spent[self.goals[target]] == least:
            ties += 1
            chosen = target if draw(ties, rng) == 0 else chosen
    return chosen


@leaf
def _trace_back(self: Cheapest, target: int, rng: Generator) -> None:
    route, spent, length = self.walk.route, self.search.spent, 0
    route[0] = state = self.goals[target]
    while state != self.start:
        before, ties = spent[state] - self.cost[self.place[state]], 0
        length += 1
        for move in range(self.back.first[state], self.back.first[state + 1]):
            if spent[self.back.to[move]] == before:
                ties += 1
                if draw(ties, rng) == 0:
                    route[length] = self.back.to[move]
        state = route[length]
    for i in range((length + 1) // 2):
        route[i], route[length - i] = route[length - i], route[i]
    self.walk.aim[0], self.walk.aim[1] = target, length
