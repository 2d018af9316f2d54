"""The outer loop: UCT on a one-player game whose plays are the follower's pure strategies."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Response = tuple[int, ...]  # a reduced pure strategy: the numbers of its moves, ascending
Choose = Callable[[Sequence[int]], int]
Play = Callable[[Choose], Response]  # asks for one move at each information set that it reaches


@dataclass(slots=True)
class _Node:
    visits: int = 0
    reward: float = 0.0  # summed over visits
    unfinished: int = -1  # moves with a play that is still to be made; -1 until they are known
    children: dict[int, "_Node"] = field(default_factory=dict)


class Sampler:
    """Adds one node for each play-out, and leaves a branch once all its plays have been made."""

    def __init__(self, play: Play, exploration: float, rng: random.Random) -> None:
        self.play, self.exploration, self.rng = play, exploration, rng
        self.root = _Node()

    @property
    def exhausted(self) -> bool:
        """Whether every strategy has been played."""
        return self.root.unfinished == 0

    def play_out(self, reward_of: Callable[[Response], float], guide: Response = ()) -> None:
        """Sample a strategy, or follow `guide`, and back up its reward, which is from 0 to 1."""
        path, guided, inside = [self.root], set(guide), True

        def choose(moves: Sequence[int]) -> int:
            nonlocal inside
            if len(moves) == 1:
                return moves[0]
            node = path[-1]
            inside = inside and (node.visits > 0 or node is self.root)
            if guided:
                move = next(move for move in moves if move in guided)
            else:
                move = self._select(node, moves) if inside else self.rng.choice(moves)
            if inside:
                node.unfinished = node.unfinished if node.children else len(moves)
                path.append(node.children.get(move) or node.children.setdefault(move, _Node()))
            return move

        reward = reward_of(self.play(choose))
        finished = inside and path[-1].unfinished != 0
        path[-1].unfinished = 1 if finished else path[-1].unfinished
        for node in reversed(path):
            node.visits, node.reward = node.visits + 1, node.reward + reward
            if finished:
                node.unfinished -= 1
                finished = node.unfinished == 0

    def _select(self, node: _Node, moves: Sequence[int]) -> int:
        if len(node.children) < len(moves):
            return self.rng.choice([move for move in moves if move not in node.children])
        bonus = self.exploration * math.sqrt(math.log(node.visits))
        return max(
            (child.reward / child.visits + bonus / math.sqrt(child.visits), move)
            for move, child in node.children.items()
            if child.unfinished
        )[1]
