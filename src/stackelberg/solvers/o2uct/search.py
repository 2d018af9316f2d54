"""The two loops together, in stages that each get twice the work of the last."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from stackelberg.solvers.o2uct.arena import Follower
from stackelberg.solvers.o2uct.sampler import Response, Sampler
from stackelberg.solvers.run import Run

PLAY_OUTS = 1_000  # the most that are sampled in a stage, at an effort of 1
RIVALS = 8  # asked for at once, at an effort of 1
TOP_EFFORT = 8  # unless time is the only limit
MOST_SAMPLED = 300_000  # play-outs after which the sampler starts afresh, to bound its memory


class Stage(NamedTuple):
    """How a stage starts."""

    hints: list[Response]  # to play out first
    grown: bool  # the game has changed, and earlier responses have lost their meaning


class InnerLoop(Protocol):
    """Looks for the leader's best strategy that induces a given response."""

    @property
    def busy(self) -> bool:
        """Whether this stage has work left to spend."""

    @property
    def settled(self) -> bool:
        """Whether more effort would gain nothing from the responses tried."""

    def prepare(self, effort: int) -> Stage:
        """Start a stage."""

    def induce(self, response: Response) -> float:
        """The leader's scaled value with this response, or minus infinity if not induced."""


def search(
    follower: Follower, inner: InnerLoop, run: Run, iterations: int | None, exploration: float
) -> None:
    """Sample responses and induce them, until the limit or until nothing is left to try."""
    rng = random.Random(int(run.rng.integers(2**63)))
    sampler, run.details["play_outs"] = Sampler(follower.play, exploration, rng), 0

    def reward(response: Response) -> float:
        return min(max(inner.induce(response) - follower.highest + 1, 0.0), 1.0)

    for effort in _efforts(iterations, run):
        hints, grown = inner.prepare(effort)
        if run.proved:
            return
        if grown or sampler.root.visits > MOST_SAMPLED:
            sampler = Sampler(follower.play, exploration, rng)
        for guide in _guides(follower, sampler, hints, effort, run):
            run.check()
            sampler.play_out(reward, guide)
            run.details["play_outs"] += 1
            if run.details["play_outs"] == iterations or run.proved:
                return
            if not inner.busy:
                break
        final = iterations is not None and effort == TOP_EFFORT
        if sampler.exhausted and follower.complete and (final or inner.settled):
            return


def _efforts(iterations: int | None, run: Run) -> Iterator[int]:
    effort = 1
    while effort <= TOP_EFFORT or math.isfinite(run.limit):
        yield effort
        effort = 2 * effort if iterations is None else min(2 * effort, TOP_EFFORT)


def _guides(
    follower: Follower, sampler: Sampler, hints: list[Response], effort: int, run: Run
) -> Iterator[Response]:
    """Hints and rivals of the best response, in turn with empty guides that leave UCT free."""
    hints, value = hints[::-1], -math.inf
    for _ in range(min(PLAY_OUTS * effort, MOST_SAMPLED)):
        if not hints and run.value > value:
            hints, value = follower.rivals(RIVALS * min(effort, TOP_EFFORT))[::-1], run.value
        if hints:
            yield hints.pop()
        if not sampler.exhausted:
            yield ()
        elif not hints:
            return
