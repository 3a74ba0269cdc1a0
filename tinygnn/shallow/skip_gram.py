"""Skip-gram with negative sampling (Mikolov et al. 2013, https://arxiv.org/abs/1310.4546)."""

import numpy as np

from tinygnn import nn
from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator
from tinygnn.shallow.rows import SparseEmbedding


def closeness(apart: np.ndarray, window: int) -> np.ndarray:
    """The weight of two nodes that many steps `apart`: it falls evenly across the `window`.

    >>> closeness(np.arange(4), window=2)
    array([0. , 1. , 0.5, 0. ])
    """
    return (apart > 0) * np.maximum(window + 1 - apart, 0) / window


class SkipGram(nn.Module):
    """Each node has a vector z, its `embedding`, and a vector c, as another's `context`.

    For each u and v on one walk, the loss has their `closeness` times

        -ln sigmoid(z[u] . c[v]) - negatives * mean over noise nodes n of ln sigmoid(-z[u] . c[n])

    num_nodes, channels  the shape of both tables
    window               how many steps apart two nodes still count as close
    negatives            how much the noise nodes weigh against one true pair

    A walk's noise nodes come from the other walks of the batch. So a node is pushed away as often
    as it is pulled, which steadies the gradient, and all scores are one small matrix product.

    Mikolov et al. 2013, https://arxiv.org/abs/1310.4546

    >>> model = SkipGram(4, 8, window=1, negatives=5)  # c starts at 0, so each sigmoid is 1/2
    >>> loss = model(np.array([[0, 1], [2, 3]]))
    >>> round(loss.item() / np.log(2).item(), 3)  # each place has one pair, of 1 + 5 terms
    6.0
    """

    def __init__(
        self, num_nodes: int, channels: int, window: int, negatives: float, *, rng: Seed = None
    ) -> None:
        self.window, self.negatives = window, negatives
        start = generator(rng).random((num_nodes, channels), np.float32) - 0.5
        self.embedding = SparseEmbedding(start / channels)
        self.context = SparseEmbedding(np.zeros_like(start))

    def forward(self, walks: np.ndarray, counted: np.ndarray | None = None) -> Tensor:
        """The loss for each place on the `walks` (B, L). `counted` is False where one has ended."""
        count, place = len(walks), np.arange(walks.shape[1])
        other = (np.arange(count)[:, None] + 1 + place % max(count - 1, 1)) % count
        noise = walks[other, place]  # (B, L): each place is taken from another walk

        pull = closeness(abs(place[:, None] - place), self.window)  # (L, L)
        share = np.full(len(place), 1 / len(place))  # of each noise node
        if counted is not None:
            pull = pull * counted[:, :, None] * counted[:, None, :]
            share = counted[other, place][:, None, :]
            share = share / share.sum(axis=-1, keepdims=True)
        push = self.negatives * pull.sum(axis=-1, keepdims=True) * share
        weight = np.concatenate([pull, push], axis=-1, dtype=np.float32) / walks.size
        sign = np.repeat(np.array([-1, 1], np.float32), len(place))

        z = self.embedding(walks)  # (B, L, channels)
        c = self.context(np.hstack([walks, noise]))  # (B, 2 L, channels)
        scores = z @ c.transpose(1, 2)  # (B, L, 2 L)
        return (F.softplus(sign * scores) * weight).sum()  # softplus(-x) = -ln sigmoid(x)
