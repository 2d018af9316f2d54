"""The two loops together, in stages that each get twice the work of the last."""

import math
import random
from collections.abc import Iterator
from itertools import chain, count, repeat
from typing import Protocol

from stackelberg.solvers.o2uct.sampler import Choose, Response, Sampler
from stackelberg.solvers.run import Run

PLAY_OUTS = 1_000  # the most in a stage, at an effort of 1
TOP_EFFORT = 8  # unless time is the only limit


class Follower(Protocol):
    """The follower's side of a game. Payoffs are in units of the spread."""

    highest: float  # the leader's highest payoff
    complete: bool  # whether the leader has the whole game to choose from

    def play(self, choose: Choose) -> Response:
        """Build a pure strategy of the follower."""


class InnerLoop(Protocol):
    """Looks for the leader's best strategy that induces a given response."""

    @property
    def busy(self) -> bool:
        """Whether this stage has work left to spend."""

    @property
    def settled(self) -> bool:
        """Whether more effort would gain nothing from the responses tried."""

    def prepare(self, effort: int) -> tuple[list[Response], bool]:
        """Start a stage. Returns responses to try first, and whether the game has grown."""

    def induce(self, response: Response) -> float:
        """The best value found for the leader with this response, or minus infinity."""


def search(
    follower: Follower, inner: InnerLoop, run: Run, iterations: int | None, exploration: float
) -> None:
    """Sample responses and induce them, until the limit or until nothing is left to try."""
    rng, made = random.Random(int(run.rng.integers(2**63))), count(1)
    sampler = Sampler(follower.play, exploration, rng)

    def reward(response: Response) -> float:
        return min(max(inner.induce(response) - follower.highest + 1, 0.0), 1.0)

    for effort in _efforts(iterations, run):
        hints, grown = inner.prepare(effort)
        if grown:
            sampler = Sampler(follower.play, exploration, rng)
        for guide in chain(hints, repeat((), PLAY_OUTS * effort)):
            if not inner.busy or (sampler.exhausted and not guide):
                break
            run.check()
            sampler.play_out(reward, guide)
            run.details["play_outs"] = next(made)
            if run.details["play_outs"] == iterations:
                return
        if sampler.exhausted and follower.complete:
            if inner.settled or (iterations is not None and effort == TOP_EFFORT):
                return


def _efforts(iterations: int | None, run: Run) -> Iterator[int]:
    effort = 1
    while effort <= TOP_EFFORT or math.isfinite(run.limit):
        yield effort
        effort = 2 * effort if iterations is None else min(2 * effort, TOP_EFFORT)
