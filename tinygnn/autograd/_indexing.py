"""Quick ways to take `x[key]`, and to add a gradient back where it came from."""

from copy import copy
from typing import Any

import numpy as np

from tinygnn.sparse import Edges


class Selection:
    """The entries that `key` picks from an array of this shape."""

    def __init__(self, key: Any, shape: tuple[int, ...]) -> None:
        # Copies, since the caller may reuse a mask or a list before the backward pass reads it.
        self.parts = tuple(map(copy, key if isinstance(key, tuple) else (key,)))
        self.shape, self.rows = shape, _picked_rows(self.parts, shape)

    def take(self, x: np.ndarray) -> np.ndarray:
        if self.rows is not None:
            return x.take(self.rows, 0)  # faster than indexing
        has_dots = any(part is ... for part in self.parts)
        return x[self.parts if has_dots else (*self.parts, ...)]  # a view, even of one number

    def scatter_add(self, values: np.ndarray) -> np.ndarray:
        """Zeros, with `values` added at the picked entries."""
        shape, rows = self.shape, self.rows
        only_slices = all(p is None or p is ... or isinstance(p, slice | int) for p in self.parts)
        if only_slices or (rows is not None and _ascend(rows)):  # nothing is picked twice
            out = np.zeros(shape, values.dtype)
            out[self.parts] = values
            return out
        if rows is not None:  # whole rows add up far faster than single entries
            picks = Edges.segments(np.arange(shape[0])[rows.ravel()], shape[0])
            return picks.adjacency() @ values.reshape(rows.size, *shape[1:])
        places = np.arange(np.prod(shape, dtype=int)).reshape(shape)
        entries = Edges.segments(places[self.parts].ravel(), places.size)
        return (entries.adjacency() @ values.ravel()).reshape(shape)


def _picked_rows(parts: tuple[Any, ...], shape: tuple[int, ...]) -> np.ndarray | None:
    """The row numbers, if the key is x[rows] or x[rows, :] with numbers or a mask; else None."""
    if not (0 < len(parts) <= len(shape) and isinstance(parts[0], np.ndarray | list)):
        return None
    if not all(isinstance(part, slice) and part == slice(None) for part in parts[1:]):
        return None
    rows = np.asarray(parts[0])
    if rows.dtype == bool and rows.shape == shape[:1]:
        return np.flatnonzero(rows)
    return rows if rows.dtype.kind == "i" else None


def _ascend(rows: np.ndarray) -> bool:
    return rows.ndim == 1 and bool((np.diff(rows, prepend=-1) > 0).all())
