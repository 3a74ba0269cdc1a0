"""Tasks whose targets come from the graphs themselves. The third kind is `LinkTask`."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import issparse

from tinygnn import features, wl
from tinygnn.autograd import Tensor
from tinygnn.graph import Graph, batch
from tinygnn.randomness import Seed, generator
from tinygnn.splits import Scaling, Split, negative_edges, num_non_edges
from tinygnn.splits.indices import checked_split
from tinygnn.train.objectives import LINKS, REGRESSION
from tinygnn.train.tasks import GraphTask, NodeTask
from tinygnn.transforms.pairs import pair_keys


class NodeStatisticsTask(NodeTask):
    """Regress the `statistics` of `features.compute`, with one output for each of their columns.

    They are standardised on the training nodes, so guessing the mean has an RMSE of about 1.
    `split` divides the nodes.

    >>> star = Graph.from_edges([(0, 1), (0, 2), (0, 3)])
    >>> NodeStatisticsTask(star, Split([0, 1], [2], [3]), "degree").graph.y.T.tolist()
    [[1.0, -1.0, -1.0, -1.0]]
    """

    def __init__(self, graph: Graph, split: Split, statistics: str = "clustering,pagerank") -> None:
        values, split = features.compute(graph, statistics), checked_split(split, graph.num_nodes)
        values = values.toarray() if issparse(values) else values
        self.scaling = Scaling.fit(values[split.train])
        super().__init__(
            graph.replace(y=self.scaling(Graph([], x=values)).x, y_level="node"), split, REGRESSION
        )


class IsomorphismTask(GraphTask):
    """Are two graphs the same but for node order? For a model such as `models.Siamese`.

    Each graph is paired with a shuffled copy (label 1) and with a shuffled copy in which one edge
    has moved (label 0). The second pair is kept only if 1-WL proves that its graphs differ, so no
    label is wrong. In a batch, graphs 2i and 2i + 1 are pair i. Edge weights and edge features are
    dropped, and a graph without x gets a column of ones.

    `split` divides the `graphs`, and a batch has `batch_size` pairs.
    """

    def __init__(
        self, graphs: Sequence[Graph], split: Split, batch_size: int = 32, *, rng: Seed = None
    ) -> None:
        rng, split = generator(rng), checked_split(split, len(graphs))
        originals = [_plain(graph) for graph in graphs]
        edited = [_with_one_edge_moved(graph, rng) for graph in originals]
        before, after = wl.graph_classes(originals + edited).reshape(2, -1)
        differing = np.flatnonzero(before != after).tolist()

        self.pairs = [_pair(graph, graph, 1, rng) for graph in originals]
        self.pairs += [_pair(originals[i], edited[i], 0, rng) for i in differing]
        source = [*range(len(graphs)), *differing]  # both pairs of a graph go where the graph goes
        parts = Split(*(np.flatnonzero(np.isin(source, part)) for part in split))
        super().__init__(self.pairs, parts, batch_size, LINKS)

    def select(self, output: Tensor, batch: Graph) -> tuple[Tensor, np.ndarray]:
        return output.reshape(-1), batch.y[::2]


def _plain(graph: Graph) -> Graph:
    x = np.ones((graph.num_nodes, 1), np.float32) if graph.x is None else graph.x
    return Graph(graph.edge_index, graph.num_nodes, x)


def _with_one_edge_moved(graph: Graph, rng: np.random.Generator) -> Graph:
    """An empty graph only gains an edge, and a complete one only loses one."""
    directed = not graph.is_undirected()
    new = negative_edges(graph, min(1, num_non_edges(graph)), rng=rng)
    keys = pair_keys(graph.edge_index, graph.num_nodes, directed)
    kept = graph.edge_index[:, keys != rng.choice(keys)] if len(keys) else graph.edge_index
    return graph.replace(edge_index=np.hstack([kept, new] if directed else [kept, new, new[::-1]]))


def _pair(g: Graph, h: Graph, label: int, rng: np.random.Generator) -> Graph:
    """g beside h, whose nodes are shuffled. Both carry the label."""
    new = rng.permutation(h.num_nodes)
    shuffled = h.replace(edge_index=new[h.edge_index], x=h.x[np.argsort(new)])
    return batch([g, shuffled]).replace(y=[label, label], y_level="graph")
