"""Gradient attribution: one backward pass, to the edges instead of the weights."""

import numpy as np

from tinygnn.explain._gated import gated
from tinygnn.explain.explanation import Explanation
from tinygnn.graph import Graph
from tinygnn.nn import Module


def edge_gradients(
    model: Module, graph: Graph, node: int | None = None, target: int | None = None
) -> Explanation:
    """importance[e] = |d output[node, target] / d gate[e]|, where every gate is 1.

    model   called as model(graph.x, graph)
    graph   with the features x that the model was trained on
    node    whose prediction to explain; None for a model of whole graphs
    target  the column of the output; by default the largest, which is the predicted class

    The saliency map of Simonyan et al. 2014 (https://arxiv.org/abs/1312.6034), for edges.

    >>> from tinygnn import nn
    >>> star = Graph([[1, 2], [0, 0]], x=[[0.0], [2.0], [5.0]])
    >>> edge_gradients(nn.GINConv(nn.Identity()), star, node=0).importance  # it sums x
    array([2., 5.], dtype=float32)
    """
    with gated(model, graph, node, target) as predict:
        one_hot = np.arange(predict.output.shape[1]) == predict.target
        return predict.explanation(abs(predict.slopes(one_hot)))
