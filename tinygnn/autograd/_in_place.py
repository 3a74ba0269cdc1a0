"""PyTorch's methods that end in an underscore. `_updates` has the rules that they follow."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tinygnn.autograd.tensor import Tensor
from tinygnn.randomness import Seed, generator

_NAMES = """
    abs add ceil clamp clamp_max clamp_min clip cos cumsum div exp expm1 floor index_add log log10
    log1p log2 masked_fill mul nan_to_num neg pow reciprocal relu renorm round rsqrt scatter
    scatter_add sigmoid sign sin sqrt square squeeze sub tanh tril triu unsqueeze
"""
OF_AN_OP = _NAMES.split()


def of_op(name: str) -> Callable[..., Tensor]:
    def method(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return x.update_(getattr(x, name)(*args, **kwargs))

    method.__doc__ = f"`{name}`, in place."
    return method


def fill_(x: Tensor, value: Any) -> Tensor:
    return x.copy_(value)


def zero_(x: Tensor) -> Tensor:
    return x.copy_(0)


def fill_diagonal_(x: Tensor, value: Any) -> Tensor:
    x[(np.arange(min(x.shape)),) * x.ndim] = value
    return x


def uniform_(x: Tensor, a: float = 0.0, b: float = 1.0, *, rng: Seed = None) -> Tensor:
    return x.copy_(generator(rng).uniform(a, b, x.shape).astype(x.dtype))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, *, rng: Seed = None) -> Tensor:
    return x.copy_(generator(rng).normal(mean, std, x.shape).astype(x.dtype))


def requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    x.requires_grad = requires_grad
    return x
