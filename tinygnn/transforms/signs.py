"""An eigenvector is as good as its negative, so a model should not rely on the sign."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator


def flip_signs(graph: Graph, columns: ArrayLike, centre: ArrayLike = 0, rng: Seed = None) -> Graph:
    """Negate each of these `columns` of x with chance 1/2, for each graph of a batch on its own.

    Do so in each training step to a Laplacian encoding (Dwivedi et al. 2020),
    https://arxiv.org/abs/2003.00982. `centre` is what 0 has become in columns that were
    standardised, and `rng` seeds the draws.

    >>> flip_signs(Graph([], x=[[1.0, 2.0], [3.0, 4.0]]), [1], rng=0).x.tolist()
    [[1.0, -2.0], [3.0, -4.0]]
    """
    columns = np.asarray(columns, np.int64)
    x = graph.x.toarray() if issparse(graph.x) else np.array(graph.x)
    signs = generator(rng).choice([1, -1], (graph.num_graphs, len(columns)))
    x[:, columns] = centre + signs[graph.batch] * (x[:, columns] - centre)
    return graph.replace(x=csr_array(x) if issparse(graph.x) else x)
