"""What a patrol covers and what it leaves open, worked out with the engine's own kernels."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from stackelberg.games.graph import GraphGame
from stackelberg.games.jit import Floats, kernel
from stackelberg.games.patrol import Attack, branches
from stackelberg.games.rules import ATTACKER, DEFENDER
from stackelberg.solvers.best_response import TIE
from stackelberg.solvers.clock import Clock
from stackelberg.solvers.walks.attacker import AttackerOracle
from stackelberg.solvers.walks.choices import BEST_EDGE, ENDS, ENTERED, NEXT, ROUND, SOURCE
from stackelberg.solvers.walks.forward_search import Teams
from stackelberg.solvers.walks.unstoppable import unstoppable_attacks

Moments = dict[Hashable, list[int]]  # by target: rounds in which attacks begin


def coverage(game: GraphGame, teams: Teams) -> Floats:
    """[places] the share of rounds with a unit there, while nothing is observed."""
    return _presence(teams, len(game.places), game.rounds) / game.rounds


@kernel
def _presence(teams: Teams, places: int, rounds: int) -> Floats:
    steps, count = teams.steps, len(teams.copies)
    mass, frontier = np.zeros(len(steps.position)), np.arange(len(steps.position))
    mass[:count] = 1.0
    total, first, last = np.zeros(places), 0, count
    for _ in range(rounds):
        top = last
        for node in frontier[first:last]:
            low, high = branches(steps, node, 0)
            for branch in range(low, high):
                to, flow = steps.to[branch], mass[node] * steps.chance[branch]
                if flow > 0 and mass[to] == 0:
                    frontier[top], top = to, top + 1
                mass[to] += flow
        first, last = last, top
        present, counted = np.zeros((count, places)), np.full(places, -1)
        for node in frontier[first:last]:
            for place in steps.position[node]:
                if counted[place] != node:  # two units at one place count once
                    counted[place] = node
                    present[teams.team[node], place] += mass[node]
        for place in range(places):
            empty = 1.0
            for team in range(count):
                for _ in range(teams.copies[team]):
                    empty *= 1.0 - present[team, place]
            total[place] += 1.0 - empty
    return total


def first_round(game: GraphGame, attack: Attack) -> int:
    """The round in which an attack on a target begins."""
    duration = next(target.duration for target in game.targets if target.node == attack.target)
    return len(attack.route) - duration


def unstoppable_moments(game: GraphGame) -> Moments:
    """When attacks that no patrol can stop begin, in the order of the game's targets."""
    moments = defaultdict(list)
    for attack in unstoppable_attacks(game):
        moments[attack.target].append(first_round(game, attack))
    return {t.node: sorted(moments[t.node]) for t in game.targets if t.node in moments}


class Prospects(AttackerOracle):
    """Questions put to the search of an attacker who never makes the `barred` attacks."""

    def __init__(self, game: GraphGame, clock: Clock, barred: Moments | None = None) -> None:
        super().__init__(game, clock)
        self.game = game
        self.strikes = np.flatnonzero(game.rules.strike)  # each target's last stage, in order
        for target, state in zip(game.targets, self.strikes, strict=True):
            for first in (barred or {}).get(target.node, ()):
                self.ceiling[first + target.duration - 1, state] = np.nan

    def interception(self, teams: Teams, width: int = 0) -> Floats:
        """[targets, rounds] the chance of catching the best attack that begins in each round.

        Column 0 is round 1, and NaN marks attacks that cannot be made. With a `width`, the attack
        is the best that a beam search finds.
        """
        # Paying the defender 1 for the attacker's success makes its gain the chance of that.
        rules = self.game.rules
        capture, success = rules.capture.copy(), rules.success.copy()
        capture[:, DEFENDER], success[:, DEFENDER] = 0.0, rules.strike
        self.rules = rules._replace(capture=capture, success=success)
        try:
            found = self.unfold(teams, -np.inf, width)
        finally:
            self.rules = rules

        final = np.flatnonzero(rules.strike[found.edges[:, ENTERED]])
        source, (escapes, gains) = found.edges[final, SOURCE], found.gains[final].T
        target = np.searchsorted(self.strikes, found.edges[final, ENTERED])
        durations = np.array([each.duration for each in self.game.targets])
        cell = target, found.edges[final, ROUND] - durations[target]
        earned = found.earned[source] + gains
        best, chance = np.full((2, len(durations), rules.rounds), np.nan)
        np.fmax.at(best, cell, earned)
        tied = earned >= best[cell] - self.rounding
        np.fmin.at(chance, (cell[0][tied], cell[1][tied]), 1.0 - escapes[tied])
        return np.asarray(chance.clip(0.0, 1.0))

    def value(self, teams: Teams, width: int = 0) -> float:
        """The defender's value. With a `width`, against the best walk that a beam search finds."""
        if not width:
            return self.respond(teams, TIE * float(self.game.spread[ATTACKER]))[1].other
        found = self.unfold(teams, -np.inf, width)
        final = np.flatnonzero(found.edges[:, NEXT] == ENDS)
        earned = found.earned[found.edges[final, SOURCE]] + found.gains[final, ATTACKER]
        edge, value = final[earned.argmax()], 0.0
        while edge >= 0:
            value += float(found.gains[edge, DEFENDER])
            edge = found.labels[found.edges[edge, SOURCE], BEST_EDGE]
        return value
