"""New tensors, under PyTorch's names. Floats give a Tensor; integers and booleans give an array.

Each function takes `dtype=`, `device="cpu"` and `requires_grad=`. Those that draw also take `rng=`.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tinygnn.autograd._arrays import TorchArray, as_indices
from tinygnn.autograd._devices import check_device
from tinygnn.autograd.layout import sizes
from tinygnn.autograd.tensor import Tensor, TensorLike
from tinygnn.randomness import Seed, generator


def tensor(
    data: TensorLike,
    dtype: DTypeLike | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Any:
    """A copy of `data`. Python's floats become float32, and an array keeps its dtype.

    >>> tensor([1.0, 2.0]), tensor([1, 2])
    (Tensor([1., 2.]), array([1, 2]))
    """
    check_device(device)
    values = np.array(_numbers(data), dtype)
    if dtype is None and values.dtype.kind == "f" and not hasattr(data, "dtype"):
        values = values.astype(np.float32)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"a tensor holds real numbers, not {values.dtype}")
    if values.dtype.kind != "f" and requires_grad:
        raise TypeError("only floats have gradients: write 1.0 for 1, or pass dtype=tg.float32")
    return Tensor(values, requires_grad) if values.dtype.kind == "f" else values.view(TorchArray)


def _numbers(data: Any) -> Any:
    if isinstance(data, list | tuple) and len(data) and isinstance(data[0], Tensor):
        return [_numbers(item) for item in data]
    return data.data if isinstance(data, Tensor) else data


def zeros(*size: Any, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """Zeros of the shape `size`, given as zeros(2, 3) or zeros((2, 3))."""
    return full(sizes(size or (options.pop("size"),)), 0.0, dtype=dtype, **options)


def ones(*size: Any, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """Ones of the shape `size`."""
    return full(sizes(size or (options.pop("size"),)), 1.0, dtype=dtype, **options)


def empty(*size: Any, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """A tensor to be filled in, as by `nn.init`. It holds NaN, so that forgetting shows."""
    fill = np.nan if np.dtype(dtype).kind == "f" else 0
    return full(sizes(size or (options.pop("size"),)), fill, dtype=dtype, **options)


def full(size: Any, fill_value: Any, *, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """`fill_value` in every entry. Its type is the default dtype."""
    return tensor(np.broadcast_to(_numbers(tensor(fill_value, dtype)), size).copy(), **options)


def eye(n: int, m: int | None = None, *, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """The identity matrix, of n rows and n (or m) columns."""
    return tensor(np.eye(n, m, dtype=dtype or np.float32), **options)


def arange(*bounds: Any, dtype: DTypeLike | None = None, **options: Any) -> Any:
    """arange(end), or arange(start, end, step=1), as `range`. Integer bounds give integers."""
    if "step" in options:
        bounds = (*(0, *bounds)[-2:], options.pop("step"))
    values = np.arange(*bounds)
    return tensor(values, dtype or (np.float32 if values.dtype.kind == "f" else None), **options)


def linspace(
    start: float, end: float, steps: int, *, dtype: DTypeLike | None = None, **options: Any
) -> Any:
    """`steps` evenly spaced numbers from start to end, both included."""
    return tensor(np.linspace(start, end, steps), dtype or np.float32, **options)


def rand(*size: Any, dtype: Any = None, rng: Seed = None, **options: Any) -> Tensor:
    """Draws from the uniform distribution on [0, 1)."""
    shape = sizes(size or (options.pop("size"),))
    return tensor(generator(rng).random(shape, dtype or np.float32), **options)


def randn(*size: Any, dtype: Any = None, rng: Seed = None, **options: Any) -> Tensor:
    """Draws from the normal distribution with mean 0 and variance 1."""
    shape = sizes(size or (options.pop("size"),))
    return tensor(generator(rng).standard_normal(shape, dtype or np.float32), **options)


def randint(*bounds: Any, size: Any = None, rng: Seed = None, **options: Any) -> Any:
    """randint(high, size) or randint(low, high, size): integers from low to high - 1."""
    if size is None:
        bounds, size = bounds[:-1], bounds[-1]
    bounds += tuple(options.pop(name) for name in ("low", "high") if name in options)
    if np.ndim(size) != 1:
        raise TypeError(f"randint's last argument is a shape, such as (10,), not {size!r}")
    return tensor(generator(rng).integers(*bounds, size=size), **options)  # type: ignore[call-overload]


def randperm(n: int, *, rng: Seed = None, **options: Any) -> Any:
    """The integers from 0 to n - 1 in a random order."""
    return tensor(generator(rng).permutation(n), **options)


def bernoulli(p: TensorLike, *, rng: Seed = None) -> Tensor:
    """1 with the probability in each entry of p, and 0 otherwise."""
    p = Tensor(p).data
    if not ((p >= 0) & (p <= 1)).all():
        raise ValueError("probabilities must lie between 0 and 1")
    return Tensor(np.asarray(generator(rng).random(p.shape) < p, p.dtype))


def multinomial(
    weights: TensorLike, num_samples: int, replacement: bool = False, *, rng: Seed = None
) -> Any:
    """`num_samples` positions from each row of `weights`, drawn in proportion to them."""
    draw, rows = generator(rng).choice, Tensor(weights).data.astype(float)
    return np.apply_along_axis(
        lambda w: draw(len(w), num_samples, replacement, w / w.sum()), -1, rows
    ).view(TorchArray)


def one_hot(labels: Any, num_classes: int = -1) -> Any:
    """Integers y[..., c] = (labels[...] == c). By default, the largest label is the last class.

    The last axis has `num_classes` entries.
    """
    count = int(np.max(labels)) + 1 if num_classes == -1 else num_classes
    return tensor(as_indices(labels, count)[..., None] == np.arange(count), np.int64)


def _like(make: Any) -> Any:
    def like(x: TensorLike, *args: Any, dtype: DTypeLike | None = None, **options: Any) -> Any:
        return make(x.shape, *args, dtype=dtype or x.dtype, **options)

    like.__doc__ = f"`{make.__name__}` with the shape and dtype of x."
    return like


zeros_like, ones_like, empty_like = map(_like, [zeros, ones, empty])
full_like, rand_like, randn_like = map(_like, [full, rand, randn])


def as_tensor(data: TensorLike, dtype: DTypeLike | None = None, device: Any = None) -> Any:
    """`tensor`, except that a Tensor stays on the tape."""
    return data.to(device, dtype) if isinstance(data, Tensor) else tensor(data, dtype, device)


def _typed(dtype: DTypeLike, *data: Any) -> Any:
    """Values, or else the sizes of an `empty` tensor."""
    is_sizes = all(isinstance(n, int) for n in data)
    return empty(data or (0,), dtype=dtype) if is_sizes else tensor(data[0], dtype)


from_numpy = tensor
FloatTensor, LongTensor, BoolTensor = (partial(_typed, t) for t in (np.float32, np.int64, bool))
