"""What the two loops need from a game. All payoffs are in units of the player's spread."""

from collections.abc import Sequence
from typing import Protocol

from stackelberg.games.jit import Floats
from stackelberg.solvers.o2uct.passes import LeaderTree
from stackelberg.solvers.o2uct.sampler import Choose, Response

MARGIN = 1e-6  # a bound this near the best value leaves nothing to find


class Follower(Protocol):
    """The follower's side of a game, which is all that the outer loop sees."""

    highest: float  # the leader's highest payoff
    complete: bool  # whether this stage's responses and bounds are those of the whole game

    @property
    def value(self) -> float:
        """The leader's value for the best strategy so far."""

    def play(self, choose: Choose) -> Response:
        """Build a pure strategy of the follower."""

    def rivals(self, most: int) -> list[Response]:
        """Responses that do best, or nearly, against the best strategy so far."""

    def bound(self, response: Response, floor: float) -> float:
        """A quick bound on the leader's value if this response earns the follower `floor`."""


class Arena(Follower, Protocol):
    """A game as far as the leader's tree reaches. A plan is a realisation plan of `choices`."""

    @property
    def choices(self) -> LeaderTree:
        """The leader's tree, which `grow` and `widen` may replace."""

    def widen(self, effort: int) -> bool:
        """Prepare for a stage. Returns whether earlier responses have lost their meaning."""

    def tabulate(self, responses: Sequence[Response]) -> Floats:
        """[2, sequences, responses] the leader's and the follower's payoffs at each sequence."""

    def consult(self, plan: Floats, securing: bool) -> list[Response]:
        """The follower's best response, then other good ones. Remembers the best plan.

        While `securing`, attacks that nothing can stop are set aside.
        """

    def hand_over(self) -> None:
        """Give the run the best plan so far."""

    def grow(self, responses: Sequence[Response], weights: Floats) -> tuple[float, bool]:
        """Bound what a plan earns, with both players' payoffs weighted by [2, responses].

        The tree may gain the lines that earn most; the flag says whether it changed.
        """
