"""Draw a graph from an edge predictor so that gradients pass through the draw, for GAug-O."""

import math

import numpy as np

from tinygnn import nn, splits
from tinygnn.augment.pairs import draw_pairs, edit, links, unlinked
from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator

MARGIN = 2.0  # non-edges that are tried for each one that is switched on
FAR = 4  # further non-edges for each node, which only carry gradients
EPSILON = 1e-6  # keeps logit(P) finite


def relaxed_bernoulli(p: TensorLike, noise: np.ndarray, temperature: float = 1.0) -> Tensor:
    """1 where noise < p, else 0, with the gradient of a smooth step: "straight-through".

        soft = sigmoid((logit p - logit noise) / temperature)

    For uniform noise the result is 1 with probability p, at every temperature. (The formula that
    the paper prints, with Gumbel noise on ln p, would keep a certain edge only 63% of the time.)

    >>> p = Tensor([0.5, 0.2], requires_grad=True)
    >>> on = relaxed_bernoulli(p, np.array([0.5 - 1e-7, 0.8]))
    >>> on.sum().backward()
    >>> on.numpy().tolist(), p.grad.round(2).tolist()  # soft (1 - soft) / (p (1 - p))
    ([1.0, 0.0], [1.0, 0.3...])
    """
    if not temperature > 0:
        raise ValueError(f"the temperature must be above 0, not {temperature}")
    p = as_tensor(p)
    soft = F.sigmoid((_logit(p) - _logit(Tensor(noise).astype(p.dtype))) / temperature)
    return (soft - soft.detach()) + (noise < p.data).astype(p.dtype)


def _logit(p: Tensor) -> Tensor:
    p = p.clamp(EPSILON, 1 - EPSILON)
    return (p / (1 - p)).log()


def sample_graph(
    graph: Graph,
    z: TensorLike,
    alpha: float,
    temperature: float = 1.0,
    new_degree: float = math.inf,
    *,
    rng: Seed = None,
) -> Graph:
    """A' ~ Bernoulli(P), as a graph of candidate edges whose gates are 0 or 1 and have gradients.

        P = alpha z z^T / max(z z^T) + (1 - alpha) A

    A pair is on if its noise is below its P. Three kinds of pair are built, and the rest are off:

    old    every edge
    near   the non-edges whose noise is below q = 1 - exp(-MARGIN P), which `draw_pairs` finds
           without looking at the others. Those that are on are among them.
    far    a uniform sample of the other non-edges. They are off, but the loss can ask for them.
           Each one's gradient is scaled to stand for all that were not sampled.

    If a node would get more than `new_degree` new edges on average, P is scaled down for all
    non-edges, so that the cost grows with N and not with N^2. The gradient is that of a relaxed
    Bernoulli draw, which is softer at a higher `temperature`.

    Zhao et al. 2021, https://arxiv.org/abs/2006.06830
    """
    if not 0 <= alpha <= 1 or not new_degree >= 0:
        raise ValueError(f"alpha is from 0 to 1 and new_degree from 0, not {alpha}, {new_degree}")
    z = as_tensor(z)
    if z.ndim != 2 or not 0 < len(z) == graph.num_nodes or not ((z >= 0) & (z < np.inf)).all():
        raise ValueError("z needs a row for each of 1 or more nodes, finite and not negative")
    rng, (old, _, pair_of_edge), n = generator(rng), links(graph), graph.num_nodes
    # By Cauchy and Schwarz, the largest entry of z z^T is on its diagonal.
    z = z / ((z * z).sum(dim=1).max() + 1e-30).sqrt()
    expected_degree = alpha * np.square(z.data.sum(axis=0, dtype=np.float64)).sum() / n
    rate = alpha * min(1, new_degree / max(expected_degree, 1e-30))
    near = unlinked(graph, draw_pairs(graph, math.sqrt(MARGIN * rate) * z.data, rng))
    non_edges = splits.num_non_edges(graph, directed=False)
    far = splits.negative_edges(graph, min(FAR * n, non_edges), directed=False, rng=rng)
    new, count = np.hstack([near, far]), old.shape[1]

    m = nn.DotHead()(z, np.hstack([old, new])).squeeze(1)
    p = F.cat([alpha * m[:count] + (1 - alpha), rate * m[count:]])
    q = -np.expm1(-MARGIN * p.data.astype(np.float64))
    noise, weight = rng.random(len(p)), np.ones(len(p), p.dtype)
    is_near, is_far = slice(count, count + near.shape[1]), slice(count + near.shape[1], None)
    noise[is_near] *= q[is_near]  # uniform below q
    weight[is_far] = (noise > q)[is_far] * non_edges / max(far.shape[1], 1)
    noise[is_far] = np.maximum(noise, p.data)[is_far]  # never on
    on = relaxed_bernoulli(p, noise, temperature)
    on = on.detach() + weight * (on - on.detach())  # the same values, with weighted gradients

    # Both directions of a pair share a gate, and loops stay on.
    kept = F.cat([on[:count], np.ones(1, on.dtype)])[pair_of_edge]
    kept = kept if graph.edge_mask is None else kept * graph.edge_mask
    return edit(graph, add=new).replace(edge_mask=F.cat([kept, on[count:], on[count:]]))
