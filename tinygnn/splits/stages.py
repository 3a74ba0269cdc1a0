"""Splits that hide part of a graph, so that each stage has a graph of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tinygnn.graph import Graph
from tinygnn.randomness import Seed
from tinygnn.transforms.negatives import negative_edges, num_non_edges
from tinygnn.transforms.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Stage:
    """`graph` is all that the model may see. Its node i is node `origin[i]` of the whole graph."""

    graph: Graph
    origin: np.ndarray | None = field(default=None, kw_only=True)  # None: the same numbers
    untransformed: Graph | None = field(default=None, kw_only=True)  # see `Stages.transformed`

    def __repr__(self) -> str:
        shapes = {name: getattr(value, "shape", None) for name, value in vars(self).items()}
        shown = "".join(f", {name}={list(shape)}" for name, shape in shapes.items() if shape)
        return f"{type(self).__name__}({self.graph}{shown})"


@dataclass(frozen=True, eq=False, repr=False)
class NodeStage(Stage):
    """Predict `graph.y[nodes]`.

    The model sees only `graph`, whose node i is node `origin[i]` of the whole, or i if that is
    None. `untransformed` is the graph before `Stages.transformed`.
    """

    nodes: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class EdgeStage(Stage):
    """Predict `labels` (k, ...) for the `pairs` (2, k).

    The model sees only `graph`, whose node i is node `origin[i]` of the whole, or i if that is
    None. `untransformed` is the graph before `Stages.transformed`.
    """

    pairs: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class LinkStage(Stage):
    """Tell the `positive` pairs (2, k), which are edges, from the `negative` ones.

    Unless `directed`, each pair is listed once, as u < v, and stands for both directions. With two
    kinds of node, negatives are drawn across the `sides`: see `negative_edges`. The model sees only
    `graph`, whose node i is node `origin[i]` of the whole, or i if that is None. `untransformed` is
    the graph before `Stages.transformed`.
    """

    positive: np.ndarray
    negative: np.ndarray
    directed: bool = False
    sides: np.ndarray | None = None

    @property
    def pairs(self) -> np.ndarray:
        """The positives, then the negatives."""
        return np.hstack([self.positive, self.negative])

    @property
    def labels(self) -> np.ndarray:
        """1 for each positive, then 0 for each negative."""
        return np.repeat([1, 0], [self.positive.shape[1], self.negative.shape[1]])

    @cached_property
    def _known(self) -> Graph:
        real = self.untransformed or self.graph  # a virtual edge is still a non-edge
        return Graph(np.hstack([real.edge_index, self.positive]), real.num_nodes, ptr=real.ptr)

    def draw_negatives(self, count: int | None = None, *, rng: Seed = None) -> np.ndarray:
        """(2, `count`) new negatives: by default one for each positive, and at most all there are.

        Only this stage's own edges are avoided. To avoid the held-out ones too would tell the
        model which they are: the only pairs that it is never asked to score low.
        """
        count = self.positive.shape[1] if count is None else count
        count = min(count, num_non_edges(self._known, self.directed, self.sides))
        return negative_edges(self._known, count, directed=self.directed, sides=self.sides, rng=rng)


class Stages(NamedTuple):
    """Three stages of one kind: fit on `train`, choose on `val`, report on `test`."""

    train: Any
    val: Any
    test: Any

    def transformed(self, transform: Callable[[Graph], Graph]) -> Stages:
        """Each stage with `transform` applied to its own graph, which must keep its node numbers.

        Compute degrees, PageRank or virtual edges here. Computed before the split, they would
        carry the hidden edges. Negatives are still drawn from the graph as it was.
        """
        stages = []
        for stage in self:
            old, new = stage.graph, transform(stage.graph)
            if new.num_nodes < old.num_nodes or not np.array_equal(new.ptr[:-1], old.ptr[:-1]):
                raise ValueError(
                    "the transform renumbers the nodes, so the stage would predict the wrong "
                    "ones: it may only add nodes after the last"
                )
            stages.append(replace(stage, graph=new, untransformed=stage.untransformed or old))
        return Stages(*stages)

    def standardized(self) -> Stages:
        """Each stage's x scaled by the mean and spread of the training graph's."""
        return self.transformed(Scaling.fit(self.train.graph.x))
