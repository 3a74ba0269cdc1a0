"""The graph isomorphism network (Xu et al. 2019), https://arxiv.org/abs/1810.00826."""

from collections.abc import Callable

import numpy as np

from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.nn._inputs import graph_layer, tensors
from tinygnn.nn.message_passing import pair, propagate
from tinygnn.nn.module import Module, Parameter


class GINConv(Module):
    """h'[v] = nn((1 + eps) h[v] + sum over u in N(v) of h[u])

    A sum keeps how many neighbours of each kind there are, which a mean or a max loses. `nn` is
    usually an MLP, and eps is learnt if `train_eps`. Edge weights are not used.

    Xu et al. 2019, https://arxiv.org/abs/1810.00826

    >>> GINConv(lambda h: h, eps=0.5)([1, 2, 3], Graph([[0, 1], [2, 2]]))
    Tensor([1.5, 3. , 7.5])
    """

    def __init__(
        self, nn: Callable[[Tensor], Tensor], eps: float = 0.0, train_eps: bool = False
    ) -> None:
        self.nn = nn
        self.eps: TensorLike = np.array([eps], np.float32)
        if train_eps:
            self.eps = Parameter(self.eps)
        else:
            self.register_buffer("eps", self.eps)

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, features), or a pair of one width -> whatever `nn` makes of such rows."""
        sent, own = pair(graph, tensors(graph, x))
        h = propagate(graph, sent)
        if own is None:
            return self.nn(h)
        is_zero = isinstance(self.eps, np.ndarray) and not self.eps.any()  # saves a pass over x
        return self.nn((own if is_zero else own * (1 + self.eps)) + h)
