"""The ops under PyTorch's names: `from tinygnn.nn import functional as F`."""

from tinygnn.autograd import _loss_options as options
from tinygnn.autograd import (
    _switches,
    activations,
    entry_losses,
    losses,
    normalization,
    pointwise,
)
from tinygnn.autograd._left_out import FUNCTIONAL, missing
from tinygnn.autograd.activations import sigmoid, softplus, tanh
from tinygnn.autograd.creation import one_hot
from tinygnn.autograd.dense_attention import scaled_dot_product_attention
from tinygnn.autograd.distances import cosine_similarity, pairwise_distance
from tinygnn.autograd.entry_losses import l1_loss, mse_loss
from tinygnn.autograd.layout import pad, split
from tinygnn.autograd.margin_losses import (
    margin_ranking_loss,
    soft_margin_loss,
    triplet_margin_loss,
)
from tinygnn.autograd.normalization import batch_norm
from tinygnn.autograd.ops import exp, linear, log, where
from tinygnn.autograd.pointwise import gelu, logsigmoid
from tinygnn.autograd.robust_losses import huber_loss, smooth_l1_loss
from tinygnn.autograd.shapes import cat, stack
from tinygnn.autograd.soft_losses import kl_div

# These have arguments in PyTorch that have nothing to do with their maths, or other defaults.
relu = _switches.with_inplace(activations.relu, 0)
silu = _switches.with_inplace(pointwise.silu, 0)
leaky_relu = _switches.with_inplace(activations.leaky_relu, 1)
elu = _switches.with_inplace(activations.elu, 1)
dropout = _switches.with_inplace(activations.dropout, 2)
softmax = _switches.explicit_axis(activations.softmax, 0)
log_softmax = _switches.explicit_axis(activations.log_softmax, 0)
normalize = _switches.explicit_axis(normalization.normalize, 1)
prelu = _switches.by_second_axis(activations.prelu)
layer_norm = _switches.with_normalized_shape(normalization.layer_norm)
cross_entropy = options.with_ignore_index(options.with_soft_targets(losses.cross_entropy))
nll_loss = options.with_ignore_index(losses.nll_loss)
binary_cross_entropy = options.with_entry_weights(entry_losses.binary_cross_entropy)
binary_cross_entropy_with_logits = options.with_entry_weights(
    entry_losses.binary_cross_entropy_with_logits
)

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
    "huber_loss",
    "kl_div",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log",
    "log_softmax",
    "logsigmoid",
    "margin_ranking_loss",
    "mse_loss",
    "nll_loss",
    "normalize",
    "one_hot",
    "pad",
    "pairwise_distance",
    "prelu",
    "relu",
    "scaled_dot_product_attention",
    "sigmoid",
    "silu",
    "smooth_l1_loss",
    "soft_margin_loss",
    "softmax",
    "softplus",
    "split",
    "stack",
    "tanh",
    "triplet_margin_loss",
    "where",
]
__getattr__ = missing("tinygnn.nn.functional", FUNCTIONAL, __all__)
