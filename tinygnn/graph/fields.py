"""What a graph can carry beside its edges, in one table.

`replace`, selection, batching and pickling all read it, so a new field is one row here and one
argument of `Graph`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from tinygnn.autograd import Tensor, shapes
from tinygnn.sparse import gather


class Field(NamedTuple):
    level: str  # it has a row for each "node" or "edge"; "label" means as `graph.y_level` says
    fill: Any = 0  # what a node or an edge gets that a transform adds
    implied: bool = False  # whether a graph without it is as one with `fill` in every row


FIELDS = {
    "x": Field("node"),
    "pos": Field("node"),
    "node_ids": Field("node", "virtual"),
    "y": Field("label"),
    "edge_weight": Field("edge", 1, implied=True),
    "edge_attr": Field("edge"),
    "edge_mask": Field("edge", 1, implied=True),
    "edge_count": Field("edge", 1, implied=True),
}
NODE_FIELDS = [name for name, field in FIELDS.items() if field.level == "node"]
EDGE_FIELDS = [name for name, field in FIELDS.items() if field.level == "edge"]


def rows(values: Any, which: Any) -> Any:
    """`values[which]`, for any field: an array, a sparse array, a Tensor or None."""
    is_plain = isinstance(values, np.ndarray) and values.flags.c_contiguous
    if is_plain and isinstance(which, np.ndarray) and which.dtype.kind == "i":
        return gather(values, which)
    return None if values is None else values[which]


def join(parts: Sequence[Any]) -> Any:
    """The rows of these fields, one after another."""
    kinds = set(map(type, parts))
    if kinds != {np.ndarray} and any(issubclass(kind, Tensor) for kind in kinds):
        return shapes.cat(parts)
    if csr_array in kinds:
        return vstack([csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def padded(values: Any, count: int, fill: Any) -> Any:
    """A field with `count` more rows of `fill`."""
    if values is None:
        return None
    shape = count, *values.shape[1:]
    if issparse(values):
        return join([values, csr_array(shape, dtype=values.dtype)])
    return join([values, np.full(shape, fill, object if isinstance(fill, str) else values.dtype)])
