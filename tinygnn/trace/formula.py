"""A layer's equations, written down from the ops that it really ran."""

from copy import copy
from typing import Any

import numpy as np
from scipy.sparse import issparse

from tinygnn.sparse import row_size
from tinygnn.trace.layer import Layer, Value

SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "matmul": "@"}
SILENT = ("reshape", "astype")  # they change no number
MAX_OPS = 12  # in one formula
SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a formula holds together


class Formulas:
    """Writes any value of a layer in terms of its input h, its aggregate a and its parameters.

    Or, for what follows the layer, in terms of other `names`, about `pairs` of nodes (2, k).
    """

    def __init__(
        self, layer: Layer, names: dict[Value, str] | None = None, pairs: np.ndarray | None = None
    ) -> None:
        self.layer, self.ends = layer, layer.graph.edge_index if pairs is None else pairs
        # The values that a formula stops at. The node goes in the braces.
        self.names = {x.values["aggregate"]: x.reduce + "(...)[{}]" for x in layer.beside}
        self.names |= {layer.values[k]: "h[{}]" for k in ("input", "own") if k in layer.values}
        self.names[layer.values["aggregate"]] = "a[{}]"
        self.prefix, self.since = (
            layer.name.partition(".")[2] + ".",
            min(x.after for x in self.names),
        )
        if names is not None:
            self.names, self.prefix, self.since = dict(names), "", -1

    def __call__(self, value: Value, node: str, needed: int = SUM) -> str:
        """The formula of `node`'s row of `value`, in brackets if it is looser than `needed`."""
        for depth in range(MAX_OPS, 0, -1):  # the deepest parts give way until it is short enough
            self.budget, self.depth = MAX_OPS, depth
            text = self._write(value, node, needed)
            if self.budget >= 0:
                break
        return text

    def in_parts(self, value: Value, node: str) -> str:
        """The formula; if that is too long, with a name s for a part that it uses twice."""
        seen: list[Value] = []
        text, waiting = self(value, node), [value]
        while "..." in text and waiting and len(seen) < 4 * MAX_OPS:
            part = waiting.pop(0)
            if part.op and part not in self.names:
                if part in seen:
                    shorter = copy(self)
                    shorter.names = self.names | {part: "s"}
                    return f"{shorter(value, node)},  s = {self(part, node)}"
                seen.append(part)
                waiting += part.operands
        return text

    def starting_from(self, start: Value, name: str, value: Value, node: str) -> str:
        """The formula of `value` in terms of `start` alone."""
        shorter = Formulas(self.layer)
        shorter.names = {start: name}
        return shorter(value, node)

    def _write(self, value: Value, node: str, needed: int = SUM) -> str:
        if value in self.names or self._copies_input(value):
            return self.names[value].format(node)
        if value.data is self.layer.attention:
            return "attention"
        if not value.op or 0 <= value.after < self.since:
            return self._constant(value, node)
        if value.op in SILENT or _only_adds_axes(value.settings.get("key")):
            return self._write(value.operands[0], node, needed)
        if end := self._end(value.settings.get("key")):
            return self._write(value.operands[0], end, needed)
        if not self.depth or self.budget < 0:
            return "..."
        self.budget, self.depth = self.budget - 1, self.depth - 1
        text, tightness = self._op(value, node)
        self.depth += 1
        return text if tightness >= needed else f"({text})"

    def _op(self, value: Value, node: str) -> tuple[str, int]:
        op, settings, (first, *rest) = value.op, value.settings, value.operands
        if op == "linear":  # as a lecture writes it, for one row
            x, weight, *bias = (self._write(x, node, POWER) for x in value.operands)
            return " + ".join([f"{weight} @ {x}", *bias]), SUM if bias else PRODUCT
        if op in SIGNS:
            level = SUM if op in ("add", "subtract") else PRODUCT
            left = self._write(first, node, level)
            right = self._write(rest[0], node, level if op == "add" else level + 1)
            return f"{left} {SIGNS[op]} {right}", level
        if op == "edge_dot":
            return f"{self._write(first, 'u', POWER)} . {self._write(rest[0], 'v', POWER)}", PRODUCT
        if op == "grouped_matmul":  # R-GCN's, after a gather of each relation's senders
            rows, weight = (self._write(x, node, POWER) for x in (first.operands[0], rest[0]))
            return f"{rows} @ {weight}[r]", PRODUCT
        if op == "power":
            return f"{self._write(first, node, ATOM)} ** {settings['n']:g}", POWER
        if columns := _columns(settings.get("key")):
            return f"{self._write(first, node, ATOM)}[{columns}]", ATOM
        if settings.get("dim", 1) in (None, 0, -first.data.ndim):
            node = ":"  # the op runs over all the rows, not along one
        given = [self._write(x, node) for x in value.operands]
        given += [f"{name}={x}" for name, x in settings.items() if name != "key" and x is not None]
        return f"{op}({', '.join(given)})", ATOM

    def _constant(self, value: Value, node: str) -> str:
        data, graph = value.data, self.layer.graph
        if value.parameter:
            return value.parameter.removeprefix(self.prefix)
        if data.size == 1 and not issparse(data):
            return f"{data.item():.4g}"
        for field in "pos", "edge_attr":
            if isinstance(known := getattr(graph, field), np.ndarray) and np.array_equal(
                known, data
            ):
                return f"{field}[{node}]"
        if data.shape[:1] in ((graph.num_senders,), (graph.num_receivers,)) and node != "u,v":
            if value.op or row_size(data) > 1:
                return f"earlier[{node}]"  # rows from before this layer, as in a skip connection
            is_degree = not issparse(data) and np.array_equal(data.ravel(), graph.in_degree)
            return f"degree[{node}]" if is_degree else f"constant[{node}]"
        return f"constant[{node}]" if data.shape[:1] == (graph.num_edges,) else "constant"

    def _copies_input(self, value: Value) -> bool:
        """Whether `value` is the input, turned into a Tensor from a list or a sparse array."""
        h = self.layer.input
        if value.op or value.parameter or value.data.shape != h.shape:
            return False
        if not (h != value.data).sum():
            self.names[value] = "h[{}]"
        return value in self.names

    def _end(self, key: Any) -> str:
        """The end of each edge whose row `x[key]` picks: "u", "v", or "" for any other key."""
        if isinstance(key, np.ndarray | list):
            for end, nodes in zip("uv", self.ends):
                if np.array_equal(key, nodes):
                    return end
        return ""


def _only_adds_axes(key: Any) -> bool:
    """As `x[:, None]` does."""
    parts = key if isinstance(key, tuple) else [0]
    return all(x is None or x is ... or isinstance(x, slice) and x == slice(None) for x in parts)


def _columns(key: Any) -> str:
    """The "1:3" of `x[:, 1:3]`, or the "2" of `x[:, 2]`; "" for any other key."""
    match key:
        case (slice(start=None, stop=None, step=None), int(column)):
            return str(column)
        case (slice(start=None, stop=None, step=None), slice(start=start, stop=stop, step=None)):
            return f"{start or ''}:{'' if stop is None else stop}"
    return ""
