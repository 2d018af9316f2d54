"""Gambit's `.efg` format: a game tree, one node a line, depth first."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stackelberg.adapters.files import read_text
from stackelberg.adapters.gambit.tokens import Tokens, header_text, labels_text, number_text
from stackelberg.games.errors import TooLargeError
from stackelberg.games.pieces import Payoffs
from stackelberg.games.policy import ROUNDING
from stackelberg.games.protocol import CHANCE, TERMINAL, Game
from stackelberg.games.tree import TreeGame
from stackelberg.games.unfold import MAX_NODES, TreeParts, to_tree

DENOMINATOR = 2_000_000_000  # OpenSpiel reads both parts of a fraction into 32 bits


def read_efg(path: Path) -> TreeGame:
    """The game in an `.efg` file."""
    tokens = Tokens(read_text(path))
    title = tokens.header("EFG", "2")
    tokens.optional_label()
    return _Reader(tokens).tree(title.strip() or path.stem)


class _Infoset(NamedTuple):
    """The first definition of an information set."""

    position: int  # in the file
    number: int  # in the tree
    labels: list[str]
    odds: list[float]


class _Reader:
    """Reads the nodes with a stack of its own, so that a tree may be of any depth."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.infosets: dict[tuple[int, int], _Infoset] = {}  # by player and number in the file
        self.outcomes: dict[int, tuple[int, Payoffs]] = {0: (0, (0.0, 0.0))}  # position, payoffs
        self.keys: tuple[list[str], ...] = ([], [], [])
        self.labels: tuple[list[list[str]], ...] = ([], [], [])

    def tree(self, name: str) -> TreeGame:
        tokens, parts = self.tokens, TreeParts()
        stack = [(0, (0.0, 0.0))]  # a node, and the sum of the outcomes above it
        while stack:
            node, above = stack.pop()
            kind = tokens.word("a node (c, p or t)", "c", "p", "t")
            tokens.label()
            if kind == "t":
                parts.end(node, self._add_outcome(above))
                continue
            player = CHANCE if kind == "c" else int(tokens.word("player 1 or 2", "1", "2")) - 1
            infoset, paid = self._infoset(player), self._add_outcome(above)
            first = parts.branch(node, player, infoset.number, infoset.odds)
            if len(parts.chance) > MAX_NODES:
                raise TooLargeError(
                    f"The tree is past the limit of {MAX_NODES:,} nodes. Write the game as a class "
                    "and use the solver o2uct, which never builds the tree."
                )
            stack += [(child, paid) for child in reversed(range(first, len(parts.chance)))]
        if tokens.next:
            raise tokens.error(
                "The tree is complete, yet the file goes on. Give each node one child for each "
                "action, and delete what is left."
            )
        return TreeGame(parts.nodes(), self.keys[:2], self.labels, name)

    def _infoset(self, player: int) -> _Infoset:
        tokens, position = self.tokens, self.tokens.position
        number = tokens.whole("the number of an information set")
        name, known = tokens.optional_label(), self.infosets.get((player, number))
        if tokens.next != "{":
            if known is None:
                raise tokens.error(
                    f"Information set {number} is new here. List its actions in braces.", position
                )
            return known
        labels, odds = self._actions(player)
        if known is None:
            known = _Infoset(position, len(self.keys[player]), labels, odds)
            self.infosets[player, number] = known
            self.keys[player].append(f"{player + 1}:{number} {name}".rstrip())
            self.labels[player].append(labels)
        elif labels != known.labels or (odds != known.odds and _differ(odds, known.odds)):
            raise tokens.error(
                f"Information set {number} has other actions or chances on line "
                f"{tokens.line(known.position)}. Make them agree, or use another number.",
                position,
            )
        return known

    def _actions(self, player: int) -> tuple[list[str], list[float]]:
        tokens, position = self.tokens, self.tokens.position
        labels, odds = list[str](), list[float]()
        for _ in tokens.braces():
            labels.append(tokens.label() or str(len(labels) + 1))
            odds.append(tokens.number() if player == CHANCE else 1.0)
        if not labels:
            raise tokens.error("The node has no actions. List some, or make it a leaf.", position)
        if player != CHANCE:
            return labels, odds
        total = sum(odds)
        if min(odds) < 0:
            raise tokens.error(f"A chance is {min(odds):g}. Give numbers from 0 to 1.", position)
        if abs(total - 1) > ROUNDING * len(odds):  # each may be cut to six decimals
            raise tokens.error(
                f"The chances sum to {total:.9g}. Make them sum to 1; fractions such as 1/3 are "
                "exact.",
                position,
            )
        return labels, [each / total for each in odds]

    def _add_outcome(self, above: Payoffs) -> Payoffs:
        tokens, position = self.tokens, self.tokens.position
        number = tokens.whole("the number of an outcome, or 0,")
        tokens.optional_label()
        if tokens.next == "{":
            payoffs = tokens.payoffs()
            earlier, known = self.outcomes.setdefault(number, (position, payoffs))
            if payoffs != known:
                other = f"other payoffs on line {tokens.line(earlier)}" if number else "no payoffs"
                raise tokens.error(f"Outcome {number} has {other}. Use another number.", position)
        elif number not in self.outcomes:
            raise tokens.error(f"Outcome {number} is new here. Give its payoffs.", position)
        _, (first, second) = self.outcomes[number]
        return above[0] + first, above[1] + second


def _differ(odds: Sequence[float], others: Sequence[float]) -> bool:
    return any(abs(one - other) > ROUNDING for one, other in zip(odds, others, strict=True))


def efg_text(game: Game) -> str:
    """Any game that fits the node limit, in the form that both Gambit and OpenSpiel read."""
    tree = to_tree(game)
    player, infoset, first_child, children, chance, payoffs = (x.tolist() for x in tree.nodes)
    quoted, fractions, decimal = cache(labels_text), cache(_fractions), cache(number_text)
    sets: tuple[dict[int, int], ...] = ({}, {}, {})  # numbered as they appear, without gaps
    outcomes: dict[str, int] = {}
    lines, stack = [header_text("EFG", "2", tree.name), '""', ""], [0]
    while stack:
        node = stack.pop()
        mover, below = player[node], range(first_child[node], first_child[node] + children[node])
        if mover == TERMINAL:
            pair = " ".join(map(decimal, payoffs[node]))
            lines.append(f't "" {outcomes.setdefault(pair, len(outcomes) + 1)} "" {{ {pair} }}')
            continue
        actions = quoted(tuple(tree.labels[mover][infoset[node]]))
        if mover == CHANCE:
            odds = fractions(tuple(chance[below.start : below.stop]))
            actions = [f"{label} {each}" for label, each in zip(actions, odds, strict=True)]
        start, key = ('c ""', node) if mover == CHANCE else (f'p "" {mover + 1}', infoset[node])
        number = sets[mover].setdefault(key, len(sets[mover]) + 1)
        lines.append(f'{start} {number} "" {{ {" ".join(actions)} }} 0')
        stack += reversed(below)
    return "\n".join(lines) + "\n"


def _fractions(odds: Sequence[float]) -> list[Fraction]:
    """Fractions near the probabilities that sum to exactly 1, and keep the possible possible."""
    simplest = [Fraction(each).limit_denominator(DENOMINATOR) for each in odds]
    if sum(simplest) == 1 and list(map(bool, simplest)) == list(map(bool, odds)):
        return simplest
    shares = [max(round(each * DENOMINATOR), int(each > 0)) for each in odds]
    shares[shares.index(max(shares))] += DENOMINATOR - sum(shares)
    return [Fraction(share, DENOMINATOR) for share in shares]
