"""Features by name, as in "degree,pagerank,cycles:6", and their scaling."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array, hstack, issparse

from tinygnn.features import basic
from tinygnn.features.adjacency import graph_size
from tinygnn.features.counting import clique_counts, homomorphism_counts, subgraph_counts
from tinygnn.features.cycles import cycle_counts
from tinygnn.features.distances import closeness
from tinygnn.features.paths import betweenness
from tinygnn.features.ranking import pagerank
from tinygnn.features.spectral import eigenvector_centrality, laplacian_encoding
from tinygnn.features.triads import clustering, triangles
from tinygnn.features.walks import closed_walks, random_walk_encoding
from tinygnn.graph import Graph
from tinygnn.transforms.scaling import Scaling

MAX_DEGREE = 256  # the most that "onehot-degree" chooses by itself


class Feature(NamedTuple):
    function: Callable[..., Any]
    # What follows the colon, if it is left out: a number or, with `takes_pattern`, a pattern.
    size: Callable[[Graph], int | str] | None = None
    # Evens out a heavy tail, before the values are standardised. None: they are fine as they are.
    squash: Callable[[np.ndarray, Graph], np.ndarray] | None = None
    uses_edges: bool = True  # then it can leak held-out edges: see `splits.audit`
    costly: bool = False  # whether it takes about nodes x edges steps
    title: str = ""  # its name in a message, if that is another
    takes_pattern: bool = False


def _log(values: np.ndarray, graph: Graph) -> np.ndarray:
    return np.log1p(values)


def _signed_log(values: np.ndarray, graph: Graph) -> np.ndarray:
    return np.arcsinh(values)


def _log_share(values: np.ndarray, graph: Graph) -> np.ndarray:
    """For shares of a whole, which would otherwise shrink as graphs grow."""
    return np.log1p(values * graph_size(graph)[:, None])


def _log_unit(values: np.ndarray, graph: Graph) -> np.ndarray:
    """For vectors of length 1. arcsinh is a logarithm that takes both signs."""
    return np.arcsinh(values * np.sqrt(graph_size(graph))[:, None])


def _same(values: np.ndarray, graph: Graph) -> np.ndarray:
    return values


FEATURES = {
    "constant": Feature(basic.constant, uses_edges=False),
    "id": Feature(
        basic.one_hot_id, lambda graph: np.diff(graph.ptr).max(initial=0), uses_edges=False
    ),
    "degree": Feature(basic.degree, squash=_log),
    "out-degree": Feature(lambda g: g.out_degree, squash=_log),
    "total-degree": Feature(
        lambda g: g.in_degree + g.out_degree, squash=_log, title="total degree"
    ),
    "weighted-degree": Feature(basic.weighted_degree, squash=_signed_log, title="weighted degree"),
    "onehot-degree": Feature(
        basic.one_hot_degree, lambda graph: min(graph.in_degree.max(initial=0), MAX_DEGREE)
    ),
    "pagerank": Feature(pagerank, squash=_log_share, title="PageRank"),
    "clustering": Feature(clustering, squash=_same),
    "triangles": Feature(triangles, squash=_log, title="triangle count"),
    "eigenvector": Feature(
        eigenvector_centrality, squash=_log_unit, costly=True, title="eigenvector centrality"
    ),
    "closeness": Feature(closeness, squash=_same, costly=True),
    "betweenness": Feature(betweenness, squash=_log_share, costly=True),
    "cycles": Feature(cycle_counts, lambda graph: 6, _log),
    "cliques": Feature(clique_counts, lambda graph: 4, _log),
    "subgraphs": Feature(subgraph_counts, lambda graph: "triangle", _log, takes_pattern=True),
    "homomorphisms": Feature(
        homomorphism_counts, lambda graph: "triangle", _log, takes_pattern=True
    ),
    "walks": Feature(closed_walks, lambda graph: 6, _log),
    "random-walk": Feature(random_walk_encoding, lambda graph: 8, _same),
    "laplacian": Feature(laplacian_encoding, lambda graph: 8, _log_unit),
}


# For a graph without features. Constants would do for a sum, but under a mean, a max or attention
# all nodes would stay alike.
DEFAULT_SPEC = "onehot-degree,degree"


def compute(graph: Graph, spec: str, dtype: DTypeLike = np.float32) -> Any:
    """(N, k): the features named in `spec` side by side, unscaled. Sparse if it names "id".

    >>> compute(Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3)]), "degree,cycles:3").tolist()
    [[2.0, 1.0], [2.0, 1.0], [3.0, 1.0], [1.0, 0.0]]
    """
    return _side_by_side([_columns(graph, *item) for item in _parse(spec, graph)], dtype)


@dataclass(frozen=True)
class Featurizer:
    """Adds scaled features to x, in the same columns and on the same scale for every graph.

    `fit` fixes the widths, and the mean and spread of each column that is not one-hot, from the
    training data alone. The fields are plain, so `Featurizer(**asdict(fitted))` restores it. `spec`
    lists the features, as for `compute`. `mean` and `std` have a list for each of them.

    >>> featurizer = Featurizer.fit(Graph.from_edges([(0, 1), (1, 2)]), "onehot-degree,degree")
    >>> featurizer.spec, featurizer(Graph.from_edges([(0, 1), (0, 2), (0, 3)])).x.shape
    ('onehot-degree:2,degree', (4, 4))
    """

    spec: str
    mean: list[list[float]]  # for each feature, for each of its columns
    std: list[list[float]]

    @classmethod
    def fit(cls, graph: Graph, spec: str, nodes: ArrayLike | None = None) -> Featurizer:
        """From the training graph (or batch), and from only these `nodes` of it if given.

        `spec` lists the features, such as "degree,pagerank".
        """
        items, mean, std = _parse(spec, graph), [], []
        training = np.arange(graph.num_nodes)
        if nodes is not None:
            training = training[np.atleast_1d(nodes)] if np.size(nodes) else training[:0]
        for name, sizes in items:
            centre = spread = np.empty(0)
            if squash := FEATURES[name].squash:
                values = squash(_columns(graph, name, sizes), graph)[training]
                if not len(values):
                    raise ValueError("scaling features needs at least one training node")
                scaling = Scaling.fit(values, noise=1e-8)
                centre, spread = scaling.mean, scaling.std
            mean.append(centre.tolist())
            std.append(spread.tolist())
        return cls(",".join(":".join(map(str, (name, *sizes))) for name, sizes in items), mean, std)

    def __call__(self, graph: Graph) -> Graph:
        """The graph with these features after any that it has."""
        items = _parse(self.spec, graph)
        parts = [] if graph.x is None else [graph.x.reshape(graph.num_nodes, graph.num_features)]
        for (name, sizes), mean, std in zip(items, self.mean, self.std):
            values, squash = _columns(graph, name, sizes), FEATURES[name].squash
            parts.append((squash(values, graph) - mean) / std if squash else values)
        double = graph.x is not None and graph.x.dtype == np.float64
        return graph.replace(x=_side_by_side(parts, np.float64 if double else np.float32))


def _parse(spec: str, graph: Graph) -> list[tuple[str, tuple[int | str, ...]]]:
    """Each feature's name, and the arguments that its function takes after the graph."""
    if not isinstance(graph, Graph) or not isinstance(spec, str):
        raise TypeError(
            'expected one tinygnn Graph and a spec such as "degree,pagerank": tg.batch joins '
            "several graphs, and Graph.from_networkx converts one"
        )
    items: list[tuple[str, tuple[int | str, ...]]] = []
    for item in spec.split(","):
        name, colon, number = (word.strip() for word in item.partition(":"))
        if name not in FEATURES:
            raise ValueError(f"there is no feature {name!r}: choose from {', '.join(FEATURES)}")
        size = FEATURES[name].size
        if colon and size is None:
            raise ValueError(f"the feature {name} takes no number, but got {item.strip()!r}")
        if size and FEATURES[name].takes_pattern:
            items.append((name, (number if colon else size(graph),)))
            continue
        if colon and not number.isdecimal():
            raise ValueError(f"{item.strip()!r} needs a whole number after the colon: {name}:6")
        items.append((name, () if size is None else (int(number or size(graph)),)))
    return items


def _columns(graph: Graph, name: str, sizes: tuple[int | str, ...]) -> Any:
    """Kept with the graph, so that repeated runs and folds compute a feature once."""
    values = graph.cached(("feature", name, sizes), lambda: FEATURES[name].function(graph, *sizes))
    return values[:, None] if values.ndim == 1 else values


def _side_by_side(parts: list[Any], dtype: DTypeLike) -> Any:
    if any(map(issparse, parts)):
        return hstack([csr_array(part) for part in parts], format="csr", dtype=dtype)
    return np.concatenate(parts, axis=1, dtype=dtype, casting="unsafe")
