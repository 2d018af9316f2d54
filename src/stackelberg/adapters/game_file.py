"""Our own description of a graph game: a TOML file, and the same tables inside a saved result."""

import tomllib
from collections.abc import Hashable
from numbers import Integral
from pathlib import Path
from typing import Any

import msgspec
import networkx as nx
import tomli_w

from stackelberg.adapters.files import read_text
from stackelberg.adapters.schema import Strict, convert
from stackelberg.games.errors import FileError, UnsupportedError
from stackelberg.games.graph import GraphGame
from stackelberg.games.pieces import Target, Unit

FORMAT = 1

Name = str | int | tuple[Any, ...]
Pair = tuple[float, float]


class Link(Strict, array_like=True):
    tail: Name
    head: Name
    rounds: int = 1


class GraphTable(Strict):
    nodes: list[Name] | None = None
    links: list[Link] = []
    one_way: list[Link] = []
    coordinates: list[tuple[Name, float, float]] = []


class UnitTable(Strict):
    start: Name | None = None
    zone: list[Name] | None = None
    returns: bool = False


class TargetTable(Strict):
    node: Name
    success: Pair
    duration: int = 1
    probability: float = 1.0


class AttackerTable(Strict):
    start: Name | None = None
    entrances: list[Name] = []


class CaptureTable(Strict):
    payoffs: Pair = (1.0, -1.0)
    at: list[tuple[Name, float, float]] = []


class RulesTable(Strict):
    defender_waits: bool = True
    attacker_waits: bool = True
    defender_actions: int = 0
    passes_targets: bool = False
    attacker_ignores_one_way: bool = False
    swap_captures: bool = False
    tracks: list[Name] = []
    cover_tracks: bool = False
    sighting_every: int | list[int] | str | None = None
    stumbles: bool = True


class GameFile(Strict, kw_only=True):
    format: int
    name: str = ""
    rounds: int
    graph: GraphTable
    attacker: AttackerTable = msgspec.field(default_factory=AttackerTable)
    capture: CaptureTable = msgspec.field(default_factory=CaptureTable)
    rules: RulesTable = msgspec.field(default_factory=RulesTable)
    units: list[UnitTable]
    targets: list[TargetTable]


def read_toml(path: Path) -> GraphGame:
    """The game in a TOML file."""
    try:
        data = tomllib.loads(read_text(path))
    except ValueError as error:
        raise FileError(f"This is not complete TOML: {error}. Repair it there.") from error
    return from_tables({"name": path.stem} | data)


def toml_text(game: GraphGame) -> str:
    """A game as the text of a TOML file."""
    return tomli_w.dumps(to_tables(game))


def from_tables(data: dict[str, Any]) -> GraphGame:
    """The game that parsed TOML or JSON describes."""
    if data.get("format", FORMAT) != FORMAT:
        raise FileError(
            f"The game has format {data['format']!r}, and this version reads format {FORMAT}. "
            "Upgrade stackelberg, or correct the number."
        )
    file = convert(data, GameFile)
    capture_at = {as_node(name): (reward, loss) for name, reward, loss in file.capture.at}
    if len(capture_at) < len(file.capture.at):
        raise FileError("capture.at lists a node twice. Keep one.")
    rules = msgspec.structs.asdict(file.rules) | {"tracks": as_node(file.rules.tracks)}
    return GraphGame(
        _graph(file.graph),
        name=file.name,
        rounds=file.rounds,
        units=[Unit(as_node(u.start), as_node(u.zone), u.returns) for u in file.units],
        targets=[
            Target(as_node(t.node), t.success, t.duration, t.probability) for t in file.targets
        ],
        attacker_start=as_node(file.attacker.start),
        entrances=as_node(file.attacker.entrances),
        capture=file.capture.payoffs,
        capture_at=capture_at,
        **rules,
    )


def _graph(table: GraphTable) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(as_node(table.nodes or []))
    for links, both_ways in ((table.links, True), (table.one_way, False)):
        for link in links:
            ends = as_node([link.tail, link.head])
            for end in ends:
                if table.nodes is not None and end not in graph:
                    raise FileError(f"The link {list(ends)} names {end!r}. Add it to graph.nodes.")
            graph.add_edges_from([ends, ends[::-1]][: 1 + both_ways], rounds=link.rounds)
    for name, x, y in table.coordinates:
        if as_node(name) not in graph:
            raise FileError(f"graph.coordinates names {name!r}. Link it, or add it to graph.nodes.")
        graph.add_node(as_node(name), x=x, y=y)
    return graph


def to_tables(game: GraphGame) -> dict[str, Any]:
    """A game as plain data, from which `from_tables` makes the same game."""
    names = {node: as_name(node) for node in game.graph}
    if len(set(names.values())) < len(names):
        raise UnsupportedError("Two nodes have the same name as text. Rename one to save the game.")
    rules = {key: getattr(game, key) for key in RulesTable.__struct_fields__}
    rules["tracks"] = [names[node] for node in game.tracks]
    file = GameFile(
        format=FORMAT,
        name=game.name,
        rounds=game.rounds,
        graph=_graph_table(game.graph, names),
        attacker=AttackerTable(
            start=names.get(game.attacker_start), entrances=[names[n] for n in game.entrances]
        ),
        capture=CaptureTable(
            payoffs=game.capture, at=[(names[n], *pair) for n, pair in game.capture_at.items()]
        ),
        rules=RulesTable(**rules),
        units=[
            UnitTable(
                start=names.get(unit.start),
                zone=None if unit.zone is None else [names[node] for node in unit.zone],
                returns=unit.returns,
            )
            for unit in game.units
        ],
        targets=[
            TargetTable(
                node=names[t.node],
                success=t.success,
                duration=t.duration,
                probability=t.probability,
            )
            for t in game.targets
        ],
    )
    return dict(msgspec.to_builtins(file))


def _graph_table(graph: nx.DiGraph, names: dict[Hashable, Name]) -> GraphTable:
    rounds = {(a, b): int(steps) for a, b, steps in graph.edges(data="rounds", default=1)}
    order = {node: number for number, node in enumerate(graph)}
    table = GraphTable(nodes=list(names.values()))
    for tail, head in sorted(rounds, key=lambda arc: (order[arc[0]], order[arc[1]])):
        link = Link(tail=names[tail], head=names[head], rounds=rounds[tail, head])
        if rounds.get((head, tail)) != link.rounds:
            table.one_way.append(link)
        elif order[tail] <= order[head]:
            table.links.append(link)
    table.coordinates = [
        (names[node], float(data["x"]), float(data["y"]))
        for node, data in graph.nodes(data=True)
        if "x" in data and "y" in data
    ]
    return table


def as_name(node: Hashable) -> Name:
    """A node as files hold it: text, a whole number or a list of those. Others become text."""
    if isinstance(node, tuple):
        return tuple(as_name(part) for part in node)
    return int(node) if isinstance(node, Integral) else str(node)


def as_node(name: Any) -> Any:
    """The node, or the tuple of nodes, that a name or a list in a file stands for."""
    if isinstance(name, list | tuple):
        return tuple(as_node(part) for part in name)
    if name is not None and not isinstance(name, str | int):
        raise FileError(f"{name!r} cannot name a node. Give text or a whole number.")
    return name
