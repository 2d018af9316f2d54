"""Which of the attacker's moves the defender can meet at all, and the attacks that it cannot."""

import numpy as np

from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Flags, Ints, kernel
from stackelberg.games.patrol import Attack
from stackelberg.games.rules import Rules, attacker_may_enter, meets
from stackelberg.solvers.walks.arena import Arena, unit_arena
from stackelberg.solvers.walks.attacker import check_size
from stackelberg.solvers.walks.quarry import usable

UNREACHED = -1


def exposure(game: GraphGame) -> Flags:
    """[rounds + 1, attacker moves] whether some patrol catches the move in that round."""
    check_size(game)
    exposed = np.zeros((game.rounds + 1, len(game.rules.attacker.to)), np.bool_)
    for unit in {game.units.index(unit) for unit in game.units}:
        _expose(game.rules, unit_arena(game.rules, unit), exposed)
    return exposed


@kernel
def _expose(rules: Rules, arena: Arena, exposed: Flags) -> None:
    cell_at = np.full(rules.nowhere + 1, -1)
    for cell in range(len(arena.position)):
        cell_at[arena.position[cell, 0]] = cell
    for state in range(len(rules.place)):
        for move in range(rules.attacker.first[state], rules.attacker.first[state + 1]):
            came_from, went_to = rules.place[state], rules.place[rules.attacker.to[move]]
            for cell in (cell_at[went_to], cell_at[came_from]):
                if cell < 0:
                    continue
                for arc in range(arena.first_in[cell], arena.first_in[cell + 1]):
                    here, there = arena.position[arena.tail[arc], 0], arena.position[cell, 0]
                    if meets(rules, here, there, came_from, went_to):
                        for round_ in range(1, rules.rounds + 1):
                            exposed[round_, move] |= usable(arena, arc, round_)


@kernel
def arrivals(rules: Rules, barred: Flags) -> Ints:
    """[rounds + 1, states] a previous state on a walk that makes no barred move, or `UNREACHED`."""
    previous = np.full((rules.rounds + 1, len(rules.place)), UNREACHED, np.int64)
    previous[0, rules.attacker_start] = rules.attacker_start
    for round_ in range(1, rules.rounds + 1):
        for state in range(len(rules.place)):
            if previous[round_ - 1, state] == UNREACHED or rules.strike[state]:
                continue
            for move in range(rules.attacker.first[state], rules.attacker.first[state + 1]):
                to = rules.attacker.to[move]
                free = attacker_may_enter(rules, to, round_) and not barred[round_, move]
                if free and (previous[round_, to] == UNREACHED or state == rules.nowhere):
                    previous[round_, to] = state
    return previous


def walks_to(previous: Ints, rounds: Ints, states: Ints) -> Ints:
    """[walks, rounds + 1] the walks in a table of `arrivals` that end so."""
    walks = np.full((len(rounds), len(previous)), -1)
    walks[np.arange(len(rounds)), rounds] = states
    for round_ in range(rounds.max(initial=0), 0, -1):
        going = rounds >= round_
        walks[going, round_ - 1] = previous[round_, walks[going, round_]]
    return walks


def attack_walks(rules: Rules, barred: Flags) -> Ints:
    """A walk for each target and moment that can be attacked with no barred move."""
    previous = arrivals(rules, barred)
    return walks_to(previous, *np.nonzero((previous != UNREACHED) & (rules.strike > 0)))


def unstoppable_attacks(game: GraphGame) -> list[Attack]:
    """For each target and moment at which no patrol can stop an attack, one such attack."""
    return [Attack.from_walk(game, walk) for walk in attack_walks(game.rules, exposure(game))]
