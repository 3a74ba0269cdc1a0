"""Indices, masks, gradients and a parameter's `data` are NumPy arrays that know PyTorch's methods.

So `(pred == y).float().mean()` and `w.grad.zero_()` work. A few names, such as `repeat`, mean one
thing in PyTorch and another in NumPy. A user's code gets PyTorch's meaning, and code that was
written for plain arrays (ours, SciPy's, ...) gets NumPy's.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from tinygnn import autograd
from tinygnn.autograd._guards import mark_changed

_LIBRARIES = tuple(
    f"{name}."
    for name in [
        "tinygnn",
        "numpy",
        "scipy",
        "pandas",
        "sklearn",
        "matplotlib",
        "networkx",
        "torch",
    ]
)
_handed_out: WeakValueDictionary[int, Any] = WeakValueDictionary()  # each keeps its array alive

# On integers, these give integers again. Any other method gives floats.
_COUNTING = {"add", "cumsum", "dot", "matmul", "mm", "mul", "outer", "prod", "sub", "sum"}
_MOVING = """
    abs amax amin broadcast_to chunk clamp clip clone contiguous cpu detach diag diagonal expand
    expand_as flatten flip gather index_add index_select masked_fill masked_select max maximum
    median min minimum movedim narrow neg permute pow repeat repeat_interleave reshape reshape_as
    roll scatter scatter_add sign sort split square squeeze t tile topk transpose tril triu unbind
    unflatten unsqueeze view view_as
"""
EXACT = _COUNTING | set(_MOVING.split())


def is_library(depth: int) -> bool:
    """Whether the code that runs `depth` calls above the caller expects plain arrays."""
    return _is_library(sys._getframe(depth + 1).f_globals.get("__name__", ""))


@cache
def _is_library(module: str) -> bool:
    return module.startswith(_LIBRARIES)


def for_caller(array: Any) -> Any:
    """For a function that hands out an array: as it is to a library, and to a user with more."""
    if array is None or is_library(2):
        return array
    return _handed_out.setdefault(id(array), array.view(TorchArray))  # so that w.data is w.data


def habitual(array: Any) -> Any:
    """An array as a `TorchArray`. A single number stays NumPy's scalar."""
    array = np.asarray(array)
    return array.view(TorchArray) if array.ndim else array[()]


def is_integers(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind in "biu"


def on_integers(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """`function`, which is written for Tensors, so that it gives integers for integers."""

    @wraps(function)
    def call(x: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_integers(x):
            return function(autograd.as_tensor(x), *args, **kwargs)
        others = (*args, *kwargs.values())
        if name not in EXACT or any(map(_is_float, others)):
            return function(autograd.Tensor(x), *args, **kwargs)
        result = function(_exactly(x), *args, **kwargs)
        return _integers(result, np.int64 if name in _COUNTING else x.dtype)

    return call


def _is_float(x: Any) -> bool:
    return isinstance(x, float) or getattr(getattr(x, "dtype", None), "kind", "") == "f"


def _exactly(integers: np.ndarray) -> Any:
    values = np.array(integers, np.float64)
    if np.abs(values).max(initial=0) >= 2**53:
        raise ValueError("integers past 2^53 need NumPy's own functions")
    return autograd.Tensor(values)


def _integers(result: Any, dtype: Any) -> Any:
    if isinstance(result, tuple | list):
        return getattr(result, "_make", type(result))([_integers(x, dtype) for x in result])
    return habitual(result.data.astype(dtype)) if isinstance(result, autograd.Tensor) else result


class _Size(int):
    """NumPy's `size` is a number, and PyTorch's a method."""

    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


class TorchArray(np.ndarray):
    """A NumPy array. A method that NumPy lacks is that of a Tensor with the same numbers."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array if array is self else habitual(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and callable(getattr(autograd.Tensor, name)):
            return partial(self._as_tensor, name)
        raise AttributeError(f"indices, masks and gradients are NumPy arrays, with no {name}")

    def _as_tensor(self, name: str, *args: Any, **kwargs: Any) -> Any:
        method, plain = getattr(autograd.Tensor, name), np.asarray(self)
        if name in autograd._arraywise.METHODS or name.startswith("new_"):
            return method(plain, *args, **kwargs)
        if name in ("numpy", "to", "type", "long", "int", "bool", "double", "type_as", "numel"):
            return method(_Holder(plain), *args, **kwargs)  # they only read: keep every digit
        if not name.endswith("_"):
            return on_integers(method, name)(plain, *args, **kwargs)
        tensor = _exactly(plain) if is_integers(plain) else autograd.Tensor(plain.copy())
        if method(tensor, *args, **kwargs).requires_grad:
            raise TypeError(f"{name} would cut a gradient: use it on a Tensor, or under no_grad()")
        plain[...] = tensor.data
        mark_changed(plain)
        return self

    @property
    def size(self) -> Any:  # type: ignore[override]
        size = _Size(super().size)
        size.shape = self.shape
        return super().size if is_library(1) else size

    @property
    def data(self) -> Any:  # type: ignore[override]
        return super().data if is_library(1) else self


class _Holder:
    """Stands in for a Tensor, with an array of any dtype."""

    def __init__(self, array: np.ndarray) -> None:
        self._data, self.dtype = array, array.dtype

    def astype(self, dtype: Any) -> Any:
        return autograd.Tensor(self._data.astype(dtype))


def _with_two_meanings(name: str) -> Callable[..., Any]:
    numpys = getattr(np.ndarray, name)

    @wraps(numpys)
    def method(self: TorchArray, *args: Any, **kwargs: Any) -> Any:
        if kwargs.keys() & {"dim", "keepdim", "descending", "as_tuple", "start_dim"}:
            return self._as_tensor(name, *args, **kwargs)
        if name == "view" and args and isinstance(args[0], int | np.integer | tuple):
            return self.reshape(*args)
        if name in _AMBIGUOUS and is_integers(self) and not kwargs and not is_library(1):
            return self._as_tensor(name, *args)
        return numpys(self, *args, **kwargs)

    return method


_AMBIGUOUS = ["flatten", "max", "min", "nonzero", "repeat", "sort", "squeeze", "transpose"]
for _name in _AMBIGUOUS + [
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "cumsum",
    "mean",
    "prod",
    "std",
    "sum",
    "var",
    "view",
]:
    setattr(TorchArray, _name, _with_two_meanings(_name))


def as_indices(index: ArrayLike, count: int) -> np.ndarray:
    """`index` as integers, after checking that each is one of 0 to count - 1."""
    index = np.asarray(index)
    if index.size and index.dtype.kind not in "iu":
        raise TypeError(f"an index holds integers, not {index.dtype}: convert it with .long()")
    if index.size and not 0 <= index.min() <= index.max() < count:
        wrong = index.min() if index.min() < 0 else index.max()
        raise IndexError(f"the index {wrong} is not one of 0 to {count - 1}")
    return index.astype(np.intp, copy=False)
