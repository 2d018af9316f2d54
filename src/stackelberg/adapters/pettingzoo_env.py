"""Graph games as PettingZoo parallel environments."""

import importlib.util
from typing import Any

from stackelberg.games.errors import UnsupportedError
from stackelberg.games.graph import GraphGame


def to_pettingzoo(game: GraphGame, render_mode: str | None = None) -> Any:
    """A parallel environment with an agent for each unit and one for the attacker."""
    if importlib.util.find_spec("pettingzoo") is None:
        raise UnsupportedError(
            'PettingZoo is not installed. Run pip install ".[pettingzoo]" in the project\'s folder.'
        )
    if not isinstance(game, GraphGame):
        raise UnsupportedError(
            f"A {type(game).__name__} is not a graph game. Give one from `load` or `generate`."
        )
    from stackelberg.adapters.pettingzoo_parallel import GraphEnv

    return GraphEnv(game, render_mode)
