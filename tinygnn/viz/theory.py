"""Figures of the theory: computation trees, WL beside GIN, verdicts, smoothing and squashing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from tinygnn import wl
from tinygnn.graph import Graph
from tinygnn.theory import Counting, Rounds, Tree, Verdict
from tinygnn.theory.gallery import Pair
from tinygnn.viz import style
from tinygnn.viz.graphs import draw_graph
from tinygnn.viz.positions import MAX_DRAWN, layout

_FILLS = {"cannot": "#F6D5BF", "separates": "#BFE7DC", "undecided": "#EEEEEE"}


def draw_trees(*trees: Tree, ax: Any = None) -> Any:
    """Computation trees side by side, coloured by features. Equal trees get the same shape."""
    if not 0 < sum(tree.size for tree in trees) <= MAX_DRAWN:
        raise ValueError(f"can draw trees of 1 to {MAX_DRAWN} nodes in all: take a smaller depth")
    placed: list[tuple[Tree, float, int]] = []
    pairs: list[tuple[int, int]] = []
    free = 0.0  # where the next leaf goes

    def place(tree: Tree, level: int) -> int:
        nonlocal free
        below = [place(child, level + 1) for child in sorted(tree.children, key=lambda t: t.form)]
        placed.append(
            (tree, (placed[below[0]][1] + placed[below[-1]][1]) / 2 if below else free, level)
        )
        free += not below
        pairs.extend((child, len(placed) - 1) for child in below)
        return len(placed) - 1

    roots = []
    for tree in trees:
        roots.append(place(tree, 0))
        free += 1
    kinds = sorted({tree.features for tree, _, _ in placed}, reverse=True)
    depth = max(level for _, _, level in placed)
    width = float(np.clip(0.45 * free, 3, 12))
    ax = draw_graph(
        Graph.from_edges(pairs, len(placed)),
        [kinds.index(tree.features) for tree, _, _ in placed],
        [tree.node for tree, _, _ in placed],
        positions=np.array([(x, -level) for _, x, level in placed]),
        highlight=roots,
        node_size=min(300, (48 * width / free) ** 2),
        ax=style.axes(ax, (width, min(1.4 + 0.6 * depth, 8))),
    )
    ax.set_aspect("auto")
    ax.set(xlim=(-0.8, free - 1.2), ylim=(-depth - 0.5, 0.5))
    return ax


def draw_rounds(rounds: Rounds, *, ax: Any = None) -> Any:
    """A column for each round: WL's colours above, the embeddings' classes below.

    `rounds` comes from `theory.wl_and_gin`.
    """
    graph, count = rounds.graph, len(rounds.colours)
    if count > 12:
        raise ValueError(f"can draw up to 11 rounds, not {count - 1}: ask for fewer")
    ax = style.axes(ax, (2.8 * count, 4.6))
    axes = style.panels(ax, 2, count)
    look: dict[str, Any] = {
        "positions": layout(graph),
        "node_size": min(260, 2500 / max(graph.num_nodes, 1)),
    }
    labels = range(graph.num_nodes) if graph.num_nodes <= 24 else None
    for k, same in enumerate(rounds.agree):
        below = f"layer {k}: {'the same' if same else 'other'} classes"
        draw_graph(graph, rounds.colours[k], labels, title=f"WL round {k}", ax=axes[k], **look)
        draw_graph(graph, rounds.classes[k], labels, title=below, ax=axes[count + k], **look)
    return ax


def draw_comparison(
    pair: Pair,
    table: Mapping[str, Mapping[str, Verdict]],
    names: Sequence[str] = ("A", "B"),
    depth: int | None = None,
    *,
    ax: Any = None,
) -> Any:
    """The two graphs in their 1-WL colours, above `table[features][model]`.

    `pair` is a `theory.gallery.Pair`, whose graphs are called `names`. The colours are those after
    `depth` rounds, by default the stable ones.
    """
    positions = [layout(graph) for graph in pair.graphs]
    colours = np.split(wl.refine(pair.graphs, depth, direction="in")[-1], [pair.g.num_nodes])
    models = list(next(iter(table.values())))
    inches = 0.3 * (len(models) + 1)  # of the table
    ax, share = style.axes(ax, (8, inches + 3.8)), inches / (inches + 3.5)
    axes = style.panels(ax, 1, 2, bottom=share)
    for i, graph in enumerate(pair.graphs):
        ids = range(graph.num_nodes) if graph.node_ids is None else graph.node_ids
        draw_graph(
            graph,
            colours[i],
            ids if graph.num_nodes <= 50 else None,
            positions=positions[i],
            highlight=pair.nodes[i : i + 1] if pair.nodes else (),
            title=names[i],
            ax=axes[i],
        )
    rows = [[column[model] for column in table.values()] for model in models]
    cells = ax.table(
        [["features:", *table], *([m, *(v.brief for v in row)] for m, row in zip(models, rows))],
        [["white"] * (len(table) + 1), *(["white", *(_FILLS[v.verdict] for v in r)] for r in rows)],
        cellLoc="center",
        bbox=Bbox.from_bounds(0, 0, 1, share),
    )
    for cell in cells.get_celld().values():
        cell.set_edgecolor("white")
    ax.set_title("Nodes have their 1-WL colours", fontsize=9, color="grey")
    return ax


def draw_counterexample(found: Counting, *, ax: Any = None) -> Any:
    """For a "cannot" of `theory.can_count`: the pattern, and the two graphs with their counts.

    `found` is that answer.
    """
    if found.pair is None or found.counts is None:
        raise ValueError("the verdict is 'can', so there is no counterexample")
    ax, pair = style.axes(ax, (11, 4)), found.pair
    axes, root = style.panels(ax, 1, 3), [] if found.root is None else [found.root]
    pattern = found.pattern
    draw_graph(
        pattern.graph, None, range(pattern.size), highlight=root, title="pattern", ax=axes[0]
    )
    axes[0].update_datalim(axes[0].dataLim.expanded(1.8, 1.8).get_points())
    colours = wl.stable_colours(pair.graphs).reshape(2, -1)
    for i, graph in enumerate(pair.graphs):
        what = "homomorphisms" if found.homomorphisms else "copies"
        title = f"{what}{' at the ringed node' if pair.nodes else ''}: {found.counts[i]:,}"
        ringed = pair.nodes[i : i + 1] if pair.nodes else ()
        size = min(200, 2500 / graph.num_nodes)
        draw_graph(graph, colours[i], highlight=ringed, title=title, node_size=size, ax=axes[i + 1])
    title = f"{pair.story}, in their 1-WL colours"
    ax.set_title(title[0].upper() + title[1:], fontsize=9, color="grey")
    return ax


def draw_influence(
    graph: Graph,
    influence: ArrayLike,
    node: int,
    *,
    positions: ArrayLike | None = None,
    title: str = "",
    ax: Any = None,
) -> Any:
    """Each node's share of `theory.influence` on the ringed `node`, on a log scale. White is 0.

    `positions` (N, 2) and `title` are as for `draw_graph`.
    """
    values = np.asarray(influence, float)
    if values.shape != (graph.num_nodes,) or not (values >= 0).all():
        raise ValueError(
            f"influence needs a number of 0 or more for each of {graph.num_nodes} nodes"
        )
    xy = layout(graph) if positions is None else np.asarray(positions)
    size = float(np.clip(3000 / graph.num_nodes, 12, 200))
    ax = style.axes(ax, (7, 3))
    draw_graph(graph, positions=xy, highlight=[node], title=title, node_size=size, ax=ax)
    share = values / (values.sum() or 1)
    scale = LogNorm(1e-6, 1, clip=True)  # the same in every figure, so that they can be compared
    look = {"edgecolors": style.FAINT, "zorder": 2.5, "clip_on": False}
    ax.scatter(*xy.T, size, "white", **look)
    dots = ax.scatter(*xy[share > 0].T, size, share[share > 0], norm=scale, cmap="viridis", **look)
    ax.figure.colorbar(dots, ax=ax, label="share of influence", shrink=0.85, extend="min")
    return ax


def draw_energy(curves: Mapping[str, ArrayLike], *, ax: Any = None) -> Any:
    """Dirichlet energy against depth, on a log scale: one line for each name.

    `curves` maps each name to its energies, such as those from `theory.energy_by_depth`.
    """
    ax = style.axes(ax)
    for i, (name, energies) in enumerate(curves.items()):
        ax.plot(energies, marker=".", label=name, **style.line(i))
    ax.set_yscale("log", nonpositive="mask")
    ax.set(xlabel="layers", ylabel="Dirichlet energy")
    ax.xaxis.get_major_locator().set_params(integer=True)
    style.legend(ax, list(ax.lines))
    return ax
