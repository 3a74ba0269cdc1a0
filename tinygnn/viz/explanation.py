"""The edges that mattered to one prediction."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from tinygnn import transforms
from tinygnn.explain import Explanation
from tinygnn.viz import style
from tinygnn.viz.graphs import draw_graph
from tinygnn.viz.positions import layout

MAX_NODES = 40
MARK = style.colour(5)


def draw_explanation(
    explanation: Explanation,
    top: int = 6,
    classes: ArrayLike | None = None,
    *,
    title: str | None = None,
    ax: Any = None,
) -> Any:
    """The `top` edges of an `explanation` in red, the thicker the more they mattered.

    The explained node has a ring, and `classes` (N,) colour the nodes. Of a graph with over 40
    nodes, it shows the ends of those edges, and as many of their neighbours as there is room for.
    `title` replaces the default heading.
    """
    graph, node, edges = explanation.graph, explanation.node, explanation.top(top)
    centre, ends = [] if node is None else [node], graph.edge_index[:, edges]
    shown = np.arange(graph.num_nodes)
    if graph.num_nodes > MAX_NODES:
        core = np.union1d(ends, centre).astype(int)
        around = np.flatnonzero(np.isin(graph.receivers, core))
        around = around[np.argsort(graph.in_degree[graph.receivers[around]], kind="stable")]
        near = dict.fromkeys([*core.tolist(), *graph.senders[around].tolist()])  # hubs' come last
        shown = np.sort(list(near)[: max(len(core), MAX_NODES // 2)]).astype(int)
    part = transforms.subgraph(graph.replace(y=None), shown)
    if title is None:
        title = f"why {'this graph' if node is None else f'node {node}'} gets {explanation.target}"
    xy = layout(part)
    ax = draw_graph(
        part,
        None if classes is None else np.asarray(classes)[shown],
        shown if graph.node_ids is None else part.node_ids,
        positions=xy,
        highlight=np.searchsorted(shown, centre),
        title=title,
        ax=ax,
    )
    if len(edges):
        widths = 1.5 + 3.5 * explanation.importance[edges] / explanation.importance[edges].max()
        lines = list(xy[np.searchsorted(shown, ends.T)])
        # Over plain lines; but under arrows, and pale, so that their heads show.
        layer, alpha = (1.5, 1.0) if part.is_undirected() else (0.9, 0.4)
        marks = LineCollection(lines, colors=MARK, linewidths=widths, zorder=layer, alpha=alpha)
        ax.add_collection(marks)
    return ax
