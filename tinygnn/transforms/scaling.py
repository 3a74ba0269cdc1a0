"""Feature scaling: of columns, learnt from the training rows only, and of rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import diags_array, issparse

from tinygnn.graph import Graph


@dataclass(frozen=True, eq=False)
class Scaling:
    """x' = (x - mean) / std for each column. Fit it on the training rows, and call it on any graph.

    >>> Scaling.fit([[1.0], [3.0]])(Graph([], x=[[2.0], [5.0]])).x.tolist()
    [[0.0], [3.0]]
    """

    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def fit(cls, x: Any, noise: float = 0.0) -> Scaling:
        """A sparse x is not centred, so that it stays sparse. A constant column is not divided.

        A column whose std is below `noise` is left as it is, or rounding would become a signal.
        """
        if np.ndim(x) != 2 or not np.shape(x)[0]:
            raise ValueError("scaling needs training features x of shape (rows, features)")
        if issparse(x):
            std = np.sqrt(x.astype(np.float64).power(2).sum(axis=0) / x.shape[0]).reshape(-1)
            mean = np.zeros(x.shape[1])
        else:
            x = np.asarray(x)
            mean = x.mean(axis=0, dtype=np.float64)
            std = np.std(x, axis=0, dtype=np.float64, mean=mean[None])
        if not np.isfinite(std).all():
            raise ValueError(f"column {np.argmin(np.isfinite(std))} of x holds NaN or infinity")
        is_noise = std < noise
        is_constant = is_noise | (std <= 1e-12 * abs(mean))
        return cls(np.where(is_noise, 0, mean), np.where(is_constant, 1, std))

    def __call__(self, graph: Graph) -> Graph:
        x = graph.x
        if x is None or x.shape[1:] != self.mean.shape:
            raise ValueError(f"this scaling is for a graph with {len(self.mean)} node features")
        stays_sparse = issparse(x) and not self.mean.any()
        scaled = x @ diags_array(1 / self.std) if stays_sparse else (x - self.mean) / self.std
        return graph.replace(x=scaled.astype(np.float64 if x.dtype == np.float64 else np.float32))


def normalize_features(graph: Graph) -> Graph:
    """Divide each row of x by the sum of its absolute values. Zero rows stay zero.

    >>> normalize_features(Graph([], x=[[1.0, 3.0], [0.0, 0.0]])).x.tolist()
    [[0.25, 0.75], [0.0, 0.0]]
    """
    if graph.x is None or graph.x.ndim != 2:
        raise ValueError("normalize_features needs a graph whose x has shape (nodes, features)")
    x = graph.x if graph.x.dtype.kind == "f" else graph.x.astype(np.float32)
    total = abs(x).sum(axis=1)
    return graph.replace(x=diags_array(1 / np.where(total > 0, total, 1)) @ x)
