"""For each of `models.LAYERS`, the colour refinement that bounds what it can see.

The bound is proved by induction. If two nodes have the same colour after k rounds, they have the
same row after k layers, whatever the weights and whatever is done to each row between layers.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from tinygnn import nn
from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.graph import Graph
from tinygnn.models import LayerOptions, layer_names, layer_spec
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator, seeded
from tinygnn.theory.aggregators import AGGREGATORS, pooled
from tinygnn.theory.weighted import degree_weighted
from tinygnn.wl.inputs import first_colours
from tinygnn.wl.refinement import Step

WIDTH = 64
MAX_WORK = 5e8  # rounds times (nodes + edges): under a minute


class Model(NamedTuple):
    step: Callable[[Graph], Step]
    sees: str
    keeps_own: bool = True  # whether a node can tell its own colour from its neighbours'


def _beside_itself(reduce: str) -> Callable[[Graph], Step]:
    return lambda graph: lambda colours: AGGREGATORS[reduce](colours, graph.edges, colours)


def _attention(graph: Graph) -> Step:
    """Senders of one colour score alike, and the softmax cancels a common factor of the counts."""
    return _beside_itself("mean")(graph.with_loops()[0])


def _plain_mean(graph: Graph) -> Step:
    if graph.edge_weight is not None:
        return degree_weighted(graph, "mean")
    return lambda colours: pooled("mean", graph.with_loops()[0].edges, colours)


def _sum_with_itself(graph: Graph) -> Step:
    loops = np.tile(np.arange(graph.num_nodes), (2, 1))  # on top of any that the graph has
    edges = Graph(np.hstack([graph.edge_index, loops]), graph.num_nodes).edges
    return lambda colours: pooled("sum", edges, colours)


MODELS = {
    "gcn": Model(
        lambda graph: degree_weighted(graph, True),
        "the degree-weighted total of each colour among its neighbours and itself",
        keeps_own=False,
    ),
    "gcn-mean": Model(
        _plain_mean,
        "the proportions of the colours among its neighbours and itself",
        keeps_own=False,
    ),
    "sage-mean": Model(
        _beside_itself("mean"),
        "its own colour and the proportions of its neighbours' colours",
    ),
    "sage-max": Model(
        _beside_itself("max"),
        "its own colour and the set of its neighbours' colours",
    ),
    "gat": Model(
        _attention,
        "its own colour and the proportions of the colours among its neighbours and itself",
    ),
    "gin-0": Model(
        _sum_with_itself,
        "one multiset of its neighbours' colours and its own",
        keeps_own=False,
    ),
    "gin": Model(
        _beside_itself("sum"),
        "its own colour and the multiset of its neighbours' colours",
    ),
}


def model_name(name: str) -> str:
    """The key in `MODELS`."""
    layer = layer_names()
    key = {layer[key]: key for key in MODELS}.get(layer.get(name.lower(), ""))
    if key is None:
        raise ValueError(
            f"there is no model {name!r}: choose from {', '.join(MODELS)}; compare also takes "
            "the tests 1-wl and 2-fwl"
        )
    return key


class Unsettled(ValueError):
    """The colours were still changing when the work allowed ran out."""


def colourings(graph: Graph, model: str, depth: int | None = None) -> Iterator[np.ndarray]:
    """The nodes' colours after 0, 1, 2, ... layers, until `depth` or until they repeat.

    >>> star = Graph.from_edges([(0, 1), (0, 2)])
    >>> [list(colourings(star, model))[-1].tolist() for model in ("gcn", "gcn-mean")]
    [[0, 1, 1], [0, 0, 0]]
    """
    if depth is not None and depth < 0:
        raise ValueError(f"depth must be 0 or more, not {depth}")
    step, colours = MODELS[model_name(model)].step(graph), first_colours(graph)
    yield colours
    # A layer that loses a node's own colour can merge classes, so the colourings may go round in a
    # circle. Comparing with the one from the last power of two finds any circle (Brent's method).
    # Round 0 is never compared with: a caller that skips it must still see every later colouring.
    before = saved = np.array(-1)
    for done in count(1) if depth is None else range(1, depth + 1):
        if done * (graph.num_nodes + graph.num_edges + 2000) > MAX_WORK:
            raise Unsettled(f"the colours still change after {done - 1:,} rounds: set a depth")
        colours = step(colours)
        if np.array_equal(colours, before) or np.array_equal(colours, saved):
            return
        yield colours
        before, saved = colours, colours if done.bit_count() == 1 else saved


class Network(nn.Module):
    """h = act(layer(h, graph)) for each layer. The output is the last h, a row for each node.

    With a `readout`, it is a row for each graph: as in `models.GraphClassifier`, the readouts of x
    and of every layer, side by side.
    """

    def __init__(self, layers: Sequence[nn.Module], act: nn.Module, readout: str | None = None):
        self.layers, self.act, self.readout = list(layers), act, readout

    def states(self, x: TensorLike, graph: Graph) -> list[Tensor]:
        """Each layer's output, (N, width)."""
        states = [x]
        for layer in self.layers:
            states.append(self.act(layer(states[-1], graph)))
        return states[1:]

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        states = [x, *self.states(x, graph)]
        if self.readout is None:
            return as_tensor(states[-1])
        return F.cat([nn.readout(h, graph, self.readout) for h in states], dim=1)


def random_network(
    model: str, in_channels: int, depth: int, readout: str | None = None, *, rng: Seed = None
) -> Network:
    """`depth` layers of that model with ELU, in float64, with every parameter random.

    Biases too: with the usual zeros, constant features would stay multiples of a single row.
    """
    layer, options = (
        layer_spec(model_name(model)),
        LayerOptions(False, WIDTH, heads=16, inner_act="elu"),
    )
    with seeded(rng):
        layers = [layer(WIDTH if i else in_channels, WIDTH, options) for i in range(depth)]
        network = Network(layers, nn.ELU(), readout).double()
        for parameter in network.parameters():
            spread = (2 / max(parameter.shape[1], 1)) ** 0.5 if parameter.ndim == 2 else 0.5
            parameter.data[...] = generator().normal(0, spread, parameter.shape)
    return network
