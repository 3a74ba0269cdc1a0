"""Edit paths, attention on a graph, and a map of graph embeddings."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd import Tensor
from tinygnn.distance import Edit, EditPath
from tinygnn.distance.pairs import labelled
from tinygnn.graph import Graph
from tinygnn.viz import style
from tinygnn.viz.graphs import draw_graph
from tinygnn.viz.positions import layout
from tinygnn.viz.results import draw_embeddings, project

MAX_FRAMES, FRAMES_IN_A_ROW = 12, 5


def draw_edit_path(path: EditPath, *, ax: Any = None) -> Any:
    """g, and then the graph after each edit. Colours are labels.

    A long path gets one frame for each kind of edit.
    """
    steps = [[edit] for edit in path.edits]
    if len(steps) >= MAX_FRAMES:
        steps = [list(edits) for _, edits in groupby(path.edits, lambda edit: edit.kind)]
    edges: set[tuple[int, ...]] = {(u, v) for u, v in path.g.edge_index.T.tolist() if u < v}
    inserted = {edit.nodes for edit in path.edits if edit.kind == "insert edge"}
    xy = layout(Graph.from_edges(sorted(edges | inserted), len(path.image)))  # nodes stay put
    labels = path.labels[0].copy()

    columns = min(len(steps) + 1, FRAMES_IN_A_ROW)
    rows = len(steps) // columns + 1
    whole = style.axes(ax, (2.3 * columns, 2.3 * rows))
    frames = style.panels(whole, rows, columns)
    for unused in frames[len(steps) + 1 :]:
        unused.remove()
    for ax, edits in zip(frames, [[], *steps]):
        for kind, nodes in edits:
            if len(nodes) == 2:
                edges ^= {nodes}
                gone = kind == "delete edge"
                ax.plot(*xy[list(nodes)].T, ":" if gone else "-", color=style.INK, zorder=1.5)
            else:
                labels[nodes] = path.labels[1][nodes]
        there = np.flatnonzero(labels >= 0)
        now = Graph.from_edges(np.searchsorted(there, sorted(edges)), len(there))
        changed = np.flatnonzero(np.isin(there, [e.nodes[0] for e in edits if len(e.nodes) == 1]))
        look: Any = {"positions": xy[there], "highlight": changed, "title": _caption(edits)}
        draw_graph(now, labels[there], there, node_size=2000 / max(len(xy), 8), ax=ax, **look)
        ax.update_datalim(np.vstack([xy - 0.25, xy + 0.25]))
    return whole


def _caption(edits: list[Edit]) -> str:
    if len(edits) == 1:
        return f"{edits[0].kind} {'-'.join(map(str, edits[0].nodes))}"
    return edits[0].kind.replace(" ", f" {len(edits)} ") + "s" if edits else "start"


def draw_attention(
    graph: Graph,
    gates: ArrayLike,
    labels: Sequence[object] | None = None,
    *,
    title: str = "",
    ax: Any = None,
) -> Any:
    """Nodes shaded by one row of `UGraphEmb.attention(graph)`, on a scale from 0 to 1.

    `gates` (N,) is that row. `labels` has a text for each node, and `title` goes above.
    """
    gates = Tensor(gates).data
    if gates.shape != (graph.num_nodes,):
        raise ValueError(f"gates needs one number for each of the {graph.num_nodes} nodes")
    xy, size = layout(graph), float(np.clip(4000 / max(len(gates), 1), 12, 380))
    ax = draw_graph(graph, positions=xy, title=title, node_size=size / 4, ax=ax)
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "edgecolors": style.INK, "linewidths": 0.5}
    dots = ax.scatter(*xy.T, size, gates, zorder=3, **look)
    for point, gate, label in zip(xy, gates, () if labels is None else labels):
        font = {"color": style.ink_on(dots.to_rgba(gate)), "fontsize": 9, "parse_math": False}
        ax.text(*point, str(label), ha="center", va="center_baseline", zorder=4, **font)
    ax.figure.colorbar(dots, ax=ax, shrink=0.7, label="gate")
    return ax


def draw_graph_map(
    z: ArrayLike,
    graphs: Sequence[Graph],
    classes: ArrayLike | None = None,
    *,
    method: str = "tsne",
    ax: Any = None,
) -> Any:
    """Each graph as a point, by "tsne" (needs scikit-learn) or "pca", with a sample drawn in place.

    The drawn graphs are far enough apart not to overlap. Their nodes are coloured by label. z
    (graphs, d) holds the embeddings, which `method` reduces to two columns. `classes` (graphs,)
    colour the points.
    """
    xy = project(z, method)
    if len(xy) != len(graphs):
        raise ValueError(f"z has {len(xy)} rows for {len(graphs)} graphs")
    ax = draw_embeddings(xy, classes, ax=style.axes(ax, (8, 6.5)))
    span = np.ptp(xy, axis=0)
    box = 0.15 * np.where(span > 0, span, 1)

    drawn, gaps = [], np.full(len(xy), np.inf)
    while gaps.max() > 1.3:  # next, the graph farthest from all that are drawn
        drawn.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, (abs(xy - xy[drawn[-1]]) / box).max(axis=1))
    for i, (labels, _) in zip(drawn, labelled([graphs[i] for i in drawn])):
        inset = ax.inset_axes([*(xy[i] - box / 2), *box], transform=ax.transData)
        draw_graph(graphs[i], labels, node_size=300 / max(len(labels), 9), ax=inset)
        inset.set_axis_on()
        inset.set(xticks=[], yticks=[], facecolor=(1, 1, 1, 0.9))
        inset.spines[:].set(visible=True, color=style.FAINT)
    ax.update_datalim([xy.min(axis=0) - box / 2, xy.max(axis=0) + box / 2])
    ax.autoscale_view()
    return ax
