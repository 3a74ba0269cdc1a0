"""Neural network modules. Read `module`, `message_passing`, then a layer such as `gcn`."""

from tinygnn.nn import functional
from tinygnn.nn.basic import (
    ELU,
    MLP,
    BatchNorm1d,
    Dropout,
    Embedding,
    Identity,
    LayerNorm,
    LeakyReLU,
    Linear,
    PReLU,
    ReLU,
    Sigmoid,
    Tanh,
)
from tinygnn.nn.containers import ModuleDict, ModuleList, Sequential
from tinygnn.nn.gat import GATConv
from tinygnn.nn.gcn import GCNConv
from tinygnn.nn.geometric import EGNNConv, SchNetConv
from tinygnn.nn.gin import GINConv
from tinygnn.nn.gine import GINEConv
from tinygnn.nn.gps import GPSConv
from tinygnn.nn.han import HANConv
from tinygnn.nn.heads import BilinearHead, ConcatHead, DotHead, GraphHead, NodeHead
from tinygnn.nn.hetero import HeteroConv
from tinygnn.nn.jumping import JumpingKnowledge
from tinygnn.nn.losses import BCELoss, BCEWithLogitsLoss, CrossEntropyLoss, L1Loss, MSELoss, NLLLoss
from tinygnn.nn.lstm import LSTMCell
from tinygnn.nn.message_passing import (
    MessagePassing,
    aggregate,
    edge_dot,
    edge_softmax,
    pair,
    propagate,
    readout,
    source,
    target,
)
from tinygnn.nn.module import Module, Parameter
from tinygnn.nn.pooling import cluster_pool, diff_pool
from tinygnn.nn.rgcn import RGCNConv
from tinygnn.nn.sage import SAGEConv
from tinygnn.nn.self_attention import SelfAttention

__all__ = [
    "ELU",
    "MLP",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BilinearHead",
    "ConcatHead",
    "CrossEntropyLoss",
    "DotHead",
    "Dropout",
    "EGNNConv",
    "Embedding",
    "GATConv",
    "GCNConv",
    "GINConv",
    "GINEConv",
    "GPSConv",
    "GraphHead",
    "HANConv",
    "HeteroConv",
    "Identity",
    "JumpingKnowledge",
    "L1Loss",
    "LSTMCell",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "MSELoss",
    "MessagePassing",
    "Module",
    "ModuleDict",
    "ModuleList",
    "NLLLoss",
    "NodeHead",
    "PReLU",
    "Parameter",
    "RGCNConv",
    "ReLU",
    "SAGEConv",
    "SchNetConv",
    "SelfAttention",
    "Sequential",
    "Sigmoid",
    "Tanh",
    "aggregate",
    "cluster_pool",
    "diff_pool",
    "edge_dot",
    "edge_softmax",
    "functional",
    "pair",
    "propagate",
    "readout",
    "source",
    "target",
]
