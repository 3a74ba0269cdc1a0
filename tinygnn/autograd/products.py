"""Products beyond `@`."""

from functools import partial
from typing import Any

import numpy as np

from tinygnn.autograd._subscripts import contract, spelled_out
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record


def einsum(equation: str, *operands: Any) -> Tensor:
    """Multiply the operands, whose axes `equation` names, and sum over the axes not in the output.

    An operand's gradient is another einsum, in which it swaps places with the output:
    c = einsum("ij,jk->ik", a, b) has da = einsum("ik,jk->ij", dc, b).

    >>> einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1])
    Tensor([12., 34.])
    """
    tensors, names, output = spelled_out(equation, operands)
    arrays = [x.data for x in tensors]

    def backward(i: int, grad: np.ndarray) -> np.ndarray:
        other_names = [output, *names[:i], *names[i + 1 :]]
        shared = "".join(axis for axis in names[i] if axis in "".join(other_names))
        dx = contract(other_names, shared, [grad, *arrays[:i], *arrays[i + 1 :]])
        # Along an axis that only this operand has, every entry gets the same gradient.
        dx = np.expand_dims(dx, [k for k, axis in enumerate(names[i]) if axis not in shared])
        return np.broadcast_to(dx, np.broadcast_shapes(dx.shape, arrays[i].shape))

    inputs = [(x, partial(backward, i)) for i, x in enumerate(tensors)]
    return record(contract(names, output, arrays), *inputs, op="einsum", equation=equation)


def bmm(a: TensorLike, b: TensorLike) -> Tensor:
    """C[g] = A[g] B[g]. (batch, n, k) and (batch, k, m) -> (batch, n, m)"""
    a, b = as_tensor(a), as_tensor(b)
    if a.ndim != 3 or b.ndim != 3 or len(a) != len(b):
        raise ValueError(f"bmm takes two equally long stacks of matrices, not {a.shape}, {b.shape}")
    return a @ b


def dot(a: TensorLike, b: TensorLike) -> Tensor:
    """The sum of a[i] b[i], for two vectors."""
    a, b = as_tensor(a), as_tensor(b)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"dot takes two vectors, not {a.shape} and {b.shape}: use a @ b")
    return a @ b


def outer(a: TensorLike, b: TensorLike) -> Tensor:
    """C[i, j] = a[i] b[j], for two vectors."""
    return einsum("i,j->ij", a, b)
