"""Where to draw a graph's nodes."""

import math

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from stackelberg.games.geography import Atlas, is_geographic, node_points
from stackelberg.games.jit import Floats

PIVOTS = 30
MAX_RELAXED = 150  # nodes; relaxing a layout takes time and memory in their square


def is_mapped(graph: nx.DiGraph) -> bool:
    """Whether every node has coordinates."""
    return len(node_points(graph)) == len(graph)


def drawing_atlas(graph: nx.DiGraph) -> Atlas:
    """The graph's own coordinates or, if it lacks some, a layout that follows travel times."""
    if is_mapped(graph):
        return Atlas(graph, node_points(graph), is_geographic(graph))
    spots = _layout(nx.to_scipy_sparse_array(graph, weight="rounds", dtype=float, format="csr"))
    points = {node: (x, y) for node, (x, y) in zip(graph, spots.tolist(), strict=True)}
    return Atlas(nx.DiGraph(list(graph.edges)), points, geographic=False)


def aspect(atlas: Atlas) -> float:
    """How much longer a unit of y is than a unit of x."""
    if not atlas.geographic:
        return 1.0
    latitude = sum(y for _, y in atlas.points.values()) / len(atlas.points)
    return 1 / max(0.05, math.cos(math.radians(latitude)))


def _layout(links: csr_array) -> Floats:
    """[nodes, 2] by scaling the distances to a few pivots (Brandes and Pich), then relaxing."""
    nodes = links.shape[0]
    if nodes < 3:
        return np.column_stack([np.arange(nodes), np.zeros(nodes)])
    small = nodes <= MAX_RELAXED
    pivots = np.linspace(0, nodes - 1, nodes if small else PIVOTS).astype(int)
    apart = shortest_path(links, "D", directed=False, indices=pivots)
    apart[np.isinf(apart)] = 1 + apart[np.isfinite(apart)].max()
    centred = apart**2 - (apart**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    _, weights, axes = np.linalg.svd(centred, full_matrices=False)
    spots = axes[:2].T * np.sqrt(weights[:2])
    if small:
        spots += np.random.default_rng(0).normal(0, 0.05, spots.shape)  # parts twins
        relaxed = nx.kamada_kawai_layout(
            nx.empty_graph(nodes),
            dist={i: dict(enumerate(row)) for i, row in enumerate(apart)},
            pos=dict(enumerate(spots)),
        )
        spots = np.array(list(relaxed.values()))
    return np.asarray(spots)
