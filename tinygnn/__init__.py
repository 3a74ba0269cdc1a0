"""Graph neural networks from scratch, in NumPy and SciPy.

These arguments mean the same everywhere, unless a docstring says more. Shapes count N nodes
and E edges.

graph             a `Graph`, which may be a batch of graphs
x                 the input; beside a graph, a row for each node, (N, features)
in_channels       the width of an input row
hidden_channels   the width of a row between layers
out_channels      the width of an output row
rng               a seed or a NumPy `Generator`; None uses the one that `manual_seed` sets
dtype             the type of the result's entries
stage             which part of a split: "train", "val" or "test"
y_true            the right answer for each example: a class, a value or a row of them
y_pred            the predicted answers, in the shape of y_true
y_score           a score for each example, or a row of them; higher means more likely positive
reduction         what a loss returns: the "mean" or "sum" of its terms, or with "none" each
progress          whether to show a progress bar, on a terminal
ax                the Matplotlib axes to draw on; None makes a new figure

The methods of `Tensor`, functions such as `tg.zeros` and `tg.cat`, and `nn.init` take the
arguments of their namesakes in PyTorch, whose input is called x here:
https://pytorch.org/docs/stable/torch.html
"""

from tinygnn.autograd import Tensor, gradcheck, no_grad
from tinygnn.autograd._left_out import package_getattr as __getattr__  # noqa: F401
from tinygnn.autograd.functions import *  # noqa: F403  (tg.zeros, tg.einsum, ...)
from tinygnn.graph import DataLoader, Graph, HeteroGraph, batch, unbatch
from tinygnn.randomness import manual_seed
from tinygnn.sparse import get_num_threads, set_num_threads

__all__ = [
    "DataLoader",
    "Graph",
    "HeteroGraph",
    "Tensor",
    "batch",
    "get_num_threads",
    "gradcheck",
    "manual_seed",
    "no_grad",
    "set_num_threads",
    "unbatch",
]
