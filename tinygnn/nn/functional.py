"""The ops under PyTorch's names: `from tinygnn.nn import functional as F`."""

from tinygnn.autograd.activations import (
    dropout,
    elu,
    leaky_relu,
    log_softmax,
    prelu,
    relu,
    sigmoid,
    softmax,
    softplus,
    tanh,
)
from tinygnn.autograd.creation import one_hot
from tinygnn.autograd.distances import cosine_similarity, pairwise_distance
from tinygnn.autograd.entry_losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    l1_loss,
    mse_loss,
)
from tinygnn.autograd.layout import split
from tinygnn.autograd.losses import cross_entropy, nll_loss
from tinygnn.autograd.normalization import batch_norm, layer_norm, normalize
from tinygnn.autograd.ops import exp, linear, log, where
from tinygnn.autograd.pointwise import gelu, logsigmoid, silu
from tinygnn.autograd.shapes import cat, stack

__all__ = [
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cat",
    "cosine_similarity",
    "cross_entropy",
    "dropout",
    "elu",
    "exp",
    "gelu",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log",
    "log_softmax",
    "logsigmoid",
    "mse_loss",
    "nll_loss",
    "normalize",
    "one_hot",
    "pairwise_distance",
    "prelu",
    "relu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
    "split",
    "stack",
    "tanh",
    "where",
]
