"""The evaluator: the follower's exact best response to a strategy, and what both then get."""

from dataclasses import dataclass

import numpy as np

from stackelberg.games.errors import GameError
from stackelberg.games.graph import GraphGame
from stackelberg.games.patrol import Attack, Patrol
from stackelberg.games.patrol_fit import as_patrol, fitted
from stackelberg.games.policy import Policy, Uniform
from stackelberg.games.protocol import Game, Strategy
from stackelberg.games.rules import ATTACKER, DEFENDER
from stackelberg.games.tree import TreeGame
from stackelberg.games.unfold import compiled, facing
from stackelberg.solvers.best_response import TIE, gains_against, pure_plan, respond
from stackelberg.solvers.clock import Clock
from stackelberg.solvers.walks.attacker import AttackerOracle, random_walkers, single_team


@dataclass(frozen=True)
class Evaluation:
    """What a strategy is worth as a commitment. The follower breaks ties for the leader."""

    leader_value: float
    follower_value: float
    worst_tie_value: float  # the leader's value if the follower breaks ties against it
    strategy: Strategy
    response: Attack | Policy
    leader_spread: float  # the leader's highest payoff less its lowest


def searches_graph(game: Game, leader: int) -> bool:
    """Whether the follower is an attacker that observes nothing, so that no tree is needed."""
    return isinstance(game, GraphGame) and leader == DEFENDER and not game.has_chance


def evaluate(
    game: Game, strategy: Strategy, leader: int, clock: Clock | None = None, tie: float = TIE
) -> Evaluation:
    """Score the leader's strategy. Payoffs within `tie` of the follower's spread are ties."""
    clock = clock or Clock()
    owner = DEFENDER if isinstance(strategy, Patrol) else getattr(strategy, "player", leader)
    if owner != leader:
        raise GameError(f"The strategy is player {owner}'s. Give leader={owner}.")
    if isinstance(game, GraphGame) and leader == DEFENDER:
        if isinstance(strategy, Patrol):
            strategy = fitted(game, strategy)
        elif not isinstance(strategy, Uniform):
            strategy = as_patrol(game, strategy, clock.check)
        if searches_graph(game, leader):
            return _on_graph(game, strategy, clock, tie)
    return _on_tree(game, strategy, leader, clock, tie)


def _on_graph(game: GraphGame, strategy: Strategy, clock: Clock, tie: float) -> Evaluation:
    teams = single_team(strategy.steps) if isinstance(strategy, Patrol) else random_walkers(game)
    tolerance = tie * float(game.spread[ATTACKER])
    walk, reply, worst = AttackerOracle(game, clock).respond(teams, tolerance)
    attack = Attack.from_walk(game, walk)
    return Evaluation(reply.other, reply.own, worst, strategy, attack, float(game.spread[DEFENDER]))


def _on_tree(game: Game, strategy: Strategy, leader: int, clock: Clock, tie: float) -> Evaluation:
    if isinstance(strategy, Policy) and (tree := compiled(game)) is not None:
        plan = tree.plan(strategy)
    else:
        tree, plan = facing(game, leader, strategy, clock.check), np.ones(1)
    spread = game.spread if isinstance(game, TreeGame | GraphGame) else tree.spread
    follower = 1 - leader
    decisions = tree.decisions[follower]
    outcomes, shift = tree.centred
    gains = gains_against(outcomes, plan, follower, tree.sequences(follower))
    reply, worst = respond(decisions, gains[follower], gains[leader], tie * spread[follower])
    response = tree.policy(follower, pure_plan(decisions, reply.choice))
    value, own, worst = (
        shift[[leader, follower, leader]] + [reply.other, reply.own, worst]
    ).tolist()
    return Evaluation(value, own, worst, strategy, response, float(spread[leader]))
