"""An array that remembers how it was computed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse

from tinygnn.autograd import tape
from tinygnn.sparse.threads import serial_blas

TensorLike: TypeAlias = Any  # a Tensor, an array, a number, or a SciPy sparse array
Axes: TypeAlias = int | tuple[int, ...] | None

_WOULD_CUT = (
    "NumPy would cut this Tensor's gradient: use the Tensor's method or the op in "
    "tinygnn.nn.functional, or call .numpy() if you only want the numbers. In place of "
    "sparse_matrix @ x, write nn.propagate(graph, x, weight)"
)
_OPERATORS = {  # NumPy's name for each
    **{"add": "__add__", "subtract": "__sub__", "multiply": "__mul__", "divide": "__truediv__"},
    **{"matmul": "__matmul__", "equal": "__eq__", "not_equal": "__ne__", "less": "__lt__"},
    **{"less_equal": "__le__", "greater": "__gt__", "greater_equal": "__ge__"},
}


def record(value: np.ndarray, *rules: tuple[TensorLike, tape.Rule], **settings: Any) -> Tensor:
    """The result of an op: its `value`, and an (input, rule) pair for each input.

    Rules of constant inputs are dropped here, so they never run. A rule may return a gradient of
    the broadcast shape, and must not write into the one that it is given. `settings`, such as an
    exponent, serve only the formulas of `tinygnn.trace`.
    """
    result = Tensor(value)
    if tape.recording.get():
        inputs = [(x.node, rule) for x, rule in rules if isinstance(x, Tensor) and x.node]
        if inputs:
            result.node = tape.Node(result.data, inputs)
    tape.announce("op", result, rules, settings)
    return result


class Tensor:
    """A float array, `data`, whose gradient `backward` can put into `grad`.

    A float32 or float64 array keeps its dtype; anything else becomes float32.

    >>> x = Tensor(2.0, requires_grad=True)
    >>> h = x * x
    >>> (h + h * h).backward()  # x^2 + x^4 has the slope 2x + 4x^3
    >>> float(x.grad)
    36.0
    """

    __slots__ = ("data", "node")

    def __init__(self, array: TensorLike, requires_grad: bool = False) -> None:
        self.data = _as_floats(array)
        self.node = tape.Node(self.data, []) if requires_grad else None

    # Gradients

    @property
    def requires_grad(self) -> bool:
        return self.node is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self.node = (self.node or tape.Node(self.data, [])) if wanted else None

    @property
    def is_leaf(self) -> bool:
        """Whether the tape ends here: a constant or a parameter, and not an op's result."""
        return self.node is None or self.node.inputs == []

    @property
    def grad(self) -> np.ndarray | None:
        """The sum of the gradients from every `backward` so far, for a leaf of the tape."""
        return None if self.node is None else self.node.grad

    @grad.setter
    def grad(self, value: np.ndarray | None) -> None:
        if self.node is not None or value is not None:
            self._recorded().grad = value

    def retain_grad(self) -> None:
        """Keep the gradient of this intermediate result too."""
        self._recorded().keeps_grad = True

    def backward(self, gradient: TensorLike = None, retain_graph: bool = False) -> None:
        """Add d(self)/d(leaf) to the `grad` of every leaf that this tensor was computed from."""
        if gradient is None and self.data.size != 1:
            raise ValueError(
                f"backward() starts from one number, but this tensor has shape {self.shape}: "
                "call .sum() or .mean() first, or pass its gradient"
            )
        grad = np.ones_like(self.data) if gradient is None else np.asarray(gradient, self.dtype)
        if grad.shape != self.shape:
            raise ValueError(f"the gradient has shape {grad.shape}, but the tensor {self.shape}")
        with serial_blas:  # once for the pass, not once for each product
            for _ in tape.backward(self._recorded(), grad, retain_graph):
                pass

    def detach(self) -> Tensor:
        """The same numbers as a constant: no gradient flows through the result."""
        return Tensor(self.data)

    def copy_(self, values: TensorLike) -> Tensor:
        """Overwrite the numbers, off the tape. What used the old ones can no longer go backward."""
        self.data[...] = values.data if isinstance(values, Tensor) else values
        if self.node is not None:
            self.node.mark_changed()
        return self

    def _recorded(self) -> tape.Node:
        if self.node is None:
            raise RuntimeError(
                "this tensor has no gradient: none of its inputs has requires_grad=True, or it "
                "was computed under no_grad(), or from .numpy(), .data or .detach()"
            )
        return self.node

    def __getstate__(self) -> tuple[np.ndarray, bool]:
        return self.data, self.requires_grad  # a copy starts a tape of its own

    def __setstate__(self, state: tuple[np.ndarray, bool]) -> None:
        Tensor.__init__(self, *state)

    # Looking at the numbers

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def ndim(self) -> int:
        return self.data.ndim

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    def numpy(self) -> np.ndarray:
        """The array itself. What is computed from it is not on the tape."""
        return self.data

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> int:
        return self.data.size

    def tolist(self) -> Any:
        return self.data.tolist()

    def item(self) -> float:
        return self.data.item()

    def argmax(self, dim: int | None = None, *, axis: int | None = None) -> Any:
        return self.data.argmax(axis if dim is None else dim)

    def __float__(self) -> float:
        return self.item()

    def __bool__(self) -> bool:
        return bool(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        numbers = np.array2string(self.data, precision=4, separator=", ", prefix="Tensor(")
        shape = f", shape={self.shape}" if "..." in numbers or not self.data.size else ""
        dtype = "" if self.dtype == np.float32 else f", dtype={self.dtype}"
        return f"Tensor({numbers}{shape}{dtype}{', requires_grad=True' * self.requires_grad})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)  # as in f"{loss:.3f}"

    # NumPy must never turn a tensor into an array unnoticed: the gradient would be lost.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """`array * tensor` comes here and goes on to our own op. np.exp(tensor) is refused."""
        if ufunc.__name__ in _OPERATORS and method == "__call__" and not options:
            left, right = (as_tensor(x, self) for x in inputs)
            return getattr(left, _OPERATORS[ufunc.__name__])(right)
        raise TypeError(f"np.{ufunc.__name__}: {_WOULD_CUT}")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if self.requires_grad:
            raise TypeError(_WOULD_CUT)
        return np.array(self.data, dtype, copy=copy)

    # Operators and methods only give other spellings to the functions in `ops` and `shapes`.

    def __add__(self, other: TensorLike) -> Tensor:
        return ops.add(self, as_tensor(other, self))

    def __sub__(self, other: TensorLike) -> Tensor:
        return ops.subtract(self, as_tensor(other, self))

    def __rsub__(self, other: TensorLike) -> Tensor:
        return ops.subtract(as_tensor(other, self), self)

    def __mul__(self, other: TensorLike) -> Tensor:
        return ops.multiply(self, as_tensor(other, self))

    def __truediv__(self, other: TensorLike) -> Tensor:
        return ops.divide(self, as_tensor(other, self))

    def __rtruediv__(self, other: TensorLike) -> Tensor:
        return ops.divide(as_tensor(other, self), self)

    def __matmul__(self, other: TensorLike) -> Tensor:
        return ops.matmul(self, as_tensor(other, self))

    def __rmatmul__(self, other: TensorLike) -> Tensor:
        return ops.matmul(as_tensor(other, self), self)

    __radd__, __rmul__ = __add__, __mul__

    def __iadd__(self, other: TensorLike) -> Tensor:
        return self._assign(self + other)

    def __isub__(self, other: TensorLike) -> Tensor:
        return self._assign(self - other)

    def __imul__(self, other: TensorLike) -> Tensor:
        return self._assign(self * other)

    def __itruediv__(self, other: TensorLike) -> Tensor:
        return self._assign(self / other)

    def _assign(self, result: Tensor) -> Tensor:
        """`w -= step` changes a trained leaf itself. Any other tensor only gives up its name."""
        if not (self.requires_grad and self.is_leaf):
            return result
        if tape.recording.get():
            raise RuntimeError(
                "this would overwrite a tensor that is being trained: update it inside "
                "`with no_grad():`, or write h = h + ... to compute with it"
            )
        return self.copy_(result.data)

    def __neg__(self) -> Tensor:
        return self * -1

    def __pow__(self, exponent: float) -> Tensor:
        return ops.power(self, exponent)

    pow = __pow__

    def __getitem__(self, key: Any) -> Tensor:
        return shapes.index(self, key)

    def __eq__(self, other: TensorLike) -> Any:
        return self.data == (other.data if isinstance(other, Tensor) else other)

    def __ne__(self, other: TensorLike) -> Any:
        return ~(self == other)

    __hash__ = object.__hash__  # by identity, so that parameters can be keys

    def __lt__(self, other: TensorLike) -> np.ndarray:
        return self.data < as_tensor(other, self).data

    def __le__(self, other: TensorLike) -> np.ndarray:
        return self.data <= as_tensor(other, self).data

    def __gt__(self, other: TensorLike) -> np.ndarray:
        return self.data > as_tensor(other, self).data

    def __ge__(self, other: TensorLike) -> np.ndarray:
        return self.data >= as_tensor(other, self).data

    def exp(self) -> Tensor:
        return ops.exp(self)

    def log(self) -> Tensor:
        return ops.log(self)

    def sqrt(self) -> Tensor:
        return ops.power(self, 0.5)

    def abs(self) -> Tensor:
        return ops.absolute(self)

    __abs__ = abs

    def clamp(self, min: float | None = None, max: float | None = None) -> Tensor:
        return ops.clamp(self, min, max)

    def reshape(self, *shape: Any) -> Tensor:
        return shapes.reshape(self, shape[0] if len(shape) == 1 else shape)

    view = reshape

    def squeeze(self, dim: int | None = None) -> Tensor:
        return shapes.reshape(self, self.data.squeeze(dim).shape)

    def unsqueeze(self, dim: int) -> Tensor:
        return shapes.reshape(self, np.expand_dims(self.data, dim).shape)

    def transpose(self, first: int, second: int) -> Tensor:
        return shapes.transpose(self, first, second)

    @property
    def T(self) -> Tensor:
        """The last two axes swapped."""
        return self if self.ndim < 2 else shapes.transpose(self, -1, -2)

    def t(self) -> Tensor:
        return self.T

    def astype(self, dtype: DTypeLike) -> Tensor:
        return ops.astype(self, dtype)

    def sum(self, dim: Axes = None, keepdim: bool = False, **numpy_names: Any) -> Tensor:
        return ops.total(self, *_axes(dim, keepdim, **numpy_names))

    def mean(self, dim: Axes = None, keepdim: bool = False, **numpy_names: Any) -> Tensor:
        return ops.mean(self, *_axes(dim, keepdim, **numpy_names))

    def max(self, dim: Axes = None, keepdim: bool = False, **numpy_names: Any) -> Tensor:
        return ops.largest(self, *_axes(dim, keepdim, **numpy_names))

    def min(self, dim: Axes = None, keepdim: bool = False, **numpy_names: Any) -> Tensor:
        return -(-self).max(dim, keepdim, **numpy_names)


def _as_floats(value: TensorLike) -> np.ndarray:
    if type(value) is np.ndarray and value.dtype.char in "fd":
        return value
    if isinstance(value, Tensor):
        return value.data
    if value is None:  # NumPy would make it a NaN
        raise TypeError("expected numbers, not None: does the graph have its x and its y?")
    dtype = np.float64 if getattr(value, "dtype", None) == np.float64 else np.float32
    return np.asarray(value.toarray() if issparse(value) else value, dtype)


def _axes(
    dim: Axes, keepdim: bool, axis: Axes = None, keepdims: bool = False, **rest: Any
) -> tuple[Axes, bool]:
    """Reductions take PyTorch's `dim` and `keepdim`, and NumPy's `axis` and `keepdims`."""
    if rest:  # np.sum(tensor) calls tensor.sum(out=None)
        raise TypeError(_WOULD_CUT if "out" in rest else f"a reduction takes no {min(rest)}")
    return axis if dim is None else dim, keepdim or keepdims


def as_tensor(value: TensorLike, like: Tensor | None = None) -> Tensor:
    """`value` as a Tensor. A number, a list or an integer array takes the dtype of `like`."""
    if isinstance(value, Tensor):
        return value
    if like is None or value is None or issparse(value):
        return Tensor(value)
    is_float_array = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return Tensor(value if is_float_array else np.asarray(value, like.dtype))


from tinygnn.autograd import ops, shapes  # noqa: E402  (last: they are written with Tensor)
