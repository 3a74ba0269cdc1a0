"""A first layer that sums the same features in every step keeps that sum.

Only a read-only array is known to be the same. `train.fit` makes the features such an array.
"""

from functools import wraps
from typing import Any, cast

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.autograd._hooks import Function, observers
from tinygnn.graph import Graph, frozen
from tinygnn.sparse._dense import is_frozen


def is_constant(x: Any) -> bool:
    array = x._data if type(x) is Tensor and x.node is None else x
    return type(array) is np.ndarray and is_frozen(array)


def kept_for_constants(propagate: Function) -> Function:
    """For `propagate`. A graph keeps the latest such result."""

    @wraps(propagate)
    def call(graph: Graph, x: Any, weight: Any = None, reduce: str = "sum") -> Tensor:
        if not (is_constant(x) and (weight is None or is_constant(weight))):
            return propagate(graph, x, weight, reduce)
        if not isinstance(graph, Graph) or graph.edge_gate is not None or observers.get():
            return propagate(graph, x, weight, reduce)
        given = [each.data if isinstance(each, Tensor) else each for each in (x, weight)]
        kept: list = graph.cached(("constant", reduce), list)
        *inputs, result = tuple(kept) or (None, None, None)
        if result is None or any(a is not b for a, b in zip(inputs, given)):
            result = frozen(propagate(graph, x, weight, reduce).data)
            kept[:] = *given, result
        return Tensor(result)

    return cast(Function, call)
