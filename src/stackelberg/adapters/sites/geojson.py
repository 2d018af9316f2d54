"""Sites as GeoJSON points and lines."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import msgspec
import networkx as nx

from stackelberg.adapters.files import check_count, naming, read_text
from stackelberg.adapters.schema import convert, parse_json
from stackelberg.adapters.sites.links import FORWARD, MAX_ARCS, MAX_SITE_BYTES, add_link, directions
from stackelberg.adapters.sites.names import Names
from stackelberg.adapters.sites.table import heading, tidy
from stackelberg.games.checks import MAX_PLACES
from stackelberg.games.errors import FileError, suggest
from stackelberg.games.geography import Point, checked_point

END_KEYS = (("startid", "endid"), ("from", "to"), ("source", "target"), ("u", "v"))
NAME_KEYS = ("id", "node", "name", "osmid", "")  # "" is the feature's own id
TYPES = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon")
MAX_FEATURES = 1_000_000
MAX_VERTICES = 2_000_000
DECIMALS = 6  # points that agree this far coincide: 0.1 m in degrees


class Geometry(msgspec.Struct):
    type: str
    coordinates: Any = None
    geometries: list["Geometry"] = []


class Feature(msgspec.Struct):
    geometry: Geometry | None = None
    properties: dict[str, Any] | None = None
    id: str | float | int | None = None


class Collection(msgspec.Struct):
    features: list[Feature]
    crs: Any = None


@dataclass(frozen=True)
class Item:
    """A point or a line, with the properties that are filled in."""

    label: str
    fields: dict[str, Any]
    points: list[Point]

    @property
    def end_keys(self) -> tuple[str, ...]:
        """The properties that name a line's ends, if it has them."""
        return next((keys for keys in END_KEYS if self.fields.keys() >= set(keys)), ())

    @property
    def ends(self) -> list[str]:
        """The names of those ends."""
        return [_name(self.fields[key]) for key in self.end_keys]


def read_geojson(path: Path) -> nx.MultiDiGraph:
    """Points are nodes. A line joins the nodes that it names, or else those that it touches."""
    collection = _collection(parse_json(read_text(path, MAX_SITE_BYTES)))
    check_count(len(collection.features), MAX_FEATURES, "features")
    points, lines = _items(collection.features)
    check_count(len(points), MAX_PLACES, "nodes")
    graph = nx.MultiDiGraph(crs=None if collection.crs is None else str(collection.crs))
    _add_points(graph, points, {end for line in lines for end in line.ends})
    names = Names(graph)
    for line in lines:
        if line.ends:
            with naming(line.label):
                _add_named_line(graph, line, names)
    _add_drawn_lines(graph, [line for line in lines if not line.ends])
    return graph


def _collection(data: Any) -> Collection:
    """A file may also be a single feature, or a bare geometry."""
    if isinstance(data, dict) and "features" not in data:
        if "type" not in data:
            raise FileError("This is not GeoJSON: it has no features. Export the map as GeoJSON.")
        feature = data if data["type"] == "Feature" else {"geometry": data}
        data = {"features": [feature], "crs": data.get("crs")}
    return convert(data, Collection)


def _items(features: list[Feature]) -> tuple[list[Item], list[Item]]:
    points, lines, vertices = list[Item](), list[Item](), 0
    for number, feature in enumerate(features, 1):
        given = {heading(key): value for key, value in (feature.properties or {}).items()}
        fields = {k: v for k, v in (given | {"": feature.id}).items() if v not in (None, "")}
        label, parts = f"Feature {number}", []
        with naming(label):
            for kind, positions in _parts(feature.geometry or Geometry("MultiPoint")):
                vertices += max(2, len(positions))
                check_count(vertices, MAX_VERTICES, "positions")
                if kind == "Point":
                    points.append(Item(label, fields, _points(positions)))
                else:
                    parts.append(_points(positions))
            whole = Item(label, fields, [point for part in parts for point in part])
            if len(parts) > 1 and not whole.ends:  # the length is that of all parts together
                fields = {key: value for key, value in fields.items() if key != "length"}
            if whole.ends and (parts or feature.geometry is None):
                lines.append(whole)
            else:
                lines += [Item(label, fields, part) for part in parts]
        check_count(len(lines), MAX_ARCS // 2, "links")
    return points, lines


def _parts(geometry: Geometry) -> Iterator[tuple[str, list[Any]]]:
    """Each point and line in a geometry, with its positions."""
    if geometry.type == "GeometryCollection":
        for inner in geometry.geometries:
            yield from _parts(inner)
        return
    if geometry.type not in TYPES:
        raise FileError(f"Unknown geometry {geometry.type!r}. {suggest(geometry.type, TYPES)}")
    kind, nested = (
        geometry.type.removeprefix("Multi"),
        convert(geometry.coordinates or [], list[Any]),
    )
    if kind != "Polygon":
        for part in [nested] if kind == geometry.type else nested:
            yield kind, [part] if kind == "Point" else convert(part, list[Any])


def _points(positions: Any) -> list[Point]:
    rows = convert(positions, list[list[Any]])
    if any(len(row) < 2 for row in rows):
        raise FileError("A position has fewer than two coordinates. Give both.")
    return [checked_point(row[0], row[1], "a position") for row in rows]


def _name(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else tidy(str(value))


def _add_points(graph: nx.MultiDiGraph, points: list[Item], ends: set[str]) -> None:
    """Name the points by the property that the lines use, or else by the first that they have."""

    def matched(key: str) -> int:
        return len(ends & {_name(point.fields[key]) for point in points if key in point.fields})

    keys = sorted(NAME_KEYS, key=matched, reverse=True)
    for point in points:
        name = next((_name(point.fields[key]) for key in keys if key in point.fields), point.label)
        if name in graph:
            raise FileError(f"{point.label}: An earlier point is also {name!r}. Rename one.")
        graph.add_node(name, x=point.points[0][0], y=point.points[0][1])


def _add_named_line(graph: nx.MultiDiGraph, line: Item, names: Names) -> None:
    points = line.points
    if names.exact:
        ends = [names.find(end, "end") for end in line.ends]
        tail, head = (_position(graph, end) for end in ends)
        if points and math.dist(points[0], head) < math.dist(points[0], tail):
            points = points[::-1]
    else:  # a file of lines alone places the nodes too
        ends = list(line.ends)
        for end, (x, y) in zip(ends, points[:1] + points[-1:], strict=False):
            graph.add_node(end, x=x, y=y)
    ways = FORWARD if "startid" in line.end_keys else _ways(line)
    add_link(graph, ends, ways, line.fields.get("length"), points[1:-1])


def _add_drawn_lines(graph: nx.MultiDiGraph, lines: list[Item]) -> None:
    """Cut lines at points and at shared vertices, which are named j1, j2 and so on."""
    at = {_spot(_position(graph, node)): node for node in graph if graph.nodes[node]}
    shared = Counter(_spot(point) for line in lines for point in line.points)
    unused = (name for number in count(1) if (name := f"j{number}") not in graph)
    links = 0
    for line in lines:
        spots = [_spot(point) for point in line.points]
        last = len(spots) - 1
        cuts = [i for i, s in enumerate(spots) if i in (0, last) or s in at or shared[s] > 1]
        links += len(cuts[1:])
        check_count(links, MAX_ARCS // 2, "links")
        for i in cuts:
            if spots[i] not in at:
                at[spots[i]] = next(unused)
                graph.add_node(at[spots[i]], x=line.points[i][0], y=line.points[i][1])
                check_count(len(graph), MAX_PLACES, "nodes")
        length = line.fields.get("length") if len(cuts) == 2 else None
        with naming(line.label):
            for i, j in pairwise(cuts):
                ends = at[spots[i]], at[spots[j]]
                add_link(graph, ends, _ways(line), length, line.points[i + 1 : j])


def _ways(line: Item) -> tuple[int, ...]:
    return directions(line.fields.get("oneway", line.fields.get("one_way")))


def _position(graph: nx.MultiDiGraph, node: Hashable) -> Point:
    return graph.nodes[node]["x"], graph.nodes[node]["y"]


def _spot(point: Point) -> Point:
    return round(point[0], DECIMALS), round(point[1], DECIMALS)
