"""The inner steps of `o2uct-lp`: a linear program for each response."""

import math
from contextlib import suppress

import numpy as np

from stackelberg.games.errors import SolverError
from stackelberg.games.graph import GraphGame
from stackelberg.games.rules import DEFENDER
from stackelberg.solvers.highs import LinearProgram
from stackelberg.solvers.o2uct.arena import MARGIN
from stackelberg.solvers.o2uct.graph_arena import Walks
from stackelberg.solvers.o2uct.sampler import Response
from stackelberg.solvers.o2uct.search import Stage
from stackelberg.solvers.o2uct.tree_arena import TreeArena
from stackelberg.solvers.run import Run
from stackelberg.solvers.trees.inducing import Inducer, regrets
from stackelberg.solvers.walks.generation import Generation

PROGRAMS = 40  # in a stage, at an effort of 1
SECURING = 400


class Unsecured(Exception):
    """Securing has used all its programs, so the game is too hard to induce any response."""


class _BoundedGeneration(Generation):
    """Securing proves a bound after each program. With no time limit, only so many are allowed."""

    solved = 0

    def prove(self, bound: float) -> None:
        super().prove(bound)
        self.solved += 1
        if self.solved > SECURING and math.isinf(self.run.limit):
            raise Unsecured


class _Programs:
    """Solves each response's program once, unless a quick bound rules it out."""

    settled = True

    def __init__(self, follower: Walks | TreeArena) -> None:
        self.follower = follower
        self.floor = -math.inf  # the follower gets at least this, whatever the leader does
        self.values: dict[Response, float] = {}
        self.allowed = 0

    @property
    def busy(self) -> bool:
        """Whether this stage may solve more programs."""
        return self.allowed > 0

    def induce(self, response: Response) -> float:
        """The leader's value with this response induced, or minus infinity."""
        if response not in self.values:
            bound = self.follower.bound(response, self.floor)
            if bound <= self.follower.value + MARGIN:
                return -math.inf
            self.allowed -= 1
            self.values[response] = -math.inf
            with suppress(SolverError):  # no bound rests on it, so a failed program is passed over
                self.values[response] = min(self._solve(response, bound), self.follower.value)
        return self.values[response]

    def _solve(self, response: Response, bound: float) -> float:
        raise NotImplementedError


class WalkPrograms(_Programs):
    """On a graph: the programs of `exact`, whose rows and columns the oracles generate."""

    def __init__(self, game: GraphGame, run: Run) -> None:
        self.generation = _BoundedGeneration(game, run)
        self.walks = Walks(self.generation)
        super().__init__(self.walks)

    def prepare(self, effort: int) -> Stage:
        """At first, find the patrol that leaves the attacker least. Suggest the pooled walks."""
        walks, generation = self.walks, self.generation
        if self.floor == -math.inf:
            generation.secure()
        self.floor, self.allowed = generation.secured, PROGRAMS * effort
        pooled = walks.responses(generation.pools.walks)
        bounds = {each: walks.bound(each, self.floor) for each in pooled}
        hints = [each for each in bounds if bounds[each] > walks.value + MARGIN]
        return Stage(sorted(hints, key=bounds.__getitem__, reverse=True), False)

    def _solve(self, response: Response, bound: float) -> float:
        unit = float(self.walks.scale[DEFENDER])
        return self.generation.induce(self.walks.walks([response])[0], bound=bound * unit) / unit


class TreePrograms(_Programs):
    """On any other game: sequence-form programs over the moves of the leader's tree."""

    def __init__(self, arena: TreeArena) -> None:
        super().__init__(arena)
        self.arena = arena

    def prepare(self, effort: int) -> Stage:
        """Grow the tree, and find the plan in it that leaves the follower least."""
        arena, self.allowed = self.arena, PROGRAMS * effort
        if (grown := arena.widen(effort)) or self.floor == -math.inf:
            form, leader = arena.form, arena.form.leader
            self.inducer, self.values = Inducer(form), {}
            program = LinearProgram(form.run)
            program.add_columns(np.zeros(leader.sequences), 0, np.inf)
            program.add_columns(-form.follower.source, -np.inf, np.inf)
            program.add_rows(0, np.inf, regrets(form))
            program.add_rows(leader.source, leader.source, leader.flow)
            if secured := program.solve():
                self.floor = -secured.value
                form.offer(secured.columns[: leader.sequences])
        return Stage([], grown)

    def _solve(self, response: Response, bound: float) -> float:
        return self.inducer.induce(self.arena.as_plan(response))
