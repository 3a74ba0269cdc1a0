"""PyG's protocol and functions on top of ours; and its graphs, models and weights, converted.

Only `to_pyg` and `from_torch` import torch.
"""

from tinygnn.autograd._left_out import by_name, missing
from tinygnn.interop import inits
from tinygnn.interop.edge_lists import (
    add_remaining_self_loops,
    add_self_loops,
    coalesce,
    dense_to_sparse,
    remove_self_loops,
    to_dense_adj,
    to_undirected,
)
from tinygnn.interop.graphs import from_pyg, to_pyg
from tinygnn.interop.message_passing import MessagePassing
from tinygnn.interop.segments import (
    degree,
    global_add_pool,
    global_max_pool,
    global_mean_pool,
    scatter,
    softmax,
    to_dense_batch,
)
from tinygnn.interop.torch_models import from_torch
from tinygnn.interop.weights import load_pyg, pyg_state

__all__ = [
    "MessagePassing",
    "add_remaining_self_loops",
    "add_self_loops",
    "coalesce",
    "degree",
    "dense_to_sparse",
    "from_pyg",
    "from_torch",
    "global_add_pool",
    "global_max_pool",
    "global_mean_pool",
    "inits",
    "load_pyg",
    "pyg_state",
    "remove_self_loops",
    "scatter",
    "softmax",
    "to_dense_adj",
    "to_dense_batch",
    "to_pyg",
    "to_undirected",
]
_HINTS = {
    "Data": "write tg.Graph(edge_index, x=x)",
    "Batch": "use tg.batch and tg.unbatch",
    "HeteroData": "use tg.HeteroGraph",
    "scatter_add scatter_sum scatter_mean scatter_max scatter_min": "use scatter with reduce=",
    "scatter_softmax": "use softmax",
    "gcn_norm": "use nn.gcn.gcn_norm, on a Graph",
    "negative_sampling": "use transforms.negative_edges",
    "subgraph k_hop_subgraph dropout_edge": "see tinygnn.transforms",
    "from_networkx to_networkx": "it is a method of Graph",
}
__getattr__ = missing("tinygnn.interop", by_name(_HINTS), __all__)
