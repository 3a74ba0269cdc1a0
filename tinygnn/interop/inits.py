"""PyG's ways to fill a parameter in place. Each skips None, as for a bias that is turned off."""

import math
from typing import Any

from tinygnn.autograd import Tensor


def uniform(size: int, value: Tensor | None) -> None:
    """Fill `value` uniformly within 1 / sqrt(size) of 0."""
    if value is not None:
        value.uniform_(-1 / math.sqrt(size), 1 / math.sqrt(size))


def glorot(value: Tensor | None) -> None:
    """Fill `value` uniformly within sqrt(6 / (rows + columns)) of 0, for the last two axes."""
    if value is not None:
        bound = math.sqrt(6 / (value.shape[-2] + value.shape[-1]))
        value.uniform_(-bound, bound)


def zeros(value: Tensor | None) -> None:
    """Fill the tensor `value` with 0, unless it is None."""
    if value is not None:
        value.fill_(0)


def ones(value: Tensor | None) -> None:
    """Fill the tensor `value` with 1, unless it is None."""
    if value is not None:
        value.fill_(1)


def reset(module: Any) -> None:
    """The module's `reset_parameters`, or else those of the modules inside it."""
    if hasattr(module, "reset_parameters"):
        module.reset_parameters()
    elif hasattr(module, "children"):
        for child in module.children():
            reset(child)
