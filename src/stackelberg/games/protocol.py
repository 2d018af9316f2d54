"""The small protocol through which any two-player game can be played.

Graph games, tree games, OpenSpiel's games and users' own classes all meet it.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

CHANCE = -1
TERMINAL = -2


class State(Protocol):
    """A history of play. States never change: `child` returns a new one."""

    def player(self) -> int:
        """Who moves: 0, 1, `CHANCE` or `TERMINAL`."""

    def actions(self) -> Sequence[object]:
        """A label for each move, in the same order throughout an information state."""

    def child(self, action: int) -> "State":
        """The state after the move at position `action` of `actions()`."""

    def chances(self) -> Sequence[float]:
        """At a chance state, the probability of each move."""

    def information(self) -> str:
        """At a player's state, all that this player has done and seen."""

    def returns(self) -> Sequence[float]:
        """At a terminal state, the payoffs of players 0 and 1."""


@runtime_checkable
class Game(Protocol):
    """A finite game of two players with perfect recall."""

    def initial_state(self) -> State:
        """The state before any move."""


@runtime_checkable
class Strategy(Protocol):
    """How one player behaves."""

    def probabilities(self, state: State) -> Sequence[float]:
        """The probability of each of `state.actions()`, at a state where this player moves."""


def name_of(game: Game) -> str:
    """What to call a game in tables and messages."""
    return str(getattr(game, "name", "") or type(game).__name__)
