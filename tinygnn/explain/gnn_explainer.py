"""GNNExplainer: learn which few edges are enough for the model to give the same answer."""

import numpy as np

from tinygnn import optim, train
from tinygnn.autograd import Tensor
from tinygnn.explain._gated import gated
from tinygnn.explain.explanation import Explanation
from tinygnn.graph import Graph
from tinygnn.nn import Module
from tinygnn.nn import functional as F


def gnn_explainer(
    model: Module,
    graph: Graph,
    node: int | None = None,
    target: int | None = None,
    *,
    epochs: int = 100,
    lr: float = 0.1,
    edge_size: float = 0.005,
    edge_ent: float = 1.0,
    objective: train.Objective = train.CLASSIFICATION,
) -> Explanation:
    """importance = gates = sigmoid(logits), with the logits trained to minimise

        loss(model's output through the gates, its answer) + edge_size sum(gates)
                                                           + edge_ent mean(entropy(gates))

    model, graph, node  as for `edge_gradients`
    target              the class to explain; by default the predicted one
    epochs, lr          of Adam
    edge_size           the price of keeping an edge
    edge_ent            how hard each gate is pushed towards 0 or 1
    objective           gives the loss and the answer: `train.REGRESSION` for a model of values,
                        and `train.MULTI_LABEL` for one with a logit for each label

    Edges that the output does not depend on get 0. Ying et al. 2019,
    https://arxiv.org/abs/1903.03894, without the mask on features.

    >>> from tinygnn import nn
    >>> star = Graph([[1, 2], [0, 0]], x=[[0.0, 0], [3, 0], [0, 1]])  # node 1 votes for class 0
    >>> gnn_explainer(nn.GINConv(nn.Identity()), star, node=0).importance.round()
    array([1., 0.], dtype=float32)
    """
    if epochs < 1:
        raise ValueError(f"epochs must be at least 1, not {epochs}")
    with gated(model, graph, node, target) as predict:
        answer = objective.predict(predict.output)
        if answer.ndim == 1:
            if predict.output.shape[1] == 1:
                raise ValueError(
                    "a model with one output has no classes: pass objective=train.REGRESSION, "
                    "or train.MULTI_LABEL for a logit"
                )
            answer = np.array([predict.target])
        elif target is not None:
            raise ValueError("target is a class, but this objective explains the whole output")
        # Uneven weights, so that the slopes of the outputs do not cancel.
        reaches = predict.slopes(np.sqrt(np.arange(predict.output.size) + 2.0)) != 0
        if not reaches.any():
            return predict.explanation(np.zeros(predict.num_gates, np.float32))

        logits = Tensor(np.zeros(predict.num_gates, np.float32), requires_grad=True)
        optimizer = optim.Adam([logits], lr)
        for _ in range(epochs):
            optimizer.zero_grad()
            gates = F.sigmoid(logits)
            entropy = F.softplus(logits) - gates * logits  # -g ln g - (1 - g) ln(1 - g)
            penalty = edge_size * gates[reaches].sum() + edge_ent * entropy[reaches].mean()
            (objective.loss(predict(gates), answer) + penalty).backward()
            optimizer.step()
        return predict.explanation(F.sigmoid(logits).data * reaches)
