"""Maps drawn in characters, and the `.grid` file of a patrol grid."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import networkx as nx
import tomli_w

from stackelberg.adapters.documents import fingerprint
from stackelberg.adapters.files import MB, read_text
from stackelberg.adapters.schema import Strict, convert, parse_toml
from stackelberg.games.checks import MAX_PLACES, whole_number
from stackelberg.games.errors import FileError, GameError, UnsupportedError
from stackelberg.games.generators import Cell, cell_name
from stackelberg.games.graph import GraphGame
from stackelberg.games.grids import (
    ROUNDS,
    SIGHTING_EVERY,
    SUCCESS_PROBABILITY,
    grid_graph,
    patrol_grid,
)

MAX_MAP_BYTES = 4 * MB


class GridMap(NamedTuple):
    """The free cells of a map, and those that carry each mark, in reading order."""

    graph: nx.Graph
    marked: dict[str, list[str]]


class GridSettings(Strict):
    """What lines of `key = value` beside a map may set."""

    format: int = 1
    rounds: int = ROUNDS
    sighting_every: int | list[int] | str = SIGHTING_EVERY
    success_probability: float = SUCCESS_PROBABILITY


def parse_map(
    lines: Iterable[str], *, floor: str = ".", obstacles: str = "#", marks: str = "DAT"
) -> GridMap:
    """A map from its rows. Letters may be in either case, and cells may be spaced out."""
    rows = [_cells(line) for line in lines if line.strip()]
    if not rows:
        raise FileError("There is no map. Draw one, with a line for each row.")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    blocked, open_floor = set(obstacles), set(floor)
    free: list[Cell] = []
    marked: dict[str, list[str]] = {mark: [] for mark in marks}
    for row, cells in enumerate(rows):
        for column, drawn in enumerate(cells):
            if (cell := drawn.upper()) in blocked:
                continue
            if cell in marked:
                marked[cell].append(cell_name(row, column))
            elif cell not in open_floor:
                raise FileError(
                    f"The map has {drawn!r} at {_where(cell_name(row, column))}. "
                    f"Use one of: {' '.join(floor + obstacles + marks)}"
                )
            free.append((row, column))
        if len(cells) != width:
            raise FileError(
                f"The map is ragged at {_where(cell_name(row, min(len(cells), width)))}: that row "
                f"has {len(cells)} cells and others have {width}. Make all rows equally long."
            )
        whole_number(len(free), "The number of free cells", 0, MAX_PLACES)
    return GridMap(grid_graph(free), marked)


def read_grid(path: Path, *, success_probability: float | None = None) -> GraphGame:
    """The patrol grid in a file."""
    given = {} if success_probability is None else {"success_probability": success_probability}
    return _grid_game(read_text(path, MAX_MAP_BYTES), name=path.stem, **given)


def grid_text(game: Any) -> str:
    """A patrol grid as the text of a `.grid` file, with any settings that are not the defaults."""
    refusal = UnsupportedError("A .grid map cannot hold this game. Save it as .toml.")
    if not isinstance(game, GraphGame) or None in (cells := [*map(_cell, game.places)]):
        raise refusal
    drawn = dict.fromkeys(cells, ".") | {_cell(target.node): "T" for target in game.targets}
    drawn |= {_cell(unit.start): "D" for unit in game.units} | {_cell(game.attacker_start): "A"}
    height, width = (max(axis) + 1 for axis in zip(*filter(None, cells), strict=True))
    rows = ["".join(drawn.get((r, c), "#") for c in range(width)) + "\n" for r in range(height)]
    gaps: Any = game.sighting_every or "never"
    settings = GridSettings(
        rounds=game.rounds, sighting_every=gaps, success_probability=game.targets[0].probability
    )
    text = tomli_w.dumps(msgspec.to_builtins(settings)).replace("\n    ", "").replace(",\n]", "]")
    text += "".join(rows)
    targets = sorted(game.targets, key=lambda target: game.places.index(target.node))
    try:
        if fingerprint(_grid_game(text)) == fingerprint(game.replace(targets=targets)):
            return text
    except GameError as error:
        raise refusal from error
    raise refusal


def _grid_game(text: str, **given: Any) -> GraphGame:
    lines = text.splitlines()
    settings = _settings("\n".join(line if "=" in line else "" for line in lines))
    graph, marked = parse_map(line for line in lines if "=" not in line)
    for mark, what in (("T", "target"), ("D", "defender"), ("A", "attacker")):
        if not marked[mark]:
            raise GameError(f"The map has no {what}. Mark a cell with {mark}.")
    attacker, *others = marked["A"]
    if others:
        raise GameError(f"The map has a second attacker at {_where(others[0])}. Keep one A.")
    region = nx.node_connected_component(graph, attacker)
    if region.isdisjoint(marked["T"]):
        raise GameError(
            f"The attacker at {_where(attacker)} is walled in. Open a way from it to a target."
        )
    for defender in marked["D"]:
        if defender not in region:
            raise GameError(
                f"The defender at {_where(defender)} is walled in. Open a way to the attacker."
            )
    return patrol_grid(
        graph, defenders=marked["D"], attacker=attacker, targets=marked["T"], **(settings | given)
    )


def _settings(text: str) -> dict[str, Any]:
    remedy = 'Write a setting like rounds = 8 or sighting_every = "never".'
    settings = msgspec.structs.asdict(convert(parse_toml(text, remedy), GridSettings))
    if (version := settings.pop("format")) != 1:
        raise FileError(f"The map has format {version}, and this version reads 1. Upgrade.")
    return settings


def _cells(line: str) -> str:
    words = line.split()
    return "".join(words) if all(len(word) == 1 for word in words) else line.strip()


def _cell(name: object) -> Cell | None:
    found = re.fullmatch(r"r(\d{1,6})c(\d{1,6})", str(name))
    return (int(found[1]), int(found[2])) if found else None


def _where(name: str) -> str:
    return name.replace("c", ", column ").replace("r", "row ") + " (counted from 0)"
