"""The reduced normal form of a tree: a row or column for each pure plan of a player."""

import numpy as np
from scipy import sparse

from stackelberg.games.errors import TooLargeError
from stackelberg.games.jit import Floats, offsets
from stackelberg.games.tree import Decisions, TreeGame
from stackelberg.games.unfold import MAX_NODES


def reduced_normal_form(tree: TreeGame) -> Floats:
    """[2, rows, columns] both players' expected payoffs.

    A plan chooses only at the information sets that its own earlier choices lead to.
    """
    counts = [_count_plans(decisions) for decisions in tree.decisions]
    if counts[0][0] * counts[1][0] > MAX_NODES:
        raise TooLargeError(
            f"The normal form of {tree.name} is past the limit of {MAX_NODES:,} cells. "
            "Keep the game as a tree, in an .efg file."
        )
    rows, columns = map(_plans, tree.decisions, counts)
    pairs, shape = tuple(tree.outcomes.sequence), (tree.sequences(0), tree.sequences(1))
    by_sequence = (sparse.csr_array((each, pairs), shape) for each in tree.outcomes.payoffs)
    return np.array([(rows @ payoffs @ columns.T).toarray() for payoffs in by_sequence])


def _following(decisions: Decisions, sequence: int) -> list[range]:
    """The sequences of each information set that a sequence leads to."""
    start, stop = decisions.first_next[sequence : sequence + 2]
    return [range(*decisions.first[i : i + 2]) for i in decisions.next[start:stop]]


def _count_plans(decisions: Decisions) -> list[int]:
    """In how many ways the player can go on after each sequence, counted to just past the limit."""
    counts = [1] * int(decisions.first[-1])
    for sequence in reversed(range(len(counts))):
        for actions in _following(decisions, sequence):
            ways = sum(counts[action] for action in actions)
            counts[sequence] = min(counts[sequence] * ways, MAX_NODES + 1)
    return counts


def _plans(decisions: Decisions, counts: list[int]) -> sparse.csc_array:
    """[plans, sequences] 1 where a plan plays a sequence.

    A plan's rank among the ways to go on after a sequence has a digit for each set that follows.
    """
    everyone = np.arange(counts[0])
    waiting, members = {0: (everyone, everyone)}, []
    for sequence, stride in enumerate(counts):
        plans, ranks = waiting.pop(sequence)
        members.append(plans)
        for actions in _following(decisions, sequence):
            starts = offsets([counts[action] for action in actions])
            stride //= int(starts[-1])
            digits = ranks // stride % starts[-1]
            order = np.argsort(digits, kind="stable")
            groups = np.split(order, np.searchsorted(digits[order], starts[1:-1]))
            for action, group, start in zip(actions, groups, starts, strict=False):
                waiting[action] = plans[group], digits[group] - start
    first = offsets([len(plans) for plans in members])
    return sparse.csc_array((np.ones(first[-1]), np.concatenate(members), first))
