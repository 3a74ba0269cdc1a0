"""Neural network modules. Read `module`, `message_passing`, then a layer such as `gcn`."""

from tinygnn.autograd._left_out import missing
from tinygnn.nn import functional, init, utils
from tinygnn.nn._left_out import HINTS
from tinygnn.nn.activations import (
    GELU,
    CosineSimilarity,
    Flatten,
    LogSigmoid,
    LogSoftmax,
    PairwiseDistance,
    SiLU,
    Softmax,
    Softplus,
)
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
from tinygnn.nn.containers import ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential
from tinygnn.nn.gat import GATConv
from tinygnn.nn.gcn import GCNConv
from tinygnn.nn.geometric import EGNNConv, SchNetConv
from tinygnn.nn.gin import GINConv
from tinygnn.nn.gine import GINEConv
from tinygnn.nn.gps import GPSConv
from tinygnn.nn.gru import GRUCell
from tinygnn.nn.han import HANConv
from tinygnn.nn.heads import BilinearHead, ConcatHead, DotHead, GraphHead, NodeHead
from tinygnn.nn.hetero import HeteroConv
from tinygnn.nn.jumping import JumpingKnowledge
from tinygnn.nn.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HuberLoss,
    KLDivLoss,
    L1Loss,
    MarginRankingLoss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
    SoftMarginLoss,
    TripletMarginLoss,
)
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
from tinygnn.nn.multihead import MultiheadAttention
from tinygnn.nn.pooling import cluster_pool, diff_pool
from tinygnn.nn.rgcn import RGCNConv
from tinygnn.nn.sage import SAGEConv
from tinygnn.nn.self_attention import SelfAttention

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BilinearHead",
    "ConcatHead",
    "CosineSimilarity",
    "CrossEntropyLoss",
    "DotHead",
    "Dropout",
    "EGNNConv",
    "ELU",
    "Embedding",
    "Flatten",
    "GATConv",
    "GCNConv",
    "GELU",
    "GINConv",
    "GINEConv",
    "GPSConv",
    "GRUCell",
    "GraphHead",
    "HANConv",
    "HeteroConv",
    "HuberLoss",
    "Identity",
    "JumpingKnowledge",
    "KLDivLoss",
    "L1Loss",
    "LSTMCell",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "LogSigmoid",
    "LogSoftmax",
    "MLP",
    "MSELoss",
    "MarginRankingLoss",
    "MessagePassing",
    "Module",
    "ModuleDict",
    "ModuleList",
    "MultiheadAttention",
    "NLLLoss",
    "NodeHead",
    "PReLU",
    "PairwiseDistance",
    "Parameter",
    "ParameterDict",
    "ParameterList",
    "RGCNConv",
    "ReLU",
    "SAGEConv",
    "SchNetConv",
    "SelfAttention",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "SmoothL1Loss",
    "SoftMarginLoss",
    "Softmax",
    "Softplus",
    "Tanh",
    "TripletMarginLoss",
    "aggregate",
    "cluster_pool",
    "diff_pool",
    "edge_dot",
    "edge_softmax",
    "functional",
    "init",
    "pair",
    "propagate",
    "readout",
    "source",
    "target",
    "utils",
]
__getattr__ = missing("tinygnn.nn", HINTS, __all__)
