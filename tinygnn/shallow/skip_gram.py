"""Skip-gram with negative sampling (Mikolov et al. 2013, https://arxiv.org/abs/1310.4546)."""

import numpy as np

from tinygnn import nn
from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator
from tinygnn.shallow.rows import SparseEmbedding


class SkipGram(nn.Module):
    """Each node has a vector z, its `embedding`, and a vector c, as another's `context`.

    For each u and v at most `window` steps apart on a walk, the loss has the term

        -ln sigmoid(z[u] . c[v]) - negatives * mean over noise nodes n of ln sigmoid(-z[u] . c[n])

    num_nodes, channels  the shape of both tables
    window               how many steps apart two nodes still count as close
    negatives            how much the noise nodes weigh against one true pair

    All pairs of a walk share its noise nodes, so their scores are one small matrix product.

    >>> model = SkipGram(3, 8, window=1, negatives=5)  # c starts at 0, so each sigmoid is 1/2
    >>> loss = model(np.array([[0, 1]]), noise=np.array([[2]]))
    >>> round(loss.item() / np.log(2).item(), 3)  # 2 pairs of 1 + 5 terms, over 2 places
    6.0
    """

    def __init__(
        self, num_nodes: int, channels: int, window: int, negatives: float, *, rng: Seed = None
    ) -> None:
        self.window, self.negatives = window, negatives
        start = generator(rng).random((num_nodes, channels), np.float32) - 0.5
        self.embedding = SparseEmbedding(start / channels)
        self.context = SparseEmbedding(np.zeros_like(start))

    def forward(
        self, walks: np.ndarray, noise: np.ndarray, counted: np.ndarray | None = None
    ) -> Tensor:
        """The loss for each place on the walks.

        walks    (B, L) nodes
        noise    (B, K) nodes
        counted  (B, L) False where a walk has ended
        """
        place, num_noise = np.arange(walks.shape[1]), noise.shape[1]
        apart = abs(place[:, None] - place)
        is_pair = (apart > 0) & (apart <= self.window)  # (L, L)
        if counted is not None:
            is_pair = is_pair & counted[:, :, None] & counted[:, None, :]
        noise_weight = is_pair.sum(axis=-1, keepdims=True) * self.negatives / num_noise
        weight = np.concatenate([is_pair, noise_weight.repeat(num_noise, -1)], -1, dtype=np.float32)
        sign = np.repeat(np.float32([-1, 1]), [len(place), num_noise])

        z = self.embedding(walks)  # (B, L, channels)
        c = self.context(np.hstack([walks, noise]))  # (B, L + K, channels)
        scores = z @ c.transpose(1, 2)  # (B, L, L + K)
        return (F.softplus(sign * scores) * weight).sum() / walks.size  # -ln sigmoid(-x)
