"""Where the attacker can be in each round, and walks that take it there."""

import numpy as np

from stackelberg.games.jit import Flags, Ints, kernel
from stackelberg.games.rules import Rules, attacker_may_enter

UNREACHED = -1


@kernel
def arrivals(rules: Rules, barred: Flags) -> Ints:
    """[rounds + 1, states] a previous state on a walk that makes no barred move, or `UNREACHED`."""
    previous = np.full((rules.rounds + 1, len(rules.place)), UNREACHED, np.int64)
    previous[0, rules.attacker_start] = rules.attacker_start
    for round_ in range(1, rules.rounds + 1):
        for state in range(len(rules.place)):
            if previous[round_ - 1, state] == UNREACHED or rules.strike[state]:
                continue
            for move in range(rules.attacker.first[state], rules.attacker.first[state + 1]):
                to = rules.attacker.to[move]
                free = attacker_may_enter(rules, to, round_) and not barred[round_, move]
                if free and (previous[round_, to] == UNREACHED or state == rules.nowhere):
                    previous[round_, to] = state
    return previous


def walks_to(previous: Ints, rounds: Ints, states: Ints) -> Ints:
    """[walks, rounds + 1] the walks in a table of `arrivals` that end so."""
    walks = np.full((len(rounds), len(previous)), -1)
    walks[np.arange(len(rounds)), rounds] = states
    for round_ in range(rounds.max(initial=0), 0, -1):
        going = rounds >= round_
        walks[going, round_ - 1] = previous[round_, walks[going, round_]]
    return walks


def attack_walks(rules: Rules, previous: Ints) -> Ints:
    """A walk for each target and moment that a table of `arrivals` reaches."""
    return walks_to(previous, *np.nonzero((previous != UNREACHED) & (rules.strike > 0)))


def endings(walks: Ints) -> tuple[Ints, Ints]:
    """The last round and state of each walk."""
    rounds = (walks >= 0).sum(axis=1) - 1
    return rounds, walks[np.arange(len(walks)), rounds]
