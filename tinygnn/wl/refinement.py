"""Colour refinement, the 1-WL test: message passing that forgets nothing."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice

import numpy as np

from tinygnn.graph import Graph, batch
from tinygnn.graph.batching import check_graphs
from tinygnn.wl.palette import recolour
from tinygnn.wl.rows import row_colours

Graphs = Graph | Iterable[Graph]  # a batch, a list or a data set
Step = Callable[[np.ndarray], np.ndarray]

MAX_COLOURS = 2**27  # in the table that `refine` returns: 1 GB


def refine(
    graph: Graphs, rounds: int | None = None, *, direction: str = "both", exact: bool = False
) -> np.ndarray:
    """colours[k + 1, v] = number of (colours[k, v], multiset of colours[k, u] for u in N(v))

    The result is (rounds + 1, N). Without `rounds`, it ends when no class splits any more. Equal
    rows of `x` start with equal colours; edge weights and edge features are not used. Several
    graphs are refined side by side, so a colour means the same in all of them.

    In a directed graph, senders and receivers are two multisets. With `direction="in"` a node
    knows only its senders, as in message passing.

    Multisets are compared by 64-bit fingerprints. For a proof, `exact` rules out a coincidence,
    whose chance in a round is below N^2 * (largest degree) / 2^65.

    >>> refine(Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)]))
    array([[0, 0, 0, 0, 0],
           [0, 1, 1, 1, 0],
           [0, 1, 2, 1, 0]])
    """
    graph = side_by_side(graph)
    most = MAX_COLOURS // max(graph.num_nodes, 8)
    too_many = f"{most:,} rounds take over 1 GB: ask for fewer rounds, or for stable_colours"
    if rounds is not None and rounds >= most:
        raise ValueError(too_many)
    table = list(islice(colourings(graph, rounds, direction, exact), most + 1))
    if len(table) > most:
        raise ValueError(too_many)
    if rounds is not None:  # stable colours stay as they are
        table += [table[-1]] * (rounds + 1 - len(table))
    return np.stack(table)


def colourings(
    graph: Graph, rounds: int | None, direction: str = "both", exact: bool = True
) -> Iterator[np.ndarray]:
    """The rows of `refine` one at a time, for as long as they change."""
    return until_stable(one_round(graph, direction, exact), first_colours(graph), rounds)


def one_round(graph: Graph, direction: str, exact: bool = True) -> Step:
    """The function from one round's colours to the next round's."""
    both_ways = hears_receivers(graph, direction)

    def step(colours: np.ndarray) -> np.ndarray:
        new = recolour(colours, graph.edges, colours, exact=exact)
        return recolour(new, graph.edges.reversed, colours, exact=exact) if both_ways else new

    return step


def hears_receivers(graph: Graph, direction: str) -> bool:
    """Whether a node's receivers count, and are not simply its senders again."""
    if direction not in ("both", "in"):
        raise ValueError(f"direction must be 'both' or 'in', not {direction!r}")
    return direction == "both" and not graph.is_undirected()


def first_colours(graph: Graph) -> np.ndarray:
    """Round 0: a colour for each distinct row of x, or one for all nodes."""
    return np.zeros(graph.num_nodes, np.int64) if graph.x is None else row_colours(graph.x)


def until_stable(step: Step, colours: np.ndarray, rounds: int | None) -> Iterator[np.ndarray]:
    """colours, step(colours), step(step(colours)), ... until nothing changes, or for `rounds`."""
    if rounds is not None and rounds < 0:
        raise ValueError(f"rounds must be 0 or more, not {rounds}")
    yield colours
    for _ in count() if rounds is None else range(rounds):
        colours, before = step(colours), colours
        if np.array_equal(colours, before):
            return
        yield colours


def histogram_classes(graph: Graph, colours: np.ndarray) -> np.ndarray:
    """One number for each graph of a batch, equal where they have as many nodes of each colour."""
    return recolour(np.zeros(graph.num_graphs, np.int64), graph.members, colours)


def side_by_side(graphs: Graphs) -> Graph:
    """One batch, even if the labels do not match. Missing features count as a column of ones."""
    if isinstance(graphs, Graph):
        return graphs
    graphs = list(graphs)
    check_graphs(graphs)
    kinds = {(g.x is None, g.edge_attr is None, getattr(g.y, "shape", None)) for g in graphs}
    if len(kinds) > 1:
        graphs = [
            g.replace(y=None, edge_attr=None, x=np.ones((g.num_nodes, 1)) if g.x is None else g.x)
            for g in graphs
        ]
    return batch(graphs)
