"""The kernel that unfolds the attacker's choices against a known patrol, round by round.

A label stands for all the attacker's walks that are in one state, have left the same traces and
face the same survivors: the mass of the defender's strategy that has not met them yet.
"""

from typing import NamedTuple

import numpy as np

from stackelberg.games.jit import Bits, Flags, Floats, Ints, grown, inline, kernel, leaf
from stackelberg.games.patrol import Steps, branches
from stackelberg.games.rules import (
    ATTACKER,
    DEFENDER,
    UNSEEN,
    Rules,
    attacker_may_enter,
    leave_traces,
    meets,
    observe,
)
from stackelberg.solvers.walks.hashing import empty_table, find_slot, scramble
from stackelberg.solvers.walks.payoffs import is_sighted

MAX_SURVIVORS = 12_000_000  # in one round; with MAX_EDGES, a search stays near 1 GB
MAX_EDGES = 4_000_000

# Columns of the table of labels, and of the table of edges between them.
STATE, TRACES, START, STOP, BEST_EDGE = range(5)
SOURCE, ENTERED, NEXT = range(3)
ENDS, DROPPED = -1, -2


class Teams(NamedTuple):
    """A patrol by groups of units that move independently. Node k is the start of team k."""

    steps: Steps
    team: Ints  # [nodes]
    copies: Ints  # [teams] how many identical teams each stands for


class Unfolded(NamedTuple):
    """The attacker's choices. Label 0 is the start, and edges are sorted by their source."""

    complete: bool  # false if the search was stopped or outgrew its limits
    labels: Ints  # [labels, 5]
    earned: Floats  # [labels] the attacker's best payoff from captures on the way there
    edges: Ints  # [edges, 3]
    gains: Floats  # [edges, 2] both payoffs


class Survivors(NamedTuple):
    """The patrol's nodes and masses, in one run for each label of a round."""

    node: Ints
    mass: Floats


class Scratch(NamedTuple):
    slot: Ints  # [nodes] where a node stands in the run being written, if it is there
    before: Floats  # [teams] mass that survived the last round
    after: Floats  # [teams] and this one
    key: Bits  # [2] hash of the run


@kernel
def ceilings(rules: Rules) -> Floats:
    """[rounds + 1, states] the most that an attacker who entered a state uncaught can still get.

    Setting an entry to NaN bars the attacker from that state in that round.
    """
    moves = rules.attacker
    ceiling = np.zeros((rules.rounds + 1, len(rules.place)))
    for round_ in range(rules.rounds, 0, -1):
        for state in range(len(rules.place)):
            if rules.strike[state]:
                continue
            best = -np.inf
            for to in moves.to[moves.first[state] : moves.first[state + 1]]:
                if attacker_may_enter(rules, to, round_):
                    onward = (
                        rules.success[to, ATTACKER] if rules.strike[to] else ceiling[round_, to]
                    )
                    best = max(best, onward, rules.capture[rules.place[to], ATTACKER])
            ceiling[round_ - 1, state] = best
    return ceiling


@leaf
def _advance(
    rules: Rules,
    teams: Teams,
    label: Ints,
    seen: int,
    went_to: int,
    old: Survivors,
    new: Survivors,
    top: int,
    scratch: Scratch,
) -> int:
    """Write from `top` on the survivors of one move from a label; return where they end."""
    steps, came_from, start = teams.steps, rules.place[label[STATE]], top
    observes = label[TRACES] != 0 or seen != UNSEEN
    for team in range(len(teams.copies)):
        scratch.before[team] = scratch.after[team] = 0.0
    for i in range(label[START], label[STOP]):
        node = old.node[i]
        team = teams.team[node]
        signal = observe(rules, steps.position[node], label[TRACES], seen) if observes else 0
        low, high = branches(steps, node, signal)
        for branch in range(low, high):
            to, mass = steps.to[branch], old.mass[i] * steps.chance[branch]
            scratch.before[team] += mass
            caught = mass == 0.0
            for unit in range(steps.position.shape[1]):
                here, there = steps.position[node, unit], steps.position[to, unit]
                caught |= meets(rules, here, there, came_from, went_to)
            if caught:
                continue
            scratch.after[team] += mass
            slot = scratch.slot[to]
            if start <= slot < top and new.node[slot] == to:
                new.mass[slot] += mass
            else:
                scratch.slot[to], new.node[top], new.mass[top] = top, to, mass
                top += 1
    return top


@leaf
def _joint(masses: Floats, copies: Ints) -> float:
    """The chance that no team has met the attacker."""
    product = 1.0
    for team in range(len(copies)):
        for _ in range(copies[team]):
            product *= masses[team]
    return product


@leaf
def _hash(new: Survivors, start: int, stop: int, state: int, traces: int, key: Bits) -> None:
    """128 bits that tell labels apart."""
    low, high = scramble(np.uint64(state)), scramble(np.uint64(traces) + np.uint64(1))
    for i in range(start, stop):
        word = np.uint64(new.node[i]) * np.uint64(0xC2B2AE3D27D4EB4F)
        word ^= np.float64(new.mass[i]).view(np.uint64)
        low = (low ^ word) * np.uint64(0x9E3779B97F4A7C15)
        low ^= low >> np.uint64(29)
        high = high * np.uint64(0xD6E8FEB86659FD93) + low
    key[0], key[1] = scramble(low ^ scramble(high)), high


@inline
def _beam(labels: Ints, promise: Floats, first: int, last: int, width: int, states: int) -> None:
    """Of the labels from `first` to `last`, drop all but the `width` best in each state."""
    kept = np.full((states, width), -1, np.int64)
    for label in range(first, last):
        row, loser = kept[labels[label, STATE]], label
        for rank in range(width):
            if loser >= 0 and (
                row[rank] < 0 or promise[loser - first] > promise[row[rank] - first]
            ):
                row[rank], loser = loser, row[rank]
        if loser >= 0:
            labels[loser, STATE] = DROPPED


@kernel
def unfold(
    rules: Rules, teams: Teams, ceiling: Floats, floor: float, width: int, stop: Flags
) -> Unfolded:
    """The choices that can earn the attacker at least `floor`. With a `width`, a beam."""
    moves, steps, count = rules.attacker, teams.steps, len(teams.copies)
    slot = np.zeros(len(steps.position), np.int64)
    scratch = Scratch(slot, np.zeros(count), np.zeros(count), np.zeros(2, np.uint64))
    old = Survivors(np.arange(count), np.ones(count))
    new = Survivors(np.zeros(64, np.int64), np.zeros(64))
    labels, earned = np.zeros((64, 5), np.int64), np.zeros(64)
    edges, gains = np.zeros((64, 3), np.int64), np.zeros((64, 2))
    labels[0, STATE], labels[0, STOP], labels[0, BEST_EDGE] = rules.attacker_start, count, -1
    first, last, made = 0, 1, 0

    for round_ in range(1, rules.rounds + 1):
        room = _moves_from(rules, labels, first, last)
        if made + room > MAX_EDGES:
            return Unfolded(False, labels, earned, edges, gains)
        labels, earned = grown(labels, last + room), grown(earned, last + room)
        edges, gains = grown(edges, made + room), grown(gains, made + room)
        table, keys, promise = empty_table(room), np.zeros((room, 2), np.uint64), np.zeros(room)
        top, born = 0, 0
        for source in range(first, last):
            label, state = labels[source], labels[source, STATE]
            if state == DROPPED:
                continue
            if stop[0] or top > MAX_SURVIVORS:
                return Unfolded(False, labels, earned, edges, gains)
            came_from = rules.place[state]
            seen = came_from if is_sighted(rules, round_ - 1) else UNSEEN
            size = top + _fan_out(steps, old, label) * (moves.first[state + 1] - moves.first[state])
            if size > len(new.node):
                new = Survivors(grown(new.node, size), grown(new.mass, size))
            for move in range(moves.first[state], moves.first[state + 1]):
                to = moves.to[move]
                if not attacker_may_enter(rules, to, round_):
                    continue
                went_to, ends = rules.place[to], rules.strike[to] > 0 or round_ == rules.rounds
                end = _advance(rules, teams, label, seen, went_to, old, new, top, scratch)
                alive = _joint(scratch.after, teams.copies)
                caught = _joint(scratch.before, teams.copies) - alive
                for player in (DEFENDER, ATTACKER):
                    success = alive * rules.success[to, player]
                    gains[made, player] = caught * rules.capture[went_to, player] + success
                total = earned[source] + gains[made, ATTACKER]
                hope = total + alive * ceiling[round_, to]
                if not hope >= floor:
                    continue
                edges[made, SOURCE], edges[made, ENTERED], edges[made, NEXT] = source, to, ENDS
                if not ends:
                    traces = leave_traces(rules, label[TRACES], came_from, went_to)
                    _hash(new, top, end, to, traces, scratch.key)
                    at = find_slot(table, keys, scratch.key)
                    if table[at] < 0:
                        table[at], keys[born, 0], keys[born, 1] = (
                            born,
                            scratch.key[0],
                            scratch.key[1],
                        )
                        child = labels[last + born]
                        child[STATE], child[TRACES], child[START], child[STOP] = (
                            to,
                            traces,
                            top,
                            end,
                        )
                        earned[last + born] = -np.inf
                        top, born = end, born + 1
                    target = edges[made, NEXT] = last + table[at]
                    if total > earned[target]:
                        earned[target], labels[target, BEST_EDGE] = total, made
                        promise[table[at]] = hope
                made += 1
        first, last = last, last + born
        old, new = new, old
        if width > 0:
            _beam(labels, promise, first, last, width, len(rules.place))
    return Unfolded(True, labels[:last], earned[:last], edges[:made], gains[:made])


@leaf
def _moves_from(rules: Rules, labels: Ints, first: int, last: int) -> int:
    count = 0
    for label in range(first, last):
        state = labels[label, STATE]
        if state != DROPPED:
            count += rules.attacker.first[state + 1] - rules.attacker.first[state]
    return count


@leaf
def _fan_out(steps: Steps, old: Survivors, label: Ints) -> int:
    count = 0
    for i in range(label[START], label[STOP]):
        count += steps.first[old.node[i] + 1] - steps.first[old.node[i]]
    return count


@kernel
def walks_ending(rules: Rules, found: Unfolded, last_edges: Ints) -> Ints:
    """[walks, rounds + 1] the best walk through each of these final edges, padded with -1."""
    walks = np.full((len(last_edges), rules.rounds + 1), -1, np.int64)
    for i in range(len(last_edges)):
        length, edge = 0, last_edges[i]
        while edge >= 0:
            length, edge = length + 1, found.labels[found.edges[edge, SOURCE], BEST_EDGE]
        edge, walks[i, 0] = last_edges[i], rules.attacker_start
        for round_ in range(length, 0, -1):
            walks[i, round_] = found.edges[edge, ENTERED]
            edge = found.labels[found.edges[edge, SOURCE], BEST_EDGE]
    return walks
