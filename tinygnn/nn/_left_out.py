"""The modules of PyTorch and PyG that `nn` leaves out, with what to write instead."""

from tinygnn.autograd._left_out import by_name

HINTS = by_name(
    {
        "global_add_pool global_mean_pool global_max_pool inits": "it is in tinygnn.interop",
        "GRU LSTM RNN RNNCell": "loop over the steps with GRUCell or LSTMCell",
        "BatchNorm": "use BatchNorm1d",
        "LazyLinear": "use Linear, with its input size",
        "Bilinear": 'use BilinearHead, or tg.einsum("ni,oij,nj->no", a, weight, b)',
        "Conv1d Conv2d MaxPool1d MaxPool2d": "there are no convolutions on grids",
        "Transformer TransformerEncoder TransformerEncoderLayer": "use GPSConv(channels, None)",
        "GraphConv": 'use SAGEConv(..., aggr="sum"), which is the same without edge weights',
        "GATv2Conv TransformerConv EdgeConv NNConv GatedGraphConv PNAConv": (
            "write it on interop.MessagePassing"
        ),
        "ChebConv SGConv APPNP TAGConv GCN2Conv LGConv": "write it with gcn.gcn_norm and propagate",
        "GCN GraphSAGE GAT GIN": "use models.GNN",
        "GAE VGAE": "see the link predictors in tinygnn.models",
        "TopKPooling SAGPooling dense_diff_pool": "use diff_pool or cluster_pool",
        "to_hetero": "use HeteroConv",
        "DataParallel": "it runs on the CPU; see tg.set_num_threads",
    }
)
