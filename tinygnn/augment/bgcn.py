"""The Bayesian GCN (Zhang et al. 2019): the observed graph is one draw from a block model.

    P(u, v are joined) = delta + sum over k of pi[u, k] pi[v, k] (beta[k] - delta)

pi[u] is node u's share in each community, beta[k] the density within community k, and delta the
density between communities. The prediction is an average over graphs and weights.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tinygnn import sparse, train
from tinygnn.augment.pairs import draw_pairs, edit, simple_graph, unlinked
from tinygnn.augment.trainer import Redrawn, Result, Trainer, is_multi_label, probabilities
from tinygnn.autograd import no_grad
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.transforms import drop_edges

REFIT_EVERY = 20  # epochs
BURN_IN = 0.4  # the share of the epochs whose predictions are not averaged


class BlockModel(NamedTuple):
    """pi is (N, communities) with rows that sum to 1, beta (communities,), delta a number.

    Zhang et al. 2019, https://arxiv.org/abs/1811.11103
    """

    pi: np.ndarray
    beta: np.ndarray
    delta: float

    @classmethod
    def fit(cls, graph: Graph, guess: np.ndarray, steps: int = 10) -> "BlockModel":
        """By expectation-maximisation, from a `guess` of pi that counts as one edge of each node.

        Each of the `steps` shares every edge out among the terms of its probability, and then sets
        each term to what would, on average, give the edges that it got.

        >>> two_triangles = Graph.from_edges([(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)])
        >>> model = BlockModel.fit(two_triangles, np.eye(2).repeat(3, axis=0))
        >>> model.beta.round(2).tolist(), round(model.delta, 2)
        ([1.0, 1.0], 0.0)
        """
        n, guess, tiny = graph.num_nodes, np.asarray(guess), 1e-12
        if guess.ndim != 2 or len(guess) != n or not (guess >= 0).all():
            raise ValueError(f"guess needs a row of shares, from 0, for each of the {n} nodes")
        edges = simple_graph(graph).edges  # each pair counts twice
        pi = guess = (guess + tiny) / (guess + tiny).sum(axis=1, keepdims=True, dtype=np.float64)
        everyone = max(n * (n - 1), 1)
        delta = len(edges) / everyone / 2
        extra = np.full(pi.shape[1], delta * pi.shape[1])  # beta - delta
        for _ in range(steps):
            inverse = 1 / (delta + sparse.edge_dot(edges, pi * extra, pi) + tiny)
            got = pi * extra * sparse.neighbour_sum(edges, pi, inverse)  # (N, communities)
            delta *= inverse.sum() / everyone
            pi = (got + guess) / (got + guess).sum(axis=1, keepdims=True)
            extra = got.sum(axis=0) / np.maximum(pi.sum(axis=0) ** 2 - (pi * pi).sum(axis=0), 1)
        return cls(pi, extra + delta, float(delta))

    def sample(self, graph: Graph, share: float = 1.0, *, rng: Seed = None) -> Graph:
        """`graph` with this `share` of its edges replaced by edges drawn from the model.

        P is the rate of `draw_pairs`, which for a sparse graph is all but the same thing.
        """
        rng, everyone = generator(rng), np.ones((len(self.pi), 1))
        z = np.hstack([self.pi * np.sqrt(self.beta - self.delta), everyone * np.sqrt(self.delta)])
        kept = drop_edges(graph, share, rng=rng)
        return edit(kept, add=unlinked(kept, draw_pairs(graph, np.sqrt(share) * z, rng)))


def bgcn(trainer: Trainer, share: float = 1.0) -> Result:
    """Train the plain model for half as long again on sampled graphs, and average its predictions.

    The paper replaces every edge, which is `share=1`.
    """
    plain, graph, epochs = trainer.plain, trainer.graph, max(trainer.epochs // 2, 1)
    model = trainer.fresh_model()
    model.load_state_dict(plain.model.state_dict())
    blocks, sampled = BlockModel.fit(graph, probabilities(plain)), graph
    total, count = np.zeros(plain.output.shape), 0

    def draw() -> Graph:
        nonlocal sampled
        sampled = blocks.sample(graph, share)
        return sampled

    @no_grad()
    def after_epoch(history: train.History) -> None:
        nonlocal blocks, total, count
        done = len(history.train_loss)
        if done > BURN_IN * epochs:
            total += probabilities(plain, model.eval()(graph.x, sampled).data)
            count += 1
        if done % REFIT_EVERY == 0 and done < epochs:
            blocks = BlockModel.fit(graph, probabilities(plain, model.eval()(graph.x, graph).data))

    task = Redrawn(trainer.task, draw)
    result = trainer.train(
        task, model, epochs=epochs, validate=False, patience=None, on_epoch=after_epoch
    )
    mean = (total / count).clip(1e-7, 1 - 1e-7)
    logits = np.log(mean / (1 - mean) if is_multi_label(plain) else mean)
    output = logits.astype(plain.output.dtype)
    # No epoch is chosen here, so the history to show is that of the first stage.
    return replace(result, output=output, inductive=False, history=plain.history)
