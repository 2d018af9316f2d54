"""Count and list a player's reduced pure strategies."""

from collections.abc import Iterator

import numpy as np

from stackelberg.games.jit import Floats, kernel
from stackelberg.games.tree import Decisions
from stackelberg.solvers.best_response import pure_plan


@kernel
def count_strategies(decisions: Decisions) -> float:
    """How many reduced pure strategies there are; infinite if astronomic."""
    ways = np.ones(decisions.first[-1])
    for sequence in range(len(ways) - 1, -1, -1):
        for infoset in decisions.next[
            decisions.first_next[sequence] : decisions.first_next[sequence + 1]
        ]:
            ways[sequence] *= ways[decisions.first[infoset] : decisions.first[infoset + 1]].sum()
    return float(ways[0])


def pure_strategies(decisions: Decisions) -> Iterator[Floats]:
    """The realisation plan of each reduced pure strategy, counted off like an odometer."""
    first, last = decisions.first[:-1], decisions.first[1:] - 1
    choice = first.copy()
    while True:
        plan = pure_plan(decisions, choice)
        yield plan
        turnable = np.flatnonzero((plan[choice] > 0) & (choice < last))
        if not len(turnable):
            return
        infoset = turnable[-1]
        choice[infoset] += 1
        choice[infoset + 1 :] = first[infoset + 1 :]
