"""What the readers of maps share: links, their direction, and the kind of coordinates."""

import math
import re
import statistics
from collections.abc import Hashable, Sequence

import networkx as nx

from stackelberg.adapters.files import MB, check_count
from stackelberg.games.checks import MAX_PLACES
from stackelberg.games.errors import FileError
from stackelberg.games.geography import Point, node_points

MAX_SITE_BYTES = 64 * MB
MAX_ARCS = 1_000_000  # a two-way link is two
DEGREES = "degrees"  # the label of coordinates that a file calls longitude and latitude outright

FORWARD, BACKWARD, BOTH = (1,), (-1,), (1, -1)
DIRECTIONS = (
    dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "x"), FORWARD)
    | dict.fromkeys(("no", "n", "false", "f", "0", "0.0", ""), BOTH)
    | dict.fromkeys(("-1", "reverse"), BACKWARD)
)
LONGEST_LINK = 0.25  # degrees, about 25 km: a typical link any longer betrays local metres
EQUATOR = 6_378_137  # the radius that Web Mercator uses, in metres
NEAR_ORIGIN = 100_000  # metres: in Web Mercator this is open sea, so the label must be wrong


def directions(oneway: object) -> tuple[int, ...]:
    """The ways in which a link may be taken, given its `oneway` field."""
    text = "" if oneway is None else str(oneway).strip().casefold()
    if text not in DIRECTIONS:
        raise FileError(f"oneway is {oneway!r}. Give yes or no, or -1 for the opposite direction.")
    return DIRECTIONS[text]


def add_link(
    graph: nx.MultiDiGraph,
    ends: Sequence[Hashable],
    ways: tuple[int, ...],
    length: object = None,
    shape: Sequence[Point] = (),
) -> None:
    """Add a link's arcs. `length` is a number of metres, its text, or None."""
    measured = {}
    if length not in (None, ""):
        measured["length"] = metres = as_float(length, "length")
        if metres < 0:
            raise FileError(f"The length is {length}. Give a number of metres, at least 0.")
    for way in ways:
        bends = {"shape": tuple(shape[::way])} if shape else {}
        graph.add_edge(*ends[::way], **measured, **bends)
    check_count(len(graph), MAX_PLACES, "nodes")


def as_float(value: object, what: str) -> float:
    """A finite number, which a map may hold as text."""
    try:
        if math.isfinite(number := float(str(value))):
            return number
    except ValueError:
        pass
    raise FileError(f"The {what} is {value!r}. Give a finite number.")


def settle_coordinates(graph: nx.MultiDiGraph, crs: str | None, geographic: bool | None) -> None:
    """Decide whether coordinates are longitude and latitude, and note why for the user.

    `crs` is the file's label, or None where its format implies longitude and latitude.
    """
    points = node_points(graph)
    if geographic is None and points:
        extent = max(abs(value) for point in points.values() for value in point)
        if crs == DEGREES:
            geographic = True
        elif crs is None or re.search(r"\b(4326|4269|4258|CRS84|longlat)\b", crs, re.IGNORECASE):
            geographic = _could_be_degrees(graph, points)
            if not geographic:
                graph.graph["note"] = "too far apart to be longitude and latitude"
        elif re.search(r"\b(3857|900913)\b", crs):
            geographic = NEAR_ORIGIN < extent <= math.pi * EQUATOR
            if geographic:
                _leave_web_mercator(graph)
            else:
                graph.graph["note"] = "labelled Web Mercator, but plainly local"
    graph.graph["geographic"] = bool(geographic and points)


def _could_be_degrees(graph: nx.MultiDiGraph, points: dict[Hashable, Point]) -> bool:
    spans = [math.dist(points[a], points[b]) for a, b in graph.edges() if {a, b} <= points.keys()]
    return statistics.median(spans or [0]) < LONGEST_LINK


def _leave_web_mercator(graph: nx.MultiDiGraph) -> None:
    """Its metres are stretched away from the equator, so measure in degrees instead."""

    def degrees(x: float, y: float) -> Point:
        if max(abs(x), abs(y)) > math.pi * EQUATOR:
            raise FileError(f"The bend {x:g}, {y:g} is outside Web Mercator's map. Correct it.")
        return math.degrees(x / EQUATOR), math.degrees(math.atan(math.sinh(y / EQUATOR)))

    for node, point in node_points(graph).items():
        graph.nodes[node]["x"], graph.nodes[node]["y"] = degrees(*point)
    for *_, link in graph.edges(data=True):
        if "shape" in link:
            link["shape"] = tuple(degrees(*point) for point in link["shape"])
    graph.graph["note"] = "converted from Web Mercator"
