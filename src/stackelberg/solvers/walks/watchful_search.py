"""The best decision tree against weighted attacker walks, for units that see traces or sightings.

Depth-first search over (round, cell, walks not yet met that fit all the signals so far). A table
remembers each such situation's value, or a bound on it where the search was cut short.
"""

from typing import NamedTuple

import numpy as np

from stackelberg.games.jit import Bits, Flags, Floats, Ints, grown, kernel, leaf
from stackelberg.games.patrol import OTHERWISE, Steps
from stackelberg.games.rules import UNSEEN, Rules, leave_traces, observe
from stackelberg.solvers.walks.arena import Arena
from stackelberg.solvers.walks.hashing import empty_table, find_slot, scramble
from stackelberg.solvers.walks.payoffs import is_sighted
from stackelberg.solvers.walks.quarry import Prizes, Quarry, add_walk, lowest, met, weigh

UNSOLVED = -1
NODE, ARC, CELL = range(3)  # columns of Stack.at
ALPHA, BEST, TOTAL, NEED, SHARE, BOUND = range(6)  # columns of Stack.score


class Signs(NamedTuple):
    """What the walks give away."""

    traces: Ints  # [rounds + 1, walks]
    seen: Ints  # [rounds + 1, walks] a place or UNSEEN
    traced: Bits  # [rounds + 1, rows, words] the walks with a trace at the place


class Memo(NamedTuple):
    table: Ints
    keys: Bits  # [situations, 2 + words] a hash, the round and cell, the walks
    value: Floats  # [situations] an upper bound, exact if there is an arc
    arc: Ints  # [situations] the best move, or UNSOLVED
    used: Ints  # [1]


class Stack(NamedTuple):
    """The situation being searched after each round."""

    key: Bits  # [rounds + 1, 2 + words]
    rest: Bits  # [rounds + 1, words] walks left by the move being tried, and not yet searched
    hope: Floats  # [rounds + 1, moves] a bound for each move not yet tried
    at: Ints  # [rounds + 1, 3]
    score: Floats  # [rounds + 1, 6]


@kernel
def signs_of(rules: Rules, quarry: Quarry, walks: Ints) -> Signs:
    """The traces and sightings of some walks."""
    traces = np.zeros((rules.rounds + 1, len(walks)), np.int64)
    seen = np.full(traces.shape, UNSEEN, np.int64)
    traced = np.zeros(quarry.at.shape, np.uint64)
    tracks = np.flatnonzero(rules.track)
    for walk in range(len(walks)):
        for round_ in range(1, rules.rounds + 1):
            if walks[walk, round_] < 0:
                break
            came_from, went_to = (
                rules.place[walks[walk, round_ - 1]],
                rules.place[walks[walk, round_]],
            )
            traces[round_, walk] = leave_traces(rules, traces[round_ - 1, walk], came_from, went_to)
            if is_sighted(rules, round_):
                seen[round_, walk] = went_to
            for place in tracks:
                if traces[round_, walk] & rules.track[place]:
                    add_walk(traced[round_, quarry.row[place]], walk)
    return Signs(traces, seen, traced)


@leaf
def _move(
    arena: Arena, quarry: Quarry, prizes: Prizes, round_: int, arc: int, key: Bits, rest: Bits
) -> float:
    """Write the walks that a move leaves in play; return its gain and all that they could add."""
    hope = 0.0
    for word in range(len(rest)):
        hit, unmet = met(quarry, arena, round_, arc, word), key[2 + word]
        rest[word] = unmet & ~hit & quarry.meetable[round_, arena.head[arc], word]
        hope += weigh(unmet & hit, word, prizes.gain, round_)
        hope += weigh(rest[word], word, prizes.best, round_)
    return hope


@leaf
def _split(
    arena: Arena, quarry: Quarry, signs: Signs, round_: int, cell: int, rest: Bits, key: Bits
) -> int:
    """Move from `rest` to `key` the walks that look like its first one; return that one, or -1."""
    walk = -1
    for word in range(len(rest) - 1, -1, -1):
        key[2 + word] = rest[word]
        if rest[word]:
            walk = lowest(rest[word], word)
    if walk < 0:
        return walk
    for unit in range(arena.position.shape[1]):
        row = quarry.row[arena.position[cell, unit]]
        on_trace = (signs.traced[round_, row, walk >> 6] >> np.uint64(walk & 63)) & np.uint64(1)
        for word in range(len(rest)):
            traced = signs.traced[round_, row, word]
            key[2 + word] &= traced if on_trace else ~traced
    if signs.seen[round_, walk] != UNSEEN:
        for word in range(len(rest)):
            alike = key[2 + word]
            while alike:
                bit = alike & (~alike + np.uint64(1))
                if signs.seen[round_, lowest(alike, word)] != signs.seen[round_, walk]:
                    key[2 + word] ^= bit
                alike ^= bit
    for word in range(len(rest)):
        rest[word] &= ~key[2 + word]
    return walk


@leaf
def _situation(memo: Memo, key: Bits, round_: int, cell: int) -> int:
    """The number of a situation, added if it is new; -1 if the table is full."""
    key[0] = key[1] = np.uint64(round_ << 32 | cell)
    for word in range(2, len(key)):
        key[0] = scramble(scramble(key[0]) ^ key[word])
    slot = find_slot(memo.table, memo.keys, key)
    if memo.table[slot] < 0 and memo.used[0] < len(memo.arc):
        node = memo.table[slot] = memo.used[0]
        memo.value[node], memo.arc[node], memo.used[0] = np.inf, UNSOLVED, node + 1
        for word in range(len(key)):
            memo.keys[node, word] = key[word]
    return int(memo.table[slot])


@leaf
def _enter(
    arena: Arena, quarry: Quarry, prizes: Prizes, stack: Stack, depth: int, node: int, cell: int
) -> None:
    """Start on a situation by bounding each of its moves."""
    stack.at[depth, NODE], stack.at[depth, ARC], stack.at[depth, CELL] = node, UNSOLVED, cell
    stack.score[depth, BEST] = stack.score[depth, BOUND] = -np.inf
    for move in range(arena.first_out[cell + 1] - arena.first_out[cell]):
        arc = arena.out[arena.first_out[cell] + move]
        stack.hope[depth, move] = -np.inf
        if arena.open[depth + 1, arena.head[arc]]:
            key, rest = stack.key[depth], stack.rest[depth]
            stack.hope[depth, move] = _move(arena, quarry, prizes, depth + 1, arc, key, rest)


@leaf
def _next_move(arena: Arena, quarry: Quarry, prizes: Prizes, stack: Stack, depth: int) -> bool:
    """Start on the most hopeful move left, unless it cannot beat what is already known."""
    cell, score, hope = stack.at[depth, CELL], stack.score[depth], stack.hope[depth]
    best = 0
    for move in range(arena.first_out[cell + 1] - arena.first_out[cell]):
        if hope[move] > hope[best]:
            best = move
    if hope[best] <= max(score[ALPHA], score[BEST]):
        score[BOUND] = max(score[BOUND], hope[best])
        return False
    arc = stack.at[depth, ARC] = arena.out[arena.first_out[cell] + best]
    score[TOTAL] = _move(arena, quarry, prizes, depth + 1, arc, stack.key[depth], stack.rest[depth])
    hope[best] = -np.inf
    return True


@leaf
def _absorb(memo: Memo, stack: Stack, depth: int, node: int) -> None:
    """Replace a signal's hope by its value, and give up the move if that falls short."""
    score = stack.score[depth]
    score[TOTAL] += memo.value[node] - score[SHARE]
    if memo.arc[node] == UNSOLVED or memo.value[node] <= score[NEED]:
        score[BOUND] = max(score[BOUND], score[TOTAL])
        stack.at[depth, ARC] = UNSOLVED


@kernel
def search(
    arena: Arena, quarry: Quarry, prizes: Prizes, signs: Signs, room: int, stop: Flags
) -> tuple[bool, Memo]:
    """Whether `room` situations were enough, and their table. Situation 0 is the start."""
    length, words = len(arena.open), len(prizes.wanted)
    keys, used = np.empty((room, 2 + words), np.uint64), np.zeros(1, np.int64)
    memo = Memo(empty_table(room), keys, np.empty(room), np.empty(room, np.int64), used)
    stack = Stack(
        np.zeros((length, 2 + words), np.uint64),
        np.zeros((length, words), np.uint64),
        np.zeros((length, np.diff(arena.first_out).max())),
        np.zeros((length, 3), np.int64),
        np.full((length, 6), -np.inf),
    )
    for word in range(words):
        stack.key[0, 2 + word] = prizes.wanted[word]
    _enter(
        arena, quarry, prizes, stack, 0, _situation(memo, stack.key[0], 0, arena.start), arena.start
    )
    depth = 0
    while not stop[0]:
        at, score = stack.at[depth], stack.score[depth]
        if at[ARC] == UNSOLVED and not _next_move(arena, quarry, prizes, stack, depth):
            solved = memo.arc[at[NODE]] != UNSOLVED
            memo.value[at[NODE]] = score[BEST] if solved else min(score[BOUND], score[ALPHA])
            if depth == 0:
                return True, memo
            depth -= 1
            _absorb(memo, stack, depth, at[NODE])
            continue
        cell, key = arena.head[at[ARC]], stack.key[depth + 1]
        if _split(arena, quarry, signs, depth + 1, cell, stack.rest[depth], key) < 0:
            score[BEST], memo.arc[at[NODE]], at[ARC] = score[TOTAL], at[ARC], UNSOLVED
            continue
        score[SHARE] = 0.0
        for word in range(words):
            score[SHARE] += weigh(key[2 + word], word, prizes.best, depth + 1)
        score[NEED] = max(score[ALPHA], score[BEST]) - (score[TOTAL] - score[SHARE])
        node = _situation(memo, key, depth + 1, cell)
        if node < 0:
            break
        if memo.arc[node] != UNSOLVED or memo.value[node] <= score[NEED]:
            _absorb(memo, stack, depth, node)
        else:
            depth += 1
            stack.score[depth, ALPHA] = score[NEED]
            _enter(arena, quarry, prizes, stack, depth, node, cell)
    return False, memo


@kernel
def best_plan(
    rules: Rules, arena: Arena, quarry: Quarry, prizes: Prizes, signs: Signs, memo: Memo
) -> Steps:
    """The decision tree that a finished search found. A node's first signal stands for the rest."""
    rest, key = np.zeros(len(prizes.wanted), np.uint64), memo.keys[0].copy()
    # By branch, which leads to the next node: its signal, round, arc and situation (or -1).
    made, count = np.zeros((16, 4), np.int64), 1
    made[0, 0], made[0, 1], made[0, 2] = OTHERWISE, 1, memo.arc[0]
    first, branch = np.zeros(16, np.int64), 0
    while branch < count:
        first = grown(first, branch + 3)
        start = first[branch + 1] = count
        round_, arc, node = made[branch, 1], made[branch, 2], made[branch, 3]
        cell, branch = arena.head[arc], branch + 1
        if node >= 0:
            _move(arena, quarry, prizes, round_, arc, memo.keys[node], rest)
        while round_ < rules.rounds:
            walk = _split(arena, quarry, signs, round_, cell, rest, key)
            if walk < 0 and count > start:
                break
            node = _situation(memo, key, round_, cell) if walk >= 0 else -1
            made = grown(made, count + 1)
            made[count, 0], made[count, 1], made[count, 3] = OTHERWISE, round_ + 1, node
            made[count, 2] = memo.arc[node] if walk >= 0 else _any_arc(arena, cell, round_ + 1)
            if count > start:
                traces, seen = signs.traces[round_, walk], signs.seen[round_, walk]
                made[count, 0] = observe(rules, arena.position[cell], traces, seen)
            count += 1
    first[count + 1] = count
    position = np.zeros((count + 1, arena.position.shape[1]), np.int64)
    for node in range(count + 1):
        cell = arena.head[made[node - 1, 2]] if node else arena.start
        for unit in range(position.shape[1]):
            position[node, unit] = arena.position[cell, unit]
    to = np.arange(1, count + 1)
    return Steps(position, first[: count + 2], made[:count, 0].copy(), to, np.ones(count))


@leaf
def _any_arc(arena: Arena, cell: int, round_: int) -> int:
    move = arena.first_out[cell]
    while not arena.open[round_, arena.head[arena.out[move]]]:
        move += 1
    return int(arena.out[move])
