"""Bounds from payoffs alone. Outcomes are rows of the defender's and the attacker's payoff."""

import math

import numpy as np

from stackelberg.games.jit import Floats
from stackelberg.games.rules import ATTACKER, DEFENDER


def best_mix(outcomes: Floats, least: float) -> float:
    """The most that the defender gets from a mix of outcomes that pays the attacker `least`."""
    enough = outcomes[:, ATTACKER] >= least
    if not enough.any():
        return -math.inf
    high, low = outcomes[enough, None], outcomes[None, ~enough]
    share = (high[..., ATTACKER] - least) / (high[..., ATTACKER] - low[..., ATTACKER])
    mixed = high[..., DEFENDER] + share * (low[..., DEFENDER] - high[..., DEFENDER])
    return float(mixed.max(initial=high[..., DEFENDER].max()))


def frontier(outcomes: Floats) -> Floats:
    """The outcomes that no other betters for both players."""
    ordered = outcomes[np.lexsort((-outcomes[:, DEFENDER], -outcomes[:, ATTACKER]))]
    before = np.maximum.accumulate(np.concatenate([[-np.inf], ordered[:, DEFENDER]]))[:-1]
    return np.asarray(ordered[ordered[:, DEFENDER] > before])
