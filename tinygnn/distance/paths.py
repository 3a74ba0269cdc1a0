"""What lies behind the numbers: the edits themselves, and the common subgraph itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tinygnn.distance.branching import Solution
from tinygnn.distance.jobs import PairList
from tinygnn.distance.methods import Method
from tinygnn.graph import Graph


class Edit(NamedTuple):
    """One edit: its `kind` and the `nodes` that it touches, such as ("delete edge", (0, 2))."""

    kind: str
    nodes: tuple[int, ...]


@dataclass(frozen=True, repr=False)
class EditPath:
    """The `edits` that turn g into h. Nodes keep g's numbers, and inserted ones come after them.

    image   the node of h that each of these nodes becomes, or -1 if it is deleted
    labels  (2, nodes) each node's label as a number, before and after; -1 where it does not exist
    exact   whether it is proven that no path is shorter
    """

    g: Graph
    h: Graph
    edits: list[Edit]
    image: np.ndarray
    labels: np.ndarray
    exact: bool

    def __len__(self) -> int:
        return len(self.edits)

    def __repr__(self) -> str:
        steps = [f"{kind} {'-'.join(map(str, nodes))}" for kind, nodes in self.edits]
        return f"EditPath({', '.join(steps)}{'' if self.exact else '; maybe not the shortest'})"


def _matches(how: Method, g: Graph, h: Graph) -> tuple[PairList, np.ndarray, bool]:
    """(the pair, the 2 x k nodes of g and h that the method matches, whether that is optimal)"""
    pairs, solutions = PairList.zipped([g], [h]), list[Solution]()
    pairs.solve(how, lambda _, solution: solutions.append(solution))
    lower, upper, image = (part[0] for part in solutions[0])
    how.answer(*how.measured(lower, upper, len(image)))  # raises, if "exact" was not
    small, large = sorted([g.num_nodes, h.num_nodes])
    matches = np.stack([np.arange(small), image[:small]])[:, image[:small] < large]
    return pairs, matches[::-1] if pairs.turned[0] else matches, bool(lower == upper)


def edit_path(g: Graph, h: Graph, method: str = "exact", **effort: int) -> EditPath:
    """A shortest list of edits from g to h; with "beam" or "hungarian", a short one.

    `method` and `effort` (`width` or `limit`) are as for `ged`. The result is an `EditPath`.

    >>> edit_path(Graph.from_edges([(0, 1)], x=[6, 8]), Graph([], x=[7]))
    EditPath(delete edge 0-1, delete node 1, relabel node 0)
    """
    if method == "hausdorff":
        raise ValueError("the Hausdorff bound has no path: choose exact, beam or hungarian")
    pairs, (kept, target), exact = _matches(Method("ged", method, **effort), g, h)
    inserted = np.setdiff1d(np.arange(h.num_nodes), target)
    image = np.concatenate([np.full(g.num_nodes, -1), inserted])
    image[kept] = target
    source = np.argsort(image)[len(image) - h.num_nodes :]  # of each node of h

    before, after = labels = np.full((2, len(image)), -1)
    before[: g.num_nodes], after[source] = pairs.graphs[0].labels, pairs.graphs[-1].labels
    old, new = (
        {(u, v) for u, v in ends.T.tolist() if u < v}
        for ends in (g.edge_index, source[h.edge_index])
    )
    places: dict[str, list] = {  # in an order in which no edge ever lacks an end
        "delete edge": sorted(old - new),
        "delete node": np.argwhere(after < 0).tolist(),
        "relabel node": np.argwhere((before != after) & (labels >= 0).all(axis=0)).tolist(),
        "insert node": np.argwhere(before < 0).tolist(),
        "insert edge": sorted(new - old),
    }
    edits = [Edit(kind, tuple(nodes)) for kind, found in places.items() for nodes in found]
    return EditPath(g, h, edits, image, labels, exact)


def common_subgraph(g: Graph, h: Graph, method: str = "exact", **effort: int) -> np.ndarray:
    """(2, k): the nodes of a largest common induced subgraph in g, and their partners in h.

    `method` is "exact", or "beam", which may find a smaller one. `effort` is the `width` or `limit`
    of `ged`.

    >>> common_subgraph(Graph([], x=[6, 8, 7]), Graph([], x=[7, 6])).tolist()
    [[0, 2], [1, 0]]
    """
    matches = _matches(Method("mcs", method, **effort), g, h)[1]
    return matches[:, np.argsort(matches[0])]
