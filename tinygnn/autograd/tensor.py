"""An array that remembers how it was computed."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

from tinygnn import autograd
from tinygnn.autograd import tape
from tinygnn.autograd._guards import as_floats, checked, first_gradient, node_of
from tinygnn.autograd._hooks import traceable_op
from tinygnn.autograd._spellings import Spellings
from tinygnn.autograd._updates import may_give_view

TensorLike: TypeAlias = Any  # a Tensor, an array, a number, or a SciPy sparse array
Axes: TypeAlias = int | tuple[int, ...] | None


class Tensor(Spellings):
    """A float array, `data`, whose gradient `backward` can put into `grad`.

    A float32 or float64 array keeps its dtype; anything else becomes float32. Gradients are tracked
    only if `requires_grad`.

    >>> x = Tensor(2.0, requires_grad=True)
    >>> h = x * x
    >>> (h + h * h).backward()  # x^2 + x^4 has the slope 2x + 4x^3
    >>> float(x.grad)
    36.0
    """

    def __init__(self, array: TensorLike, requires_grad: bool = False) -> None:
        self._hold(array, own=requires_grad)  # training must not change the caller's array
        self.node = tape.Node(self.data) if requires_grad else None

    def backward(self, gradient: TensorLike = None, retain_graph: bool = False) -> None:
        """Add d(self)/d(leaf) to the `grad` of every leaf that this tensor was computed from."""
        root = node_of(self)
        nodes = tape.newest_first(root)
        with checked(nodes):
            tape.backward(nodes, {root: first_gradient(self, gradient)}, retain_graph)

    @may_give_view
    def detach(self) -> Tensor:
        """The same numbers as a constant: no gradient flows through the result."""
        return Tensor(self.data)

    def __add__(self, other: TensorLike) -> Tensor:
        return autograd.ops.add(self, as_tensor(other, self))

    def __sub__(self, other: TensorLike) -> Tensor:
        return autograd.ops.subtract(self, as_tensor(other, self))

    def __mul__(self, other: TensorLike) -> Tensor:
        return autograd.ops.multiply(self, as_tensor(other, self))

    def __truediv__(self, other: TensorLike) -> Tensor:
        return autograd.ops.divide(self, as_tensor(other, self))

    def __matmul__(self, other: TensorLike) -> Tensor:
        return autograd.ops.matmul(self, as_tensor(other, self))

    def __getitem__(self, key: Any) -> Tensor:
        return autograd.shapes.index(self, key)


@traceable_op
def record(
    value: np.ndarray, *inputs: tuple[TensorLike, tape.BackwardFunction], op: str = "", **shown: Any
) -> Tensor:
    """The result of the op called `op`: its `value`, and (input, backward function) pairs.

    A backward function may return a gradient of the broadcast shape, and must not write into the
    one that it is given. Those of constants never run. A trace prints `shown`, such as an exponent.
    The pairs are its `inputs`.
    """
    result = Tensor(value)
    if tape.recording.get():
        parents = [(x.node, function) for x, function in inputs if isinstance(x, Tensor) and x.node]
        result.node = tape.Node(result.data, op, parents) if parents else None
    return result


def as_tensor(value: TensorLike, like: Any = None) -> Tensor:
    """`value` as a Tensor. A number, a list or an integer array takes the dtype of `like`."""
    if isinstance(value, Tensor):
        return value
    is_float_array = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    if like is None or is_float_array or value is None or issparse(value):
        return Tensor(as_floats(value))
    return Tensor(np.asarray(value, like.dtype))
