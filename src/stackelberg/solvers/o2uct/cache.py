"""The follower's responses that the passes try before the oracle is asked."""

from collections.abc import Iterable

import numpy as np

from stackelberg.solvers.o2uct.arena import Arena
from stackelberg.solvers.o2uct.sampler import Response

SPARE = 48  # responses kept beyond those that the passes have met lately
MOST_CELLS = 4_000_000  # sequences times responses: 64 MB of payoffs
FORGOTTEN = 1e-3  # passes; a lower weight counts as none


class Deviations:
    """Responses, their payoffs against the leader's tree, and the passes made against each."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.numbers: dict[Response, int] = {}
        self.weights = np.zeros(0)  # [responses] recent feasibility passes
        self.met = np.zeros(0, np.int64)  # [responses] when each last mattered
        self.payoffs = arena.tabulate([])
        self._now = 0

    def add(self, responses: Iterable[Response]) -> None:
        """Take in those that are new."""
        if new := [each for each in dict.fromkeys(responses) if each not in self.numbers]:
            self.numbers |= {each: number for number, each in enumerate(new, len(self.numbers))}
            self.weights = np.concatenate([self.weights, np.zeros(len(new))])
            self.met = np.concatenate([self.met, np.full(len(new), self._now)])
            self.payoffs = np.concatenate([self.payoffs, self.arena.tabulate(new)], axis=2)

    def refresh(self) -> None:
        """Follow a change in the leader's tree."""
        self.payoffs = self.arena.tabulate(list(self.numbers))

    def trim(self, wanted: Response | None) -> None:
        """Drop the responses unmet for longest, once there are too many."""
        self._now += 1
        self.weights[self.weights < FORGOTTEN] = 0.0
        self.met[self.weights > 0] = self._now
        if wanted is not None:
            self.met[self.numbers[wanted]] = self._now + 1
        room = min(np.count_nonzero(self.weights) + SPARE, 8 + MOST_CELLS // self.payoffs.shape[1])
        if len(self.numbers) > 1.25 * room:
            kept = np.sort(np.lexsort((-self.weights, -self.met))[:room])
            responses = list(self.numbers)
            self.numbers = {responses[old]: new for new, old in enumerate(kept)}
            self.weights, self.met = self.weights[kept], self.met[kept]
            self.payoffs = np.ascontiguousarray(self.payoffs[:, :, kept])
