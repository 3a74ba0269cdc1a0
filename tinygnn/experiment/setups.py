"""Split a problem, prepare what each stage may see, and make the task that `fit` trains on."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from tinygnn import nn, sampling, splits, train, transforms
from tinygnn.experiment.networks import build_model
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import Preparation
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.settings import Settings
from tinygnn.graph import Graph, unbatch
from tinygnn.splits import Split

FOLDS = 10
SAMPLERS = ("neighbour", "cluster", "walk")


@dataclass(frozen=True)
class Setup:
    """What one run trains on. `graph` is a prepared graph, and `targets` the training labels."""

    problem: Problem
    task: train.Task
    preparation: Preparation
    graph: Graph
    targets: np.ndarray
    split: Split | None = None

    @property
    def settings(self) -> Settings:
        return self.preparation.settings

    @property
    def sizes(self) -> dict[str, int]:
        label, edge_attr = self.problem.label, self.graph.edge_attr
        return {
            "inputs": self.graph.num_features,
            "outputs": max(len(label.classes), 1) if label else 1,
            "edge_dim": 0 if edge_attr is None else edge_attr.shape[1],
        }

    @property
    def num_val(self) -> int:
        return len(self.split.val if self.split else cast(Any, self.task).split.val.labels)

    def new_model(self) -> nn.Module:
        return build_model(self.settings, self.problem.task, **self.sizes)

    def predictor(self, model: nn.Module) -> Predictor:
        p, scale = self.problem, ([0.0], [1.0])
        if p.kind == "value":
            mean, std = _scale(self.targets)
            scale = mean.tolist(), std.tolist()
        return Predictor(
            model, self.preparation, self.sizes, scale, p.task, p.label, p.schema, p.directed
        )

    def baseline(self, target: np.ndarray) -> float:
        """The score for always giving the training set's commonest class, or its mean."""
        if self.problem.kind == "class":
            usual = np.bincount(self.targets).argmax()
        elif self.problem.kind == "multi-label":
            usual = self.targets.mean(axis=0) > 0.5
        else:
            usual = self.targets.mean(axis=0)
        return self.task.objective.score(target, np.broadcast_to(usual, target.shape))


def set_up(problem: Problem, s: Settings, seed: int, number: int) -> Setup:
    """The task for run `number`."""
    if problem.task == "link":
        return _for_links(problem, s)
    assert problem.y is not None
    if problem.task == "edge":
        return _for_edges(problem, problem.y, s)
    split = _split(problem, problem.y, s, seed, number)
    if problem.task == "graph":
        return _for_graphs(problem, problem.y, s, split)
    return _for_nodes(problem, problem.y, s, split)


def _for_nodes(problem: Problem, y: np.ndarray, s: Settings, split: Split) -> Setup:
    graph, objective = problem.graph.replace(y=y), _objective(problem.kind, y[split.train])
    task: train.Task
    if s.inductive:
        stages = splits.inductive_node_split(graph, split, grow=True)
        preparation = Preparation.fit_to_stage(s, stages.train, graph)
        stages = stages.transformed(preparation)
        graph, task = stages.train.graph, train.InductiveNodeTask(stages, objective)
    else:
        preparation = Preparation.fit(s, graph, split.train)
        graph = preparation(graph)
        if s.sampler is None:
            task = train.NodeTask(graph, split, objective)
        else:
            task = train.SampledTask(_sampler(graph, s), split, objective)
    return Setup(problem, task, preparation, graph, y[split.train], split)


def _for_graphs(problem: Problem, y: np.ndarray, s: Settings, split: Split) -> Setup:
    graphs = problem.graph.replace(y=None)
    training_nodes = np.flatnonzero(np.isin(graphs.batch, split.train))
    preparation = Preparation.fit(s, transforms.subgraph(graphs, training_nodes))
    graphs = preparation(graphs).replace(y=y)
    objective = _objective(problem.kind, y[split.train])
    task = train.GraphTask(unbatch(graphs), split, s.batch_size, objective)
    return Setup(problem, task, preparation, graphs, y[split.train], split)


def _for_links(problem: Problem, s: Settings) -> Setup:
    graph = problem.graph.replace(y=None)
    link_split: Any = splits.inductive_link_split if s.inductive else splits.link_split
    stages = link_split(graph, **_fractions(graph, s))
    preparation = Preparation.fit_to_stage(s, stages.train, graph)
    stages = stages.transformed(preparation)
    task = train.LinkTask(stages)
    return Setup(problem, task, preparation, stages.train.graph, stages.train.labels)


def _for_edges(problem: Problem, y: np.ndarray, s: Settings) -> Setup:
    graph = problem.graph.replace(y=None)
    # The listed edges come first. Their reverses, after them, only carry messages.
    reverses = graph.num_edges - len(y)
    labels = np.concatenate([y, y[-1:].repeat(reverses, axis=0)])
    labelled = np.pad(problem.known, (0, reverses))
    # Where a model can read an edge's own columns, it must not be asked about that edge.
    reads_edges = graph.edge_weight is not None or (s.layer or s.model) == "gine"
    supervision = 0.3 if reads_edges else 0.0
    stages = splits.edge_split(
        graph, labels, supervision=supervision, labelled=labelled, **_fractions(graph, s)
    )
    preparation = Preparation.fit(s, stages.train.graph)
    stages = stages.transformed(preparation)
    task = train.EdgeTask(stages, _objective(problem.kind, stages.train.labels))
    return Setup(problem, task, preparation, stages.train.graph, stages.train.labels)


def _fractions(graph: Graph, s: Settings) -> dict[str, Any]:
    """The shares of the edges to hold out, where they are not the split's own defaults."""
    if graph.num_edges < 100:  # the usual twentieth might be no edge at all
        return {"val": s.val or 0.2, "test": s.test or 0.2}
    return {name: share for name, share in (("val", s.val), ("test", s.test)) if share}


def num_folds(problem: Problem, s: Settings) -> int | None:
    """Graphs are few, so they are cross-validated unless another split is given."""
    if problem.task != "graph" or s.folds or s.val or s.test or problem.split:
        return s.folds
    return min(FOLDS, int(problem.known.sum()))


def _split(problem: Problem, y: np.ndarray, s: Settings, seed: int, number: int) -> Split:
    """Of the nodes or graphs that have labels."""
    known = problem.known
    items = np.flatnonzero(known)
    classes = y[items] if problem.kind == "class" else None
    if (folds := num_folds(problem, s)) is not None:
        repeat, fold = divmod(number, folds)
        split = splits.k_fold(len(items), folds, classes, rng=seed + repeat)[fold]
    elif problem.split and not (s.val or s.test):
        fixed = splits.indices.checked_split(problem.split, len(known))
        fitting, val, test = (part[known[part]] for part in fixed)
        if not len(val):  # the epoch must not be chosen on the test set
            inner = splits.random_split(len(fitting), 0.2, 0)
            fitting, val = fitting[inner.train], fitting[inner.val]
        if not len(fitting) or not len(test):
            raise ValueError("the fixed split needs labelled items for training and for testing")
        return Split(fitting, val, test)
    else:
        split = splits.random_split(len(items), s.val or 0.2, s.test or 0.2, classes)
    return Split(*(items[part] for part in split))


def _objective(kind: str, targets: np.ndarray) -> train.Objective:
    """For values, the model learns (y - mean) / std, and is scored in the user's own units."""
    if kind != "value":
        return train.CLASSIFICATION if kind == "class" else train.MULTI_LABEL
    mean, std = _scale(targets)

    def loss(output: Any, target: np.ndarray) -> Any:
        standard = (target.reshape(output.shape) - mean) / std
        return train.REGRESSION.loss(output, standard.astype(output.dtype))

    return replace(train.REGRESSION, loss=loss, predict=lambda output: output * std + mean)


def _scale(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scaling = splits.Scaling.fit(targets.reshape(len(targets), -1))
    return scaling.mean, scaling.std


def _sampler(graph: Graph, s: Settings) -> sampling.Sampler:
    if s.sampler == "neighbour":
        fanouts = list(s.fanout) * (s.layers if len(s.fanout) == 1 else 1)
        return sampling.NeighbourSampler(graph, fanouts, s.batch_size)
    if s.sampler == "cluster":  # four clusters make a batch
        count = min(max(4 * graph.num_nodes // s.batch_size, 4), graph.num_nodes)
        return sampling.ClusterSampler(graph, count, min(4, count))
    if s.sampler == "walk":
        return sampling.RandomWalkSampler(graph, s.batch_size, s.layers)
    raise ValueError(f"unknown sampler {s.sampler!r}: choose from {', '.join(SAMPLERS)}")
