"""Losses on all the pairs of a batch: z is (B, D) embeddings, and `target` is (B, B).

Encoding B graphs once gives B (B - 1) / 2 pairs, so a pair costs a dot product and not two GNNs.
"""

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F

SHARPNESS = 8.0  # how strongly `ranking_loss` favours the nearest graphs


def squared_distances(z: Tensor) -> Tensor:
    """|z[i] - z[j]|^2 = |z[i]|^2 + |z[j]|^2 - 2 z[i] . z[j]"""
    z = z - z.mean(0, keepdim=True)  # far from the origin, the subtraction would lose digits
    squares = (z * z).sum(1, keepdim=True)
    return squares + squares.T - 2 * (z @ z.T)


def _mean_over_pairs(values: Tensor) -> Tensor:
    count = len(values)
    return (values * (1 - np.eye(count, dtype=values.dtype))).sum() / (count * (count - 1))


def distance_loss(z: Tensor, target: np.ndarray) -> Tensor:
    """The mean of (|z[i] - z[j]|^2 - d[i, j])^2, as in multidimensional scaling.

    >>> distance_loss(Tensor([[0.0], [2.0]]), np.array([[0, 1], [1, 0]], "f4")).item()
    9.0
    """
    return _mean_over_pairs((squared_distances(z) - target) ** 2)


def similarity_loss(z: Tensor, target: np.ndarray) -> Tensor:
    """The mean of (z[i] . z[j] - s[i, j])^2.

    >>> similarity_loss(Tensor([[1.0], [3.0]]), np.ones((2, 2), "f4")).item()
    4.0
    """
    return _mean_over_pairs((z @ z.T - target) ** 2)


def ranking_loss(z: Tensor, target: np.ndarray) -> Tensor:
    """The mean of (|z[i] - z[j]| - d[i, j])^2, plus a term for getting the nearest graphs right.

    Each graph i picks a neighbour j with probability softmax(-SHARPNESS d[i, j]). The second term
    is the cross-entropy between its picks under the true distances and under the embedded ones.
    Both are in units of the mean true distance. Most pairs are far apart, so the first term alone
    spends little on the near ones, which are what a search returns.
    """
    unit = float(target.mean()) or 1.0
    found = (squared_distances(z).clamp(min=0) / unit**2 + 1e-4).sqrt()  # sqrt has no slope at 0
    true = target / unit
    not_itself = -1e4 * np.eye(len(z), dtype=z.dtype)
    picks = F.softmax(not_itself - SHARPNESS * true, 1).data
    cross_entropy = -(F.log_softmax(not_itself - SHARPNESS * found, 1) * picks).sum(1).mean()
    return _mean_over_pairs((found - true) ** 2) + cross_entropy


LOSSES = {"ranking": ranking_loss, "distance": distance_loss, "similarity": similarity_loss}
