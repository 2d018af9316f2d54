"""`exact` on a game whose tree is at hand. The method follows from the game's structure."""

import numpy as np

from stackelberg.games.jit import Floats
from stackelberg.games.tree import TreeGame
from stackelberg.solvers.best_response import TIE, best_values
from stackelberg.solvers.run import Run
from stackelberg.solvers.trees.branching import Search
from stackelberg.solvers.trees.fictitious import TreePlay
from stackelberg.solvers.trees.form import SequenceForm, gains_of
from stackelberg.solvers.trees.inducing import minimax

SLOW_PROGRAM = 20_000  # outcomes from which a rough answer is worth having before the LP's
ROUGH_ITERATIONS = 200


def solve_tree(tree: TreeGame, run: Run) -> None:
    """Offer strategies and bounds until they meet. `tree` is `run.game` or its compiled form."""
    form = SequenceForm(tree, run)
    form.start()
    if not run.proved and (margin := _tie_margin(form)) is not None:
        _solve_constant_sum(form, margin)
    if not run.proved:
        Search(form).solve()


def _tie_margin(form: SequenceForm) -> float | None:
    """If the leader gains just what the follower loses, the most that ties can add to minimax."""
    payoffs = form.outcomes.payoffs / form.outcomes.chance
    leading, following = payoffs[form.leader.player], payoffs[form.follower.player]
    if not np.ptp(following):
        return None
    rate = np.ptp(leading) / np.ptp(following)
    error = np.ptp(leading + rate * following)
    return float(rate * TIE + error) if error <= TIE else None


def _solve_constant_sum(form: SequenceForm, margin: float) -> None:
    """The minimax plan is the answer, and the follower's side of its program the proof."""
    leader, follower = form.leader, form.follower

    def report(plan: Floats, reply: Floats) -> None:
        form.offer(plan)
        gains = gains_of(follower.ledger, follower.realise(reply))[0]
        form.prove(best_values(leader.decisions, gains)[0][0] + margin)

    if len(form.outcomes.chance) > SLOW_PROGRAM:
        play = TreePlay(form)
        play.play(ROUGH_ITERATIONS)
        report(play.average(0), play.average(1))
    if found := minimax(form):
        report(found.columns[: leader.sequences], -found.duals[: follower.sequences])
