"""x.NAME(...) is NAME(x, ...) for each of these functions."""

from tinygnn.autograd import functions
from tinygnn.autograd.layout import expand, tile
from tinygnn.autograd.tensor import Tensor

SAME_NAME = """
    argsort bmm broadcast_to chunk clone cos cumsum diag dot expm1 flatten flip gather index_add
    index_select log1p log_softmax logsumexp masked_fill maximum minimum norm outer permute prod
    relu repeat_interleave roll scatter_add sigmoid sin softmax sort split std tanh tile topk tril
    triu unbind var
"""

for name in SAME_NAME.split():
    setattr(Tensor, name, getattr(functions, name))
for name, function in {"expand": expand, "repeat": tile}.items():
    setattr(Tensor, name, function)
