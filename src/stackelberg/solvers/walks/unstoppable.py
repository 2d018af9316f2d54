"""Which of the attacker's moves the defender can meet at all, and the attacks that it cannot."""

import numpy as np

from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Flags, kernel
from stackelberg.games.patrol import Attack
from stackelberg.games.rules import Rules, meets
from stackelberg.solvers.walks.arena import Arena, unit_arena
from stackelberg.solvers.walks.attacker import check_size
from stackelberg.solvers.walks.quarry import usable
from stackelberg.solvers.walks.reach import arrivals, attack_walks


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


def unstoppable_attacks(game: GraphGame) -> list[Attack]:
    """For each target and moment at which no patrol can stop an attack, one such attack."""
    walks = attack_walks(game.rules, arrivals(game.rules, exposure(game)))
    return [Attack.from_walk(game, walk) for walk in walks]
