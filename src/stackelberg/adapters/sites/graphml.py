"""Sites as GraphML, as OSMnx and NetworkX save it."""

import io
import math
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
from defusedxml import DefusedXmlException, ElementTree

from stackelberg.adapters.files import naming, read_bytes
from stackelberg.adapters.sites.links import BOTH, FORWARD, add_link, as_float
from stackelberg.games.errors import FileError
from stackelberg.games.geography import Point


def read_graphml(path: Path) -> nx.MultiDiGraph:
    """The links of a directed file are one-way. Nodes keep their ids, as text."""
    saved = _parse(read_bytes(path))
    in_degrees = all({"lon", "lat"} <= data.keys() for _, data in saved.nodes(data=True))
    projected = any("x" in data for _, data in saved.nodes(data=True))
    axes = ("lon", "lat") if in_degrees and not projected else ("x", "y")
    graph = nx.MultiDiGraph(crs="EPSG:4326" if "lon" in axes else str(saved.graph.get("crs", "")))
    for node, data in saved.nodes(data=True):
        graph.add_node(node)
        if data.keys() >= set(axes):
            x, y = (as_float(data[axis], f"{axis} of node {node!r}") for axis in axes)
            graph.add_node(node, x=x, y=y)
    for tail, head, data in saved.edges(data=True):
        with naming(f"The link from {tail!r} to {head!r}"):
            shape = _bends(data.get("geometry"), graph.nodes[tail])
            ways = FORWARD if saved.is_directed() else BOTH
            add_link(graph, (tail, head), ways, data.get("length"), shape)
    return graph


def _parse(data: bytes) -> nx.MultiGraph:
    try:
        ElementTree.fromstring(data)  # NetworkX's own parser would expand entities
        with warnings.catch_warnings(action="ignore"):
            return nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except DefusedXmlException as error:
        raise FileError(
            "The file declares XML entities, which are never expanded. Remove its DOCTYPE."
        ) from error
    except (ParseError, nx.NetworkXError, LookupError, TypeError, ValueError) as error:
        raise FileError(
            f"This is not complete GraphML: {error}. Repair it there, or save it again."
        ) from error


def _bends(geometry: Any, tail: dict[str, float]) -> list[Point]:
    """The inner points of a well-known-text line, starting from the link's tail."""
    line = re.fullmatch(r"\s*LINESTRING\s*\((.*)\)\s*", str(geometry), re.DOTALL)
    if not line or not tail:
        return []
    pairs = (vertex.strip().partition(" ") for vertex in line[1].split(","))
    points = [(as_float(x, "geometry's x"), as_float(y, "geometry's y")) for x, _, y in pairs]
    start = tail["x"], tail["y"]
    backwards = math.dist(points[-1], start) < math.dist(points[0], start)
    return points[-2:0:-1] if backwards else points[1:-1]
