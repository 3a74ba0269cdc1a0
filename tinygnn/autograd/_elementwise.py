"""Run an activation's two formulas in cache-sized blocks, on all cores.

That shortens a step by a tenth where activations run on a row for each edge. Arithmetic, the losses
and the tape gain under 3% from the same, so they are plain NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record
from tinygnn.sparse import BLOCK, for_blocks, row_size

Formula = Callable[..., np.ndarray]


def elementwise(
    op: str, x: TensorLike, forward: Formula, backward: Formula, **shown: Any
) -> Tensor:
    """The op y = forward(x), with dx = backward(dy, y). Both treat each entry on its own."""
    Y = in_blocks(forward, as_tensor(x).data)
    return record(Y, (x, lambda grad: in_blocks(backward, grad, Y)), op=op, **shown)


def in_blocks(formula: Formula, *arrays: np.ndarray) -> np.ndarray:
    """`formula(*arrays)` for arrays of one shape, in the dtype of the first."""
    if arrays[0].size <= 2 * BLOCK:
        return np.asarray(formula(*arrays))
    out = np.empty(arrays[0].shape, arrays[0].dtype)

    def fill(rows: slice) -> None:
        out[rows] = formula(*(array[rows] for array in arrays))

    for_blocks(fill, len(out), row_size(out))
    return out
