"""GIN with edge features (Hu et al. 2020), https://arxiv.org/abs/1905.12265.

It is also an example of a layer on `MessagePassing`.
"""

from collections.abc import Callable

from tinygnn.autograd import Tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn._inputs import edge_features
from tinygnn.nn.basic import Linear
from tinygnn.nn.message_passing import MessagePassing, source
from tinygnn.nn.module import Parameter
from tinygnn.randomness import Seed


class GINEConv(MessagePassing):
    """h'[v] = nn((1 + eps) h[v] + sum over u in N(v) of relu(h[u] + edge_attr[u, v]))

    With `edge_dim`, a Linear layer first takes the edge features to the width of h. That width is
    read from the first Linear layer in `nn`. eps is learnt if `train_eps`, and `rng`
    seeds the weights.

    Hu et al. 2020, https://arxiv.org/abs/1905.12265

    >>> GINEConv(lambda h: h)([[1], [2], [3]], Graph([[0, 1], [2, 2]], edge_attr=[[10], [-5]])).T
    Tensor([[ 1.,  2., 14.]])
    """

    def __init__(
        self,
        nn: Callable[[Tensor], Tensor],
        eps: float = 0.0,
        train_eps: bool = False,
        edge_dim: int | None = None,
        *,
        rng: Seed = None,
    ) -> None:
        self.nn, self.eps = nn, Parameter([eps], requires_grad=train_eps)
        linears = [part for part in self.modules() if isinstance(part, Linear)]
        if edge_dim is not None and not linears:
            raise ValueError("with edge_dim, nn must hold a Linear layer to tell the width of h")
        self.edge_dim = edge_dim
        self.lin = None if edge_dim is None else Linear(edge_dim, linears[0].in_features, rng=rng)

    def message(self, x: Tensor, graph: Graph) -> Tensor:
        sent = source(graph, x)
        if not graph.num_edges:
            return sent
        edges = edge_features(graph, "GINEConv")
        edges = (edges if self.lin is None else self.lin(edges)).astype(sent.dtype)
        if edges.numel() != sent.numel():
            raise ValueError(
                f"edge_attr {edges.shape} is not as wide as x {sent.shape}: set edge_dim"
            )
        return F.relu(sent + (edges if edges.shape == sent.shape else edges.reshape(sent.shape)))

    def update(self, aggregated: Tensor, x: Tensor) -> Tensor:
        """nn((1 + eps) x + aggregated), where `aggregated` is the sum of each node's messages."""
        if x is None:
            return self.nn(aggregated)
        is_zero = not (self.eps.requires_grad or self.eps.data.any())  # saves a pass over x
        return self.nn((x if is_zero else x * (1 + self.eps)) + aggregated)
