"""Feature scaling that learns from the training rows only."""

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
    def fit(cls, x: Any) -> Scaling:
        """A sparse x is not centred, so that it stays sparse. A constant column is not divided."""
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
        return cls(mean, np.where(std > 1e-12 * abs(mean), std, 1))

    def __call__(self, graph: Graph) -> Graph:
        x = graph.x
        if x is None or x.shape[1:] != self.mean.shape:
            raise ValueError(f"this scaling is for a graph with {len(self.mean)} node features")
        stays_sparse = issparse(x) and not self.mean.any()
        scaled = x @ diags_array(1 / self.std) if stays_sparse else (x - self.mean) / self.std
        return graph.replace(x=scaled.astype(np.float64 if x.dtype == np.float64 else np.float32))
