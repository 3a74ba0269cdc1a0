"""GAug-O (Zhao et al. 2021): train on graphs sampled from a predictor, predict on the original.

    M = z z^T / max(z z^T)          the predictor's edge probabilities, with z >= 0
    P = alpha M + (1 - alpha) A     mixed with the adjacency matrix
    A' ~ Bernoulli(P)               a new graph for each step
    loss = classification loss on A' + beta L_ep

A' reaches the classifier as `edge_gate`, so the classification loss trains the predictor too.
"""

import copy
import math
from typing import Any

import numpy as np

from tinygnn import models, nn, optim, splits, train
from tinygnn.augment.pairs import draw_pairs, edit, links, unlinked
from tinygnn.augment.predictor import NonNegative, Reconstruction
from tinygnn.augment.profiles import profiles
from tinygnn.augment.trainer import Result, Trainer, on_graph
from tinygnn.autograd import Tensor, TensorLike, as_tensor, no_grad
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator, seeded

MARGIN = 2.0  # non-edges that are tried for each one that is switched on
FAR = 4  # further non-edges for each node, which only carry gradients
PATIENCE = 30  # the joint epochs are the costly ones, and the best usually comes early
INPUT_SCALE = 0.4  # small inputs keep the predictor from learning the edges by heart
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
    rng: Seed = None,
) -> Graph:
    """A', as a graph of candidate edges whose gates are 0 or 1 and have gradients.

    A pair is on if its noise is below its P. Three kinds of pair are built, and the rest are off:

    old    every edge
    near   the non-edges whose noise is below q = 1 - exp(-MARGIN P), which `draw_pairs` finds
           without looking at the others. Those that are on are among them.
    far    a uniform sample of the other non-edges. They are off, but the loss can ask for them.
           Each one's gradient is scaled to stand for all that were not sampled.

    If a node would get more than `new_degree` new edges on average, P is scaled down for all
    non-edges, so that the cost grows with N and not with N^2.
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
    kept = kept if graph.edge_gate is None else kept * graph.edge_gate
    return edit(graph, add=new).replace(edge_gate=F.cat([kept, on[count:], on[count:]]))


class JointTask(train.NodeTask):
    """loss = the task's loss on a sampled graph + beta L_ep. `sampling` is for `sample_graph`."""

    def __init__(
        self,
        task: train.NodeTask,
        edges: Reconstruction,
        predictor: models.GAE,
        beta: float,
        **sampling: Any,
    ) -> None:
        super().__init__(task.graph, task.split, task.objective)
        self.task, self.edges, self.predictor = task, edges, predictor
        self.beta, self.sampling = beta, sampling

    def loss(self, model: nn.Module, batch: np.ndarray) -> Tensor:
        z = self.edges.embed(self.predictor)
        sampled = sample_graph(self.graph, z, **self.sampling)
        pairs, is_edge = self.edges.examples()
        edge_loss = self.edges.objective.loss(self.predictor.decode(z, pairs), is_edge)
        return on_graph(self.task, sampled).loss(model, batch) + self.beta * edge_loss


class WarmUp(optim.LRScheduler):
    """The rate rises from 0 to its full value along sigmoid(-steepness .. steepness).

    A steepness of 0 means the full rate from the start.
    """

    def __init__(self, optimizer: optim.Optimizer, epochs: int, steepness: float) -> None:
        super().__init__(optimizer)
        self.last, self.steepness, self.epoch = max(epochs - 1, 1), steepness, -1
        self.step()

    def rate(self, first: float, epoch: int) -> float:
        if not self.steepness:
            return first
        half, position = self.steepness / 2, 2 * min(epoch / self.last, 1) - 1
        return first * (1 + math.tanh(half * position) / math.tanh(half)) / 2


class Together(optim.Optimizer):
    """Several optimisers that step as one."""

    def __init__(self, *optimizers: optim.Optimizer) -> None:
        self.optimizers = optimizers
        self.param_groups = [group for each in optimizers for group in each.param_groups]

    def step(self) -> None:
        for each in self.optimizers:
            each.step()


@no_grad()
def _check_obeys_gates(model: nn.Module, graph: Graph) -> None:
    """An edge that is switched off must be as good as absent, or every candidate would count."""
    on, outputs = (graph.senders == graph.receivers) | (links(graph).of_edge % 2 == 1), []
    gate = on.astype(np.float32) * (1 if graph.edge_gate is None else graph.edge_gate)
    for half in graph.replace(edge_gate=gate), graph.select_edges(on):
        with seeded(0):
            outputs.append(model.eval()(graph.x, half).data)
    if np.abs(outputs[0] - outputs[1]).max() > 1e-3 * np.abs(outputs[1]).max():
        raise ValueError(
            "gaug-o switches edges off through graph.edge_gate, which this model ignores: pass its "
            "messages with nn.propagate or nn.aggregate, use their reduce='mean' and not "
            "graph.in_degree, or choose gaug-m"
        )


def gaug_o(
    trainer: Trainer,
    alpha: float = 0.5,
    beta: float = 3.0,
    temperature: float = 1.2,
    new_degree: float = 8.0,
    predictor_epochs: int = 160,
    classifier_epochs: int | None = None,
    warm_up: float = 0.0,
) -> Result:
    """Train the predictor alone, then the classifier alone, then both on sampled graphs.

    The predictor reads the nodes' `profiles`, where the paper's reads their features. Without
    `classifier_epochs`, the classifier starts from the plain model's best weights. The joint stage
    has half of the trainer's epochs.
    """
    if not min(beta, warm_up, predictor_epochs, classifier_epochs or 0) >= 0:
        raise ValueError("beta, warm_up and the numbers of epochs must not be negative")
    model = trainer.fresh_model()
    _check_obeys_gates(model, trainer.graph)
    edges = trainer.shared(
        "edges", lambda: Reconstruction(trainer.graph, INPUT_SCALE * profiles(trainer))
    )

    def pretrained() -> models.GAE:
        predictor = models.GAE(NonNegative(edges.graph.num_features))
        return edges.fit(predictor, predictor_epochs, trainer.progress)

    predictor = copy.deepcopy(trainer.shared(("gae", predictor_epochs), pretrained))
    if classifier_epochs is None:
        model.load_state_dict(trainer.plain.model.state_dict())
    elif classifier_epochs:
        trainer.train(trainer.task, model, epochs=classifier_epochs, validate=False, patience=None)

    for_model, for_predictor = trainer.optimizer(model), optim.Adam(predictor.parameters(), 0.01)
    epochs = max(trainer.epochs // 2, 1)
    warming = WarmUp(for_predictor, epochs, warm_up)
    sampling = {"alpha": alpha, "temperature": temperature, "new_degree": new_degree}
    return trainer.train(
        JointTask(trainer.task, edges, predictor, beta, **sampling),
        model,
        Together(for_model, for_predictor),
        epochs=epochs,
        patience=min(trainer.patience or PATIENCE, PATIENCE),
        scheduler=trainer.scheduler(for_model),
        on_epoch=lambda history: warming.step(),
    )
