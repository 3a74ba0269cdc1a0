"""Any graph layers on a heterogeneous graph: one for each relation."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import reduce
from operator import add

from tinygnn.autograd import Tensor, TensorLike, ops
from tinygnn.graph import EdgeType, HeteroGraph
from tinygnn.nn import functional as F
from tinygnn.nn._typed import check_no_loops, key_of, present
from tinygnn.nn.basic import choose
from tinygnn.nn.containers import ModuleDict
from tinygnn.nn.module import Module

COMBINE: dict[str | None, Callable[[list[Tensor]], Tensor]] = {
    "sum": lambda parts: reduce(add, parts),
    "mean": lambda parts: reduce(add, parts) / len(parts),
    "max": lambda parts: ops.amax(F.stack(parts), 0),
    "min": lambda parts: -ops.amax(-F.stack(parts), 0),
    "cat": lambda parts: F.cat(parts, dim=-1),
    None: lambda parts: F.stack(parts, dim=1),
}


class HeteroConv(Module):
    """h'[t] = aggr over the relations (s, r, t) of convs[s, r, t]((h[s], h[t]), graph[s, r, t])

    convs   a layer for each relation. Between two types it must take x as a pair.
    aggr    "sum", "mean", "max", "min" or "cat"; None stacks the relations along axis 1

    As in PyG, a type that no relation reaches is missing from the result.

    >>> from tinygnn.nn import MessagePassing
    >>> buys, sells = ("user", "buys", "item"), ("shop", "sells", "item")
    >>> graph = HeteroGraph({buys: [[0, 1], [0, 0]], sells: [[0], [0]]})
    >>> layer = HeteroConv({buys: MessagePassing("mean"), sells: MessagePassing("sum")})
    >>> layer({"user": [2, 4], "shop": [10], "item": [0]}, graph)  # (2 + 4) / 2 + 10
    {'item': Tensor([13.])}
    """

    def __init__(self, convs: Mapping[EdgeType, Module], aggr: str | None = "sum") -> None:
        choose("aggr", aggr, COMBINE)
        self.convs = ModuleDict({key_of(relation): conv for relation, conv in convs.items()})
        self.edge_types, self.aggr = list(convs), aggr
        for relation, conv in convs.items():
            check_no_loops(relation, conv)

    def forward(self, x: Mapping[str, TensorLike], graph: HeteroGraph) -> dict[str, Tensor]:
        """x and the result have, for each type, a row for each of its nodes."""
        received = defaultdict(list)
        for relation in present(self.edge_types, x, graph):
            sender, _, receiver = relation
            h = x[sender] if sender == receiver else (x[sender], x[receiver])
            received[receiver].append(self.convs[key_of(relation)](h, graph[relation]))
        return {kind: COMBINE[self.aggr](parts) for kind, parts in received.items()}
