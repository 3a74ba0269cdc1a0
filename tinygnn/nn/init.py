"""Ways to fill a parameter in place, under PyTorch's names. Those that draw take `rng=`.

A weight (out, in, ...) has a fan-in, the inputs to each output, and a fan-out, the reverse.
"""

import math
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.autograd._left_out import missing
from tinygnn.randomness import Seed, generator


def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return tensor.fill_(0)


def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


def eye_(tensor: Tensor) -> Tensor:
    return tensor.copy_(np.eye(tensor.shape[0], tensor.shape[1]))


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, *, rng: Seed = None) -> Tensor:
    """Uniform between a and b."""
    return tensor.uniform_(a, b, rng=rng)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, *, rng: Seed = None) -> Tensor:
    return tensor.normal_(mean, std, rng=rng)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, *, rng: Seed = None) -> Tensor:
    """Normal, with the variance gain^2 2 / (fan_in + fan_out) (Glorot and Bengio 2010)."""
    return tensor.normal_(0, gain * math.sqrt(2 / sum(_fans(tensor).values())), rng=rng)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, *, rng: Seed = None) -> Tensor:
    """Uniform, with the variance of `xavier_normal_`."""
    bound = gain * math.sqrt(6 / sum(_fans(tensor).values()))
    return tensor.uniform_(-bound, bound, rng=rng)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    *,
    rng: Seed = None,
) -> Tensor:
    """Normal, with the variance calculate_gain(nonlinearity, a)^2 / the fan that `mode` names.

    He et al. (2015), https://arxiv.org/abs/1502.01852
    """
    std = calculate_gain(nonlinearity, a) / math.sqrt(_fans(tensor)[mode])
    return tensor.normal_(0, std, rng=rng)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    *,
    rng: Seed = None,
) -> Tensor:
    """Uniform, with the variance of `kaiming_normal_`."""
    bound = calculate_gain(nonlinearity, a) * math.sqrt(3 / _fans(tensor)[mode])
    return tensor.uniform_(-bound, bound, rng=rng)


def orthogonal_(tensor: Tensor, gain: float = 1.0, *, rng: Seed = None) -> Tensor:
    """`gain` times a random matrix whose rows, or columns if those are fewer, are orthonormal."""
    draws = generator(rng).standard_normal((len(tensor), _fans(tensor)["fan_in"]))
    left, _, right = np.linalg.svd(draws, full_matrices=False)
    return tensor.copy_((gain * left @ right).reshape(tensor.shape))


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """How much larger weights should be before this activation. `param` is a leaky ReLU's slope.

    >>> calculate_gain("relu") ** 2
    2.000...
    """
    slope = 0.01 if param is None else param
    gains = {"linear": 1, "sigmoid": 1, "tanh": 5 / 3, "selu": 3 / 4, "relu": math.sqrt(2)}
    gains["leaky_relu"] = math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in gains:
        raise ValueError(f"unknown nonlinearity {nonlinearity!r}: choose from {', '.join(gains)}")
    return gains[nonlinearity]


def _fans(tensor: Any) -> dict[str, int]:
    if tensor.ndim < 2:
        raise ValueError(f"a fan-in and a fan-out need two axes or more, not shape {tensor.shape}")
    outputs, inputs, *rest = tensor.shape
    return {"fan_in": inputs * math.prod(rest), "fan_out": outputs * math.prod(rest)}


_HINTS = {"trunc_normal_": "use normal_, and then clamp_", "sparse_": "write tensor.copy_(values)"}
__getattr__ = missing("tinygnn.nn.init", _HINTS, [name for name in dir() if name.endswith("_")])
