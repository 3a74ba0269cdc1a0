"""The numbers of the page's second view: WL's colours and a GIN's rows, round by round."""

from functools import cache
from typing import Any

import numpy as np

from tinygnn import theory, wl
from tinygnn.graph import Graph
from tinygnn.viz.page.nodes import MAX_NODES, points


def pairs_data(own: tuple[Graph, Graph] | None, names: tuple[str, str]) -> list[dict[str, Any]]:
    if own is None:
        return _examples()
    if len(own) != 2 or not all(1 <= graph.num_nodes <= MAX_NODES for graph in own):
        raise ValueError(f"pair takes two graphs of 1 to {MAX_NODES} nodes each")
    return [_pair_data("your graphs", "", names, *own), *_examples()]


@cache
def _examples() -> list[dict[str, Any]]:
    spine = [(0, 1), (1, 2), (2, 3), (3, 4)]
    trees = (Graph.from_edges([*spine, (fork, 5)]) for fork in (1, 2))
    story, names = "the same degrees, so one round is not enough", ("off centre", "centred")
    examples = [_pair_data("two-trees", story, names, *trees)]
    for name in theory.gallery.PAIRS:
        if (pair := theory.gallery.pair(name)).nodes is None:
            names = _gallery_name(pair.g, "first graph"), _gallery_name(pair.h, "second graph")
            examples.append(_pair_data(name, pair.story, names, *pair.graphs))
    return examples


def _gallery_name(graph: Graph, otherwise: str) -> str:
    same = (name for name, edges in _gallery().items() if np.array_equal(edges, graph.edge_index))
    return next(same, otherwise)


@cache
def _gallery() -> dict[str, np.ndarray]:
    return {name: theory.gallery.graph(name).edge_index for name in theory.gallery.GRAPHS}


def _pair_data(name: str, story: str, names: tuple[str, str], g: Graph, h: Graph) -> dict[str, Any]:
    rounds = len(wl.refine([g, h], direction="in"))  # one more than it takes, to show the halt
    network, both = theory.gin_like_wl([g, h], rounds, rng=0)
    states = [both.x, *(state.data for state in network.states(both.x.astype(np.float64), both))]
    return {
        "name": name,
        "names": list(map(str, names)),
        "story": story and f"Two different graphs: {story}.",
        "graphs": [
            {"first": first, "points": points(graph), "edges": graph.edge_index.T.tolist()}
            for first, graph in ((0, g), (g.num_nodes, h))
        ],
        "wl": wl.refine(both, rounds, direction="in").tolist(),
        "gin": [wl.row_colours(state).tolist() for state in states],
        "rows": [[_in_words(row) for row in state] for state in states],
    }


def _in_words(row: np.ndarray) -> str:
    """The constructed GIN's rows are one-hot, so their zeros are not worth listing."""
    entries = ", ".join(f"{row[column]:g} in column {column}" for column in np.flatnonzero(row))
    return entries + f", and 0 in the other {np.sum(row == 0)}" * (not row.all())
