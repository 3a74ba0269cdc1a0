"""Graph neural networks from scratch, in NumPy and SciPy."""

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
