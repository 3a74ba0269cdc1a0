"""What an explainer returns."""

from dataclasses import dataclass

import numpy as np

from tinygnn.graph import Graph


@dataclass(frozen=True, repr=False)
class Explanation:
    """How much each edge mattered to one prediction.

    graph       the graph that the model read
    importance  (E,) 0 or more. Both directions of an undirected edge have the same.
    node        whose prediction it is; None for the whole graph's
    target      the column of the output that is explained: the class, for a classifier
    """

    graph: Graph
    importance: np.ndarray
    node: int | None
    target: int

    def top(self, k: int = 6) -> np.ndarray:
        """The numbers of the `k` edges that mattered most, best first.

        An undirected edge is listed once, and one of no importance is not listed.

        >>> path = Graph([[0, 1, 1, 2], [1, 0, 2, 1]])
        >>> Explanation(path, np.array([0.2, 0.2, 0.9, 0.9]), 1, 0).top(2)
        array([2, 0])
        """
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}")
        graph, listed = self.graph, self.importance > 0
        if graph.is_undirected():
            listed &= graph.senders <= graph.receivers
        edges = np.flatnonzero(listed)
        return edges[np.argsort(-self.importance[edges], kind="stable")[:k]]

    def __repr__(self) -> str:
        edges = list(map(tuple, self.graph.edge_index.T[self.top()].tolist()))
        subject = "the graph" if self.node is None else f"node {self.node}"
        return f"Explanation(output {self.target} of {subject}, top edges {edges})"
