"""Train an embedding on the proximities of graphs, without labels; fine-tune it with labels."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tinygnn import nn, optim, train
from tinygnn.autograd import Tensor, no_grad
from tinygnn.embedding.losses import LOSSES, squared_distances
from tinygnn.embedding.model import UGraphEmb, bare, dense_rows
from tinygnn.embedding.proximity import Group, Proximity, sample_groups
from tinygnn.graph import Graph, batch, unbatch
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator, seeded
from tinygnn.splits import Split

NODE_VISITS, MAX_EPOCHS = 5_000_000, 200  # the default length of training


class PairTask(train.Task):
    """A batch is some graphs of one group, and its target is the matrix of their proximities."""

    def __init__(
        self, groups: Sequence[Group], loss: str = "ranking", batch_size: int = 128
    ) -> None:
        if batch_size < 4:
            raise ValueError(f"a batch needs room for 4 graphs or more, not {batch_size}")
        self.groups, self.batch_size = groups, batch_size
        self.objective = train.Objective("loss", LOSSES[loss], np.asarray, self._score, False)

    def _score(self, target: np.ndarray, z: np.ndarray) -> float:
        return self.objective.loss(Tensor(z), target).item()

    def batches(self, stage: str) -> Iterator[Group]:
        if stage != "train":
            return
        rng, drawn = generator(), []
        for group in self.groups:
            count = len(group.graphs)
            parts = np.array_split(rng.permutation(count), math.ceil(count / self.batch_size))
            drawn += [(group, part) for part in parts]
        for at in rng.permutation(len(drawn)):
            (graphs, target), part = drawn[at]
            yield Group([graphs[i] for i in part.tolist()], target[np.ix_(part, part)])

    def inputs(self, group: Group) -> tuple[Any, ...]:
        together = batch(group.graphs)
        return together.x, together

    def select(self, output: Tensor, group: Group) -> tuple[Tensor, np.ndarray]:
        return output, group.target


def learn(
    graphs: Graph | Sequence[Graph],
    proximity: Proximity = "ged",
    *,
    loss: str = "ranking",
    pairs: int | None = None,
    epochs: int | None = None,
    lr: float | None = None,
    batch_size: int = 128,
    on_epoch: Callable[[UGraphEmb], None] = lambda model: None,
    progress: bool = True,
    rng: Seed = None,
    **options: Any,
) -> UGraphEmb:
    """A `UGraphEmb(**options)` whose embeddings are as far apart as these graphs are.

    proximity  "ged", "mcs", or any function of two graphs; see `sample_groups`
    loss       "ranking": |z - z'| follows the distance d, above all for near graphs
               "distance": |z - z'|^2 follows d
               "similarity": z . z' follows exp(-0.7 d), or a function's own values
    on_epoch   is given the model at the start and after each epoch, so that it can be kept

    The defaults of `pairs` and `epochs` shrink as the graphs grow, to keep the time level. That of
    `lr` is 0.01 for "ranking", and 0.002 for the other losses. A step takes at most `batch_size`
    graphs.

    Bai et al. 2019, https://arxiv.org/abs/1904.01098
    """
    if loss not in LOSSES:
        raise ValueError(f"unknown loss {loss!r}: choose from {', '.join(LOSSES)}")
    graphs = unbatch(graphs) if isinstance(graphs, Graph) else list(graphs)
    with seeded(rng):
        together = batch(map(bare, graphs))
        if together.num_graphs != len(graphs):
            raise ValueError("learn takes single graphs: take the batch apart with tg.unbatch")
        # A column that no training graph uses would keep its random weights, so it is not read.
        used = np.flatnonzero(dense_rows(together.x, together.num_nodes).any(axis=0)).tolist()
        compare = "product" if loss == "similarity" else "distance"
        model = UGraphEmb(together.num_features, columns=used, compare=compare, **options)

        groups = sample_groups(graphs, proximity, pairs, progress=progress)
        if loss == "similarity" and not callable(proximity):
            groups = [Group(members, np.exp(-0.7 * d)) for members, d in groups]
        elif loss != "similarity" and min(group.target.min() for group in groups) < 0:
            raise ValueError('a distance cannot be negative: is it a loss="similarity"?')
        task = PairTask(groups, loss, batch_size)
        _fit_scale(model, task, loss)

        nodes = sum(graph.num_nodes for group in groups for graph in group.graphs)
        if epochs is None:
            epochs = int(np.clip(NODE_VISITS / max(nodes, 1), 5, MAX_EPOCHS))
        if lr is None:  # the losses on squares and products need smaller steps
            lr = 0.01 if loss == "ranking" else 0.002
        optimizer = optim.AdamW(model.parameters(), lr, eps=1e-12, weight_decay=0.2)
        cosine = optim.CosineAnnealingLR(optimizer, epochs)
        on_epoch(model)
        train.fit(
            model,
            task,
            optimizer,
            epochs=epochs,
            scheduler=cosine,
            validate=False,
            on_epoch=lambda history: on_epoch(model),
            progress=progress,
        )
    return model


@no_grad()
def _fit_scale(model: UGraphEmb, task: PairTask, loss: str) -> None:
    """Start with outputs of the targets' size, so that one learning rate suits any proximity."""
    z, target = task.forward(model, next(task.batches("train")))
    found = (z @ z.T if loss == "similarity" else squared_distances(z)).data.mean()
    wanted = np.mean(target**2 if loss == "ranking" else abs(target))
    if found > 1e-6 and wanted > 0:
        model.scale[:] = np.sqrt(wanted / found)


class Classifier(nn.Module):
    """logits = MLP(layer_norm(the embedding))"""

    def __init__(self, embedding: UGraphEmb, classes: int) -> None:
        self.embedding = embedding
        self.norm = nn.LayerNorm(embedding.out_channels)
        self.head = nn.MLP([embedding.out_channels, 64, classes], norm=None)

    def forward(self, x: Any, graph: Graph) -> Tensor:
        return self.head(F.dropout(self.norm(self.embedding(x, graph)), 0.2, self.training))


def fine_tune(
    model: UGraphEmb,
    graphs: Sequence[Graph],
    split: Split,
    *,
    epochs: int = 40,
    lr: float = 0.003,
    batch_size: int = 64,
    progress: bool = True,
    rng: Seed = None,
) -> tuple[Classifier, float]:
    """Train a copy of `model` under a classifier, on the classes in each graph's y.

    Returns the classifier of the best validation epoch, and its accuracy on `split.test`. `split`
    divides the `graphs`. Adam runs for `epochs`, on `batch_size` graphs a step, and its rate falls
    from `lr` along half a cosine.
    """
    with seeded(rng):
        labelled = [bare(graph).replace(y=graph.y) for graph in graphs]
        task = train.GraphTask(labelled, split, batch_size)
        if task.objective is not train.CLASSIFICATION:
            raise ValueError("fine-tuning needs one class number in the y of each graph")
        classifier = Classifier(copy.deepcopy(model), int(batch(labelled).y.max()) + 1)
        optimizer = optim.Adam(classifier.parameters(), lr)
        cosine = optim.CosineAnnealingLR(optimizer, epochs)
        train.fit(classifier, task, optimizer, epochs=epochs, scheduler=cosine, progress=progress)
    return classifier, train.evaluate(classifier, task).score
