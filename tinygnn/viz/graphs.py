"""Drawings of small graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.viz import style
from tinygnn.viz.positions import layout

AT_THE_BASE = {"^": "top", "v": "bottom"}  # where a triangle has room for its label


def draw_graph(
    graph: Graph,
    classes: ArrayLike | None = None,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    positions: ArrayLike | None = None,
    highlight: ArrayLike = (),
    title: str = "",
    node_size: float | None = None,
    ax: Any = None,
) -> Any:
    """Nodes coloured by `classes`, with `labels` inside and a ring around `highlight`.

    Class k has `style.colour(k)`. Classes that are not whole numbers are numbered in sorted order.
    `positions` (N, 2) are by default those of `layout`. `node_size` is a node's area in square
    points, and `title` goes above. The result is the axes.
    """
    count = graph.num_nodes
    xy = layout(graph) if positions is None else np.asarray(positions)
    kinds = np.zeros(count, int) if classes is None else np.asarray(classes)
    if xy.shape != (count, 2):
        raise ValueError(f"positions needs the shape ({count}, 2), not {xy.shape}")
    if kinds.shape != (count,) or labels is not None and len(labels) != count:
        raise ValueError(f"classes and labels need one entry for each of the {count} nodes")
    if kinds.dtype.kind not in "biu":
        kinds = np.unique(kinds, return_inverse=True)[1]
    ringed = np.zeros(count, bool)
    ringed[np.ravel(highlight).tolist()] = True
    size = node_size or float(np.clip(6000 / max(count, 1), 12, 380))

    ax = style.axes(ax)
    _draw_edges(ax, graph, xy, (size**0.5 / 2 + 1) * np.where(ringed, 1.35, 1))
    colours = np.array([style.colour(kind) for kind in kinds.tolist()])
    markers = np.array([style.marker(kind) for kind in kinds.tolist()])
    for marker in np.unique(markers).tolist():
        area = size * (1.8 if marker in AT_THE_BASE else 1)  # a triangle has less room for a label
        look = {"color": colours[markers == marker], "marker": marker, "edgecolors": "white"}
        ax.scatter(*xy[markers == marker].T, area, zorder=2, clip_on=False, **look)
    ax.scatter(*xy[ringed].T, 1.7 * size, "none", edgecolors=style.INK, lw=1.8, zorder=3)
    for point, kind, label in zip(xy, kinds, () if labels is None else labels):
        ink = style.ink_on(style.colour(kind))
        fits = size**0.5 / np.clip(0.72 * len(str(label)), 1.8, 4)
        font = {"color": ink, "fontsize": min(10, fits), "parse_math": False}
        align = AT_THE_BASE.get(style.marker(kind), "center_baseline")
        ax.text(*point, str(label), ha="center", va=align, zorder=4, **font)

    ax.set_title(title, fontsize=11, parse_math=False)
    if len(xy):  # room for the markers; an equal aspect would take mere margins away again
        room = 0.2 + 0.04 * np.ptp(xy, axis=0).max()
        ax.update_datalim([xy.min(axis=0) - room, xy.max(axis=0) + room])
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _draw_edges(ax: Any, graph: Graph, xy: np.ndarray, radii: np.ndarray) -> None:
    """Lines, or in a directed graph arrows that stop at the nodes' rims; and a ring for a loop."""
    is_loop = graph.senders == graph.receivers
    pairs = graph.edge_index.T[~is_loop]
    if graph.is_undirected():
        ax.add_collection(LineCollection(list(xy[pairs]), colors=style.FAINT, lw=1.2, zorder=1))
    else:
        for u, v in pairs:
            arrow = {"arrowstyle": "-|>", "color": "grey", "shrinkA": radii[u], "shrinkB": radii[v]}
            ax.annotate("", xy[v], xy[u], arrowprops=arrow, zorder=1)
    for v in graph.senders[is_loop]:
        ring = {"boxstyle": "circle", "fill": False, "color": "grey"}
        lift = 0, radii[v] - 1
        ax.annotate(" ", xy[v], lift, textcoords="offset points", ha="center", bbox=ring, zorder=1)
