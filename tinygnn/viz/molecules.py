"""A molecule drawn with its elements and bonds. It needs no RDKit."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from tinygnn.graph import Graph
from tinygnn.io.smiles import BOND_COLUMNS
from tinygnn.viz import style
from tinygnn.viz.positions import layout

# The chemists' colours, as nearly as the palette has them.
ELEMENT_COLOURS = {"C": style.INK, "N": style.colour(0), "O": style.colour(5), "S": style.colour(1)}
ELEMENT_COLOURS |= dict.fromkeys(("F", "Cl", "Br", "I"), style.colour(2))

# For each type of bond, its lines: how far each lies to the side, and whether it is dashed.
STROKES = {
    "type=DOUBLE": [(-1, "-"), (1, "-")],
    "type=TRIPLE": [(-2, "-"), (0, "-"), (2, "-")],
    "type=AROMATIC": [(-1, "-"), (1, ":")],
}


def draw_molecule(graph: Graph, *, title: str = "", ax: Any = None) -> Any:
    """One molecule of `io.from_smiles`, or any graph whose `node_ids` are elements: "C" or "C1".

    An aromatic bond has a dotted second line. The drawing shows no charges and no stereochemistry.
    """
    if graph.node_ids is None:
        raise ValueError("to draw a molecule, the graph needs its elements as node_ids")
    elements = [str(name).rstrip("0123456789") for name in graph.node_ids]
    xy, ax = layout(graph), style.axes(ax)
    has_types = graph.edge_attr is not None and graph.edge_attr.shape[1:] == (len(BOND_COLUMNS),)
    lines, dashes = [], []
    for e in np.flatnonzero(graph.senders < graph.receivers):
        ends = xy[graph.edge_index[:, e]]
        side = 0.07 * (ends[1] - ends[0]) @ [[0, 1], [-1, 0]]
        kind = BOND_COLUMNS[graph.edge_attr[e].argmax()] if has_types else ""
        for offset, dash in STROKES.get(kind, [(0, "-")]):
            lines.append(ends + offset * side)
            dashes.append(dash)
    ax.add_collection(LineCollection(lines, colors="grey", lw=1.1, linestyles=dashes or "-"))
    box = ax.get_window_extent()
    reach = np.ptp(xy, axis=0) + 1 if len(xy) else np.ones(2)
    size = float(np.clip(0.25 * min(box.size / reach) * 72 / ax.figure.dpi, 5, 12))  # of a bond
    for point, element in zip(xy, elements):
        colour = ELEMENT_COLOURS.get(element, style.colour(3))
        disc = {"boxstyle": "circle,pad=0.05", "color": "white"}
        font = {"color": colour, "fontsize": size, "weight": "bold", "parse_math": False}
        ax.text(*point, element, ha="center", va="center", bbox=disc, **font)
    ax.update_datalim(np.vstack([xy - 0.4, xy + 0.4]))
    ax.autoscale_view()
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_title(title, fontsize=9, parse_math=False)
    ax.set_axis_off()
    return ax
