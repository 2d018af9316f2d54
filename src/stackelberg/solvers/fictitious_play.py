"""Fictitious play: each side best-responds to the other's average so far.

It aims at Nash equilibrium, not commitment, and is sure to converge only in constant-sum games.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import msgspec

from stackelberg.games.graph import GraphGame
from stackelberg.games.protocol import Game
from stackelberg.games.unfold import to_tree
from stackelberg.solvers.evaluator import searches_graph
from stackelberg.solvers.run import Run

if TYPE_CHECKING:
    from stackelberg.solvers.trees.fictitious import TreePlay
    from stackelberg.solvers.walks.fictitious import GraphPlay

DEFAULT_ITERATIONS = 1000
TRACE_GROWTH = 1.5  # from the iterations at one point of the trace to those at the next


@dataclass(frozen=True)
class FictitiousPlay:
    """Commit to the leader's average. The trace holds the NashConv of both averages."""

    #: With None, play until the time limit or, without one, for `DEFAULT_ITERATIONS`.
    iterations: Annotated[int, msgspec.Meta(ge=1)] | None = None

    concept = "nash"

    def solve(self, game: Game, run: Run) -> None:
        """Keep the averages after ever longer stretches of play."""
        total = self.iterations or (DEFAULT_ITERATIONS if math.isinf(run.limit) else math.inf)
        play, done, stretch = _players(game, run), 0, 1
        while stretch > 0:
            began = run.seconds
            play.play(stretch)
            done += stretch
            pace, nash_conv = (run.seconds - began) / stretch, play.nash_conv()
            average = play.follower_average()
            run.keep(play.commitment(), nash_conv)
            run.details |= {"iterations": done, "nash_conv": nash_conv, "follower_average": average}
            stretch = int(min(math.ceil(done * (TRACE_GROWTH - 1)), total - done))
            if stretch * pace > run.remaining / 2:  # an unfinished stretch would be lost
                stretch = max(1, int(run.remaining / 2 / pace))


def _players(game: Game, run: Run) -> "GraphPlay | TreePlay":
    if isinstance(game, GraphGame) and searches_graph(game, run.leader):
        from stackelberg.solvers.walks.fictitious import GraphPlay

        return GraphPlay(game, run)
    from stackelberg.solvers.trees.fictitious import TreePlay
    from stackelberg.solvers.trees.form import SequenceForm

    return TreePlay(SequenceForm(to_tree(game, run.check), run))
