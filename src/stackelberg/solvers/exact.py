"""The exact solver, which picks its method from the kind of game."""

from dataclasses import dataclass

from stackelberg.games.graph import GraphGame
from stackelberg.games.protocol import Game
from stackelberg.games.unfold import to_tree
from stackelberg.solvers.crew import Workers, cores
from stackelberg.solvers.evaluator import searches_graph
from stackelberg.solvers.run import Run


@dataclass(frozen=True)
class Exact:
    """Strong Stackelberg equilibrium, with a proved bound at any time."""

    workers: Workers = None

    def solve(self, game: Game, run: Run) -> None:
        """Offer strategies and prove bounds until they meet."""
        if isinstance(game, GraphGame) and searches_graph(game, run.leader):
            from stackelberg.solvers.walks.branching import solve_graph

            solve_graph(game, run, self.workers or cores())
        else:
            from stackelberg.solvers.trees.exact import solve_tree

            solve_tree(to_tree(game, run.check), run)
