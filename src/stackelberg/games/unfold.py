"""Compile any game that fits to the flat tree form, by walking its states."""

import random
import statistics
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from stackelberg.games.errors import GameError, TooLargeError
from stackelberg.games.policy import ROUNDING, distribution
from stackelberg.games.protocol import CHANCE, TERMINAL, Game, State, Strategy, name_of
from stackelberg.games.tree import Nodes, TreeGame

MAX_NODES = 2_000_000
PROBE_AFTER = 20_000  # nodes; a smaller tree is built sooner than its size is estimated

_trees: WeakKeyDictionary[Any, TreeGame] = WeakKeyDictionary()


def to_tree(game: Game, check: Callable[[], None] = lambda: None) -> TreeGame:
    """The whole tree of a game. `check` is called often, and may raise to give up."""
    if isinstance(game, TreeGame):
        return game
    if not getattr(game, "immutable", False):
        return _Walker(game, check).tree()
    if game not in _trees:
        _trees[game] = _Walker(game, check).tree()
    return _trees[game]


def facing(
    game: Game, player: int, strategy: Strategy, check: Callable[[], None] = lambda: None
) -> TreeGame:
    """The tree that the opponent faces: `player` becomes chance, less the moves it never makes."""
    return _Walker(game, check, player, strategy).tree()


def estimate_nodes(game: Game) -> float:
    """The size of a game's tree, estimated from random plays and infinite if astronomic."""
    return _Walker(game, lambda: None).estimate()


class _Walker:
    """Walks a game depth first, so that few states are alive at once."""

    def __init__(
        self,
        game: Game,
        check: Callable[[], None],
        fixed: int | None = None,
        strategy: Strategy | None = None,
    ) -> None:
        self.game, self.check, self.fixed, self.strategy = game, check, fixed, strategy
        self.numbers: tuple[dict[Any, int], ...] = ({}, {}, {})  # by key; by labels for chance
        self.labels: tuple[list[tuple[str, ...]], ...] = ([], [], [])

    def tree(self) -> TreeGame:
        inner: list[tuple[int, int, int, int, int]] = []
        leaves: list[tuple[float, ...]] = []
        chance, stack, probed = [1.0], [(0, self.game.initial_state())], False
        while stack:
            node, state = stack.pop()
            player = state.player()
            if player == TERMINAL:
                leaves.append((node, *state.returns()))
                continue
            self.check()
            actions, odds = self._branches(state, player)
            if player == self.fixed:
                player = CHANCE
            first = len(chance)
            inner.append((node, player, self._infoset(state, player, actions), first, len(actions)))
            chance += odds
            stack += [(first + i, state.child(actions[i])) for i in reversed(range(len(actions)))]
            if len(chance) > PROBE_AFTER and not probed:
                probed = True
                self._refuse_beyond(self.estimate(), 1.5 * MAX_NODES)
            self._refuse_beyond(len(chance), MAX_NODES)
        keys = [list(self.numbers[0]), list(self.numbers[1])]
        return TreeGame(_nodes(inner, leaves, chance), keys, self.labels, name_of(self.game))

    def estimate(self) -> float:
        """Knuth's estimate from random plays; a median of means, since its tail is heavy."""
        rng, means = random.Random(0), []
        for _ in range(5):
            sizes, steps = list[float](), 0
            while len(sizes) < 100 and steps < 10_000:
                state, width, size = self.game.initial_state(), 1.0, 1.0
                while (player := state.player()) != TERMINAL and size < 1e300 and steps < 50_000:
                    self.check()
                    actions, _ = self._branches(state, player)
                    width *= len(actions)
                    size += width
                    state, steps = state.child(rng.choice(actions)), steps + 1
                sizes.append(size)
            means.append(sum(sizes) / len(sizes))
        return statistics.median(means)

    def _branches(self, state: State, player: int) -> tuple[Sequence[int], list[float]]:
        """The moves to follow from a state, and the probability that chance gives each."""
        if player == CHANCE:
            odds = list(state.chances())
        elif player == self.fixed and self.strategy is not None:
            odds = list(self.strategy.probabilities(state))
        elif player in (0, 1):
            count = len(state.actions())
            if not count:
                raise GameError("A state has no actions. Make its player TERMINAL.")
            return range(count), [1.0] * count
        else:
            raise GameError(f"A state's player is {player!r}. Give 0, 1, CHANCE or TERMINAL.")
        total = sum(odds)
        if not (abs(total - 1) <= ROUNDING and min(odds) >= 0):
            distribution(odds, "at a state")
        if len(odds) != len(state.actions()):
            raise GameError("A state's probabilities and actions differ in number. Match them.")
        actions = [i for i, chance in enumerate(odds) if chance > 0 or self.fixed is None]
        return actions, [odds[i] / total for i in actions]

    def _infoset(self, state: State, player: int, actions: Sequence[int]) -> int:
        numbers, labels = self.numbers[player], self.labels[player]
        if player != CHANCE:
            key: Any = state.information()
        elif self.fixed is None:
            key = tuple(state.actions())
        else:
            key = len(actions)  # nobody reads the labels of chance in such a tree
        number = numbers.setdefault(key, len(numbers))
        if number == len(labels):
            names = state.actions()
            labels.append(tuple(str(names[action]) for action in actions))
        elif len(labels[number]) != len(actions):
            raise GameError(
                f"Player {player} has {len(labels[number])} or {len(actions)} actions at the "
                f"information state {key!r}. Give states that differ in actions different keys."
            )
        return number

    def _refuse_beyond(self, nodes: float, limit: float) -> None:
        if nodes > limit:
            remedy = (
                "Use the solver o2uct, which never builds the tree (or exact, on a graph game "
                "without chance), or a smaller game."
                if self.fixed is None
                else "Use a strategy that mixes fewer moves, or a smaller game."
            )
            raise TooLargeError(
                f"The tree of {name_of(self.game)} is too large: past the limit of "
                f"{MAX_NODES:,} nodes. {remedy}"
            )


def _nodes(
    inner: list[tuple[int, int, int, int, int]],
    leaves: list[tuple[float, ...]],
    chance: list[float],
) -> Nodes:
    if any(len(leaf) != 3 for leaf in leaves):
        raise GameError("A terminal state's returns are not two numbers. Give one a player.")
    columns = np.zeros((4, len(chance)), np.int64)
    columns[0] = TERMINAL
    rows = np.array(inner, np.int64).reshape(-1, 5)
    columns[:, rows[:, 0]] = rows[:, 1:].T
    ends = np.array(leaves, np.float64)
    payoffs = np.zeros((len(chance), 2))
    payoffs[ends[:, 0].astype(np.int64)] = ends[:, 1:]
    player, infoset, first_child, children = columns
    return Nodes(player, infoset, first_child, children, np.array(chance), payoffs)
