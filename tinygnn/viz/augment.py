"""What graph augmentation changed, and what that did to the score."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from tinygnn.augment.diagnostics import CurvePoint
from tinygnn.augment.pairs import links, unlinked
from tinygnn.graph import Graph
from tinygnn.viz import style
from tinygnn.viz.graphs import draw_graph
from tinygnn.viz.positions import layout

ADDED, REMOVED = style.colour(2), style.colour(5)


def draw_edits(
    before: Graph,
    after: Graph,
    *,
    positions: np.ndarray | None = None,
    ax: Any = None,
    **options: Any,
) -> Any:
    """`after`, with new edges in green and removed ones dashed in red. See `draw_graph`.

    The edits are those since `before`, whose layout is the default for `positions` (N, 2). The
    other `options` go to `draw_graph`.
    """
    if before.num_nodes != after.num_nodes:
        raise ValueError(f"the graphs have {before.num_nodes} and {after.num_nodes} nodes")
    xy = layout(before) if positions is None else positions
    if np.shape(before.y) == (before.num_nodes,) and before.y.dtype.kind in "iu":
        options.setdefault("classes", before.y)
    ax = draw_graph(after, positions=xy, ax=ax, **options)
    added, removed = unlinked(before, links(after).pairs), unlinked(after, links(before).pairs)
    for pairs, colour, dashes, verb in (
        (added, ADDED, "solid", "added"),
        (removed, REMOVED, "dashed", "removed"),
    ):
        look: Any = {"colors": colour, "linestyles": dashes, "linewidths": 1.5, "zorder": 1.5}
        if count := pairs.shape[1]:
            ax.add_collection(LineCollection(list(xy[pairs.T]), label=f"{count} {verb}", **look))
    if added.size or removed.size:
        ax.legend(loc="lower center", ncols=2, frameon=False, fontsize=9, borderaxespad=0)
    return ax


def draw_edit_curves(points: Sequence[CurvePoint], metric: str = "score", ax: Any = None) -> Any:
    """From `augment.edit_curves`: edges changed within and between classes, and the score.

    `points` is that function's result, and `metric` names the score. It draws on, and returns,
    three axes.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained", sharex=True)
    titles = "Edges within a class", "Edges between classes", metric[:1].upper() + metric[1:]
    for number, kind in enumerate(dict.fromkeys(point.kind for point in points)):
        own = sorted((point for point in points if point.kind == kind), key=lambda p: p.share)
        curves = (
            [point.counts.intra_added - point.counts.intra_removed for point in own],
            [point.counts.inter_added - point.counts.inter_removed for point in own],
            [point.score for point in own],
        )
        for panel, values in zip(ax, curves):
            look = {"color": style.colour(number), "marker": style.MARKERS[number], "label": kind}
            panel.plot([100 * point.share for point in own], values, markersize=4, **look)
    for panel, title in zip(ax, titles):
        style.axes(panel).axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
        panel.set_title(title, fontsize=11, parse_math=False)
        panel.set_xlabel("edges removed (-) or added (+), %")
    ax[1].sharey(ax[0])
    ax[0].autoscale()
    ax[0].set_ylabel("change in number")
    ax[0].legend(frameon=False)
    return ax
