"""Any game, with the leader held to the moves of its tree."""

from __future__ import annotations

import random
from collections.abc import Sequence

import numpy as np

from stackelberg.games.errors import GameError
from stackelberg.games.jit import Floats, Ints, kernel
from stackelberg.games.policy import Policy
from stackelberg.games.protocol import Game, State, name_of
from stackelberg.games.tree import Nodes, TreeGame


class NarrowedGame:
    """A game in which the leader has only some moves. A set first reached gets one at random."""

    def __init__(self, game: Game, leader: int, rng: random.Random) -> None:
        self.game, self.leader, self.rng, self.name = game, leader, rng, name_of(game)
        self.moves: dict[str, list[int]] = {}  # by information state, positions among its actions
        self.labels: dict[str, tuple[str, ...]] = {}  # of all its actions

    def initial_state(self) -> NarrowedState:
        """The state before any move."""
        return NarrowedState(self, self.game.initial_state())

    def moves_at(self, state: State, key: str) -> list[int]:
        """The leader's moves at one of its states."""
        actions = state.actions()
        if key not in self.moves:
            self.labels[key] = tuple(map(str, actions))
            self.moves[key] = [self.rng.randrange(len(actions))] if len(actions) else []
        elif len(actions) != len(self.labels[key]):
            raise GameError(
                f"The states called {key!r} differ in their number of actions. "
                "Give such states different keys."
            )
        return self.moves[key]

    def is_whole(self, tree: TreeGame) -> bool:
        """Whether the leader has all its moves in `tree`, which is this game's."""
        return all(len(self.moves[key]) == len(self.labels[key]) for key in tree.keys[self.leader])

    def open_moves(self, tree: TreeGame, plan: Floats, nodes: int) -> None:
        """Add moves worth about this many nodes, first where a realisation plan is likely to be."""
        keys, leader = tree.keys[self.leader], self.leader
        size, reach = _below(tree.nodes, tree.reach, leader, len(keys))
        reach *= plan[tree.parents[leader]] + 1e-3
        wishes = []
        for infoset, key in enumerate(keys):
            moves = self.moves[key]
            shut = sorted(set(range(len(self.labels[key]))) - set(moves))
            self.rng.shuffle(shut)
            cost = size[infoset] / len(moves)
            for rank, move in enumerate(shut, len(moves)):
                wishes.append((-reach[infoset] * self.rng.random() / rank, key, move, cost))
        for _, key, move, cost in sorted(wishes):
            self.moves[key].append(move)
            if (nodes := nodes - cost) <= 0:
                break

    def close_moves(self, tree: TreeGame, plan: Floats) -> None:
        """Keep only the moves that a realisation plan makes."""
        first, moves = tree.decisions[self.leader].first, {}
        for infoset, key in enumerate(tree.keys[self.leader]):
            weights = plan[first[infoset] : first[infoset + 1]]
            if weights.any():
                moves[key] = [self.moves[key][i] for i in np.flatnonzero(weights)]
        self.moves, self.labels = moves, {key: self.labels[key] for key in moves}

    def widened(self, policy: Policy) -> Policy:
        """A policy of this game as one of the whole game."""
        rows = [np.zeros(len(self.labels[key])) for key in policy]
        for row, (key, weights) in zip(rows, policy.items(), strict=True):
            row[self.moves[key][: len(weights)]] = weights
        labels = [self.labels[key] for key in policy]
        return Policy(self.leader, policy.infosets, labels, np.concatenate([np.zeros(0), *rows]))

    def narrowed(self, policy: Policy, tree: TreeGame) -> Floats:
        """The realisation plan in `tree` of a policy of the whole game that keeps to its moves."""
        weights = [np.zeros(1)]
        for key in tree.keys[self.leader]:
            moves = self.moves[key]
            weights.append(policy[key][moves] if key in policy else np.zeros(len(moves)))
        return tree.plan(tree.policy(self.leader, np.concatenate(weights)))


class NarrowedState:
    """A state of a `NarrowedGame`."""

    __slots__ = ("game", "key", "mover", "moves", "state")

    def __init__(self, game: NarrowedGame, state: State) -> None:
        self.game, self.state, self.mover = game, state, state.player()
        self.key = state.information() if self.mover in (0, 1) else ""
        self.moves = game.moves_at(state, self.key) if self.mover == game.leader else None

    def player(self) -> int:
        """Who moves."""
        return self.mover

    def actions(self) -> Sequence[object]:
        """The label of each move."""
        if self.moves is None:
            return self.state.actions()
        return [self.game.labels[self.key][move] for move in self.moves]

    def child(self, action: int) -> NarrowedState:
        """The state after the move at position `action`."""
        move = action if self.moves is None else self.moves[action]
        return NarrowedState(self.game, self.state.child(move))

    def chances(self) -> Sequence[float]:
        """The probability of each chance move."""
        return self.state.chances()

    def information(self) -> str:
        """All that the moving player has done and seen."""
        return self.key

    def returns(self) -> Sequence[float]:
        """Both payoffs."""
        return self.state.returns()


@kernel
def _below(nodes: Nodes, chance: Floats, player: int, infosets: int) -> tuple[Ints, Floats]:
    """For each of a player's sets: how many nodes lie below it, and its likeliest node's chance."""
    below = np.zeros(len(chance), np.int64)
    size, reach = np.zeros(infosets, np.int64), np.zeros(infosets)
    for node in range(len(chance) - 1, -1, -1):
        for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.children[node]):
            below[node] += 1 + below[child]
        if nodes.player[node] == player:
            infoset = nodes.infoset[node]
            size[infoset] += below[node]
            reach[infoset] = max(reach[infoset], chance[node])
    return size, reach
