"""Colour refinement, the 1-WL test: message passing that forgets nothing.

In each round, a node takes a new colour that stands for its old one together with those of its
neighbours. So nodes that share a colour after k rounds have the same computation tree of depth
k, and k layers that read only features and neighbours give them the same row.
"""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from tinygnn.graph import Graph
from tinygnn.wl.inputs import Graphs, first_colours, side_by_side
from tinygnn.wl.palette import recolour

Step = Callable[[np.ndarray], np.ndarray]  # from one round's colours to the next round's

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

    On a path, the ends stand out first, and then their neighbours:

    >>> refine(Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)]))
    array([[0, 0, 0, 0, 0],
           [0, 1, 1, 1, 0],
           [0, 1, 2, 1, 0]])
    """
    graph = side_by_side(graph)
    _check_size(graph, rounds or 0)
    table: list[np.ndarray] = []
    for colours in colourings(graph, rounds, direction, exact):
        _check_size(graph, len(table))
        table.append(colours)
    if rounds is not None:  # stable colours stay as they are
        table += [table[-1]] * (rounds + 1 - len(table))
    return np.stack(table)


def colourings(
    graph: Graph, rounds: int | None, direction: str = "both", exact: bool = True
) -> Iterator[np.ndarray]:
    """The rows of `refine` one at a time, for as long as they change."""
    return until_stable(one_round(graph, direction, exact), first_colours(graph), rounds)


def one_round(graph: Graph, direction: str, exact: bool = True) -> Step:
    """Each node hears its senders, and then its receivers unless they are the same nodes."""
    if direction not in ("both", "in"):
        raise ValueError(f"direction must be 'both' or 'in', not {direction!r}")
    both_ways = direction == "both" and not graph.is_undirected()

    def step(colours: np.ndarray) -> np.ndarray:
        new = recolour(colours, graph.edges, colours, exact=exact)
        return recolour(new, graph.edges.reversed, colours, exact=exact) if both_ways else new

    return step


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


def _check_size(graph: Graph, rounds: int) -> None:
    most = MAX_COLOURS // max(graph.num_nodes, 8)  # a row takes some room, however short
    if rounds >= most:
        raise ValueError(f"{most:,} rounds take over 1 GB: ask for fewer rounds, or stable_colours")
