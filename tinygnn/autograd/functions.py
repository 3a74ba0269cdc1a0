"""PyTorch's functions and dtypes, which the package offers as `tg.NAME`.

Most take a tensor first, and are also its methods: x.NAME(...) is tg.NAME(x, ...).
"""

from typing import Any

import numpy as np

from tinygnn.autograd import (
    _aliases,
    _arraywise,
    _in_place,
    activations,
    creation,
    distances,
    layout,
    pointwise,
    products,
    reductions,
    selection,
)
from tinygnn.autograd._arrays import on_integers
from tinygnn.autograd._devices import cuda, device
from tinygnn.autograd._left_out import TENSORS, leave_out
from tinygnn.autograd._saving import load, save
from tinygnn.autograd._switches import explicit_axis
from tinygnn.autograd.tensor import Tensor


def _of(owner: Any, names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names.split()}


_BOTH = {
    **_of(Tensor, "abs amax amin clamp exp log max mean min numel pow reshape sqrt squeeze sum t"),
    **_of(Tensor, "transpose unsqueeze"),
    **_of(activations, "relu sigmoid tanh"),
    **_of(
        layout, "broadcast_to chunk clone diag flatten flip permute repeat_interleave roll split"
    ),
    **_of(layout, "tile tril triu unbind"),
    **_of(pointwise, "cos expm1 log1p masked_fill maximum minimum sin"),
    **_of(products, "bmm dot outer"),
    **_of(reductions, "cumsum logsumexp norm prod std var"),
    **_of(selection, "argsort gather index_add index_select scatter_add sort topk"),
    **_aliases.FUNCTIONS,
    "softmax": explicit_axis(activations.softmax, 0),
    "log_softmax": explicit_axis(activations.log_softmax, 0),
}
_METHODS = {
    **_BOTH,
    **_aliases.METHODS,
    **_arraywise.METHODS,
    **_of(_in_place, "fill_ fill_diagonal_ normal_ requires_grad_ uniform_ zero_"),
    **{f"{name}_": _in_place.of_op(name) for name in _in_place.OF_AN_OP},
}
_FUNCTIONS = {
    **{name: on_integers(function, name) for name, function in _BOTH.items()},
    **_arraywise.METHODS,
    **_of(_arraywise, "cat isin stack where"),
    **_of(creation, "arange bernoulli empty empty_like eye full full_like linspace multinomial"),
    **_of(creation, "ones ones_like rand rand_like randint randn randn_like randperm tensor zeros"),
    **_of(creation, "zeros_like as_tensor from_numpy FloatTensor LongTensor BoolTensor"),
    **_of(distances, "cdist cosine_similarity"),
    **_of(np, "float32 float64 int32 int64 bool pi inf nan"),
    **{"float": np.float32, "double": np.float64, "int": np.int32, "long": np.int64},
    **{"concat": _arraywise.cat, "einsum": products.einsum, "is_tensor": _arraywise.is_tensor},
    **{"cuda": cuda, "device": device, "load": load, "save": save, "Size": tuple},
    **dict.fromkeys(("matmul", "mm", "spmm"), _aliases.product),
}

leave_out(Tensor, TENSORS)
for _name, _method in _METHODS.items():
    setattr(Tensor, _name, _method)
__all__ = sorted(_FUNCTIONS)
globals().update(_FUNCTIONS)
