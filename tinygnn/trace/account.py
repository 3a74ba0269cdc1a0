"""One node's numbers in one layer, as the tables that `explain` prints and the page shows."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from tinygnn.sparse import row_size
from tinygnn.trace.formula import MAX_OPS, POWER, SIGNS, SILENT, SUM, Formulas
from tinygnn.trace.layer import Layer, Value
from tinygnn.trace.table import StepTable, cut


class Account:
    """A table for each phase: message, aggregate, update and backward.

    `edges` are those into the node. `senders`, `weights`, `messages` and `gradients` have an
    entry for each, of one head. The tables list the largest messages, in `columns` numbers.
    """

    def __init__(
        self,
        layer: Layer,
        node: int,
        columns: int = 4,
        head: int = 0,
        edges: int = 12,
        formulas: Formulas | None = None,
    ) -> None:
        self.layer, self.node, self.head, self.name = layer, node, head, layer.name_of
        self.formula = formulas or Formulas(layer)
        self.heads = 1 if layer.weight is None else row_size(layer.weight)
        if min(columns, edges) < 1:
            raise ValueError(f"show at least one column and one edge, not {columns} and {edges}")
        if head < 0 or head >= self.heads > 1:
            raise ValueError(f"head runs from 0 to {self.heads - 1}, so it cannot be {head}")
        self.has_input = layer.values["input"] is not layer.values.get("messages")
        self.edges = layer.edges_into(node)
        self.senders = layer.graph.senders[self.edges].tolist()
        weights = layer.attention if layer.weight is None else layer.weight
        self.weights = np.ones(len(self.edges)) if weights is None else self._per_edge(weights)
        self.messages = self._of_head(layer.messages_on(self.edges))
        gradients = layer.gradients_on(self.edges)
        self.gradients = None if gradients is None else self._of_head(gradients)
        largest = np.argsort(-np.abs(self.messages).sum(axis=1), kind="stable")
        self.listed, self.others = np.sort(largest[:edges]).tolist(), largest[edges:]

        self.notes = self._notes()
        self.tables = {
            "message": self._message(),
            "aggregate": self._aggregate(),
            "update": self._update(),
            "backward": self._backward(),
        }
        cut(self.tables.values(), columns)

    def __str__(self) -> str:
        tables = [f"{phase.upper()}  {table}" for phase, table in self.tables.items()]
        notes = self.notes + [note for table in self.tables.values() for note in table.notes]
        title = f"Node {self.name(self.node)} in {self.layer}"
        return "\n\n".join([title, *tables, "\n".join(dict.fromkeys(notes))]).rstrip()

    def _notes(self) -> list[str]:
        layer, h, notes = self.layer, self.layer.values["input"], []
        if self.heads > 1:
            notes.append(f"Of {self.heads} heads, this is head {self.head}.")
        if others := ", ".join(other.reduce for other in layer.beside):
            notes.append(f"Only the round's last aggregation is listed. Before it: {others}.")
        if (before := layer.values.get("before", h)) is not h:  # such as a ReLU between the layers
            origin = self.formula.starting_from(before, "h'[{}]", h, "v")
            notes.append(f"The input is h[v] = {origin}, where h' left the layer before.")
        if layer.weight is not None and layer.attention is not None:
            used, made = layer.weight[self.edges], layer.attention[self.edges]
            if not np.array_equal(used.ravel(), made.ravel()):
                notes.append("The layer changed its attention before use, as dropout does.")
        return notes

    # The four phases

    def _message(self) -> StepTable:
        layer, v = self.layer, self.name(self.node)
        rule, origins = self._weight_origins()
        if "messages" in layer.values:
            sent = self.formula(layer.values["messages"], "u,v") if layer.module else "as given"
        elif layer.weight is None:
            sent = self.formula(layer.values["sent"], "u")
        else:
            sent = f"w[u,v] * {self.formula(layer.values['sent'], 'u', POWER)}{rule}"
        table = StepTable(f"m[u->v] = {sent}")
        for i, origin in zip(self.listed, origins):
            u = self.senders[i]
            cells = [self.messages[i]]
            if layer.weight is not None:
                row = self._of_head(layer.values["sent"].data[[u]])[0]
                cells = [f"{self.weights[i]:.3g} *", row, "=", self.messages[i], origin]
            elif layer.attention is not None:
                cells.append(f"(attention {self.weights[i]:.3g})")
            table.add(f"m[{self.name(u)}->{v}] =", *cells, sender=u)
        if self.others.size:
            table.add(f"and {self.others.size} more, none of them larger")
        if not self.senders:
            table.add(f"No edge reaches node {v}.")
        return table

    def _weight_origins(self) -> tuple[str, list[str]]:
        """The rule for w, and its numbers on the listed edges, if it is attention or GCN's."""
        if self.layer.scores is not None:
            scores = self._per_edge(self.layer.scores)[self.listed]
            return ",  w = softmax of the scores into v", [f"(score {s:.3g})" for s in scores]
        degree, own = self.layer.graph.in_degree[self.senders], len(self.edges)
        if own and self.heads == 1 and np.allclose(self.weights * np.sqrt(degree * own), 1):
            origins = [f"(w = 1/sqrt({theirs}*{own}))" for theirs in degree[self.listed]]
            return ",  w = 1 / sqrt(degree[u] degree[v])", origins
        return "", [""] * len(self.listed)

    def _aggregate(self) -> StepTable:
        layer, v = self.layer, self.name(self.node)
        gated = "gate[u,v] * " * (layer.gate is not None)
        table = StepTable(f"a[v] = {layer.reduce} over u of {gated}m[u->v]")
        gate = np.ones(len(self.edges)) if layer.gate is None else layer.gate[self.edges]
        gate = gate.clip(max=1) if layer.reduce == "max" else gate
        counted = gate[:, None] * self.messages
        for i in self.listed:
            u, times = self.senders[i], f"{gate[i]:.3g} * " * bool(gated)
            if gate[i]:
                table.add(f"{times}m[{self.name(u)}->{v}]", counted[i], sender=u)
        if (others := self.others[gate[self.others] != 0]).size:
            kind = "max" if layer.reduce == "max" else "sum"
            table.add(f"{kind} of {others.size} more", getattr(counted[others], kind)(axis=0))
        how = f"sum / {gate.sum():g}" if layer.reduce == "mean" else layer.reduce
        total = self._row(layer.aggregate)
        table.add(f"a[{v}] = {how if gate.any() else 'nothing arrived'}", total)
        return table

    def _update(self) -> StepTable:
        values, v = self.layer.values, self.name(self.node)
        table = StepTable(f"h'[v] = {self.formula(values['output'], 'v')}")
        if self.has_input:
            table.add(f"input h[{v}]", "", "", self._whole_row(self.layer.input))
        table.add(f"aggregate a[{v}]", "", "", self._row(self.layer.aggregate))
        for before, value in self._path():
            others = [x for x in value.operands if x is not before]
            if value.op in SIGNS and len(others) == 1:
                named = self.formula(others[0], v, SUM if value.op == "add" else POWER)
                named, sign = named if len(named) <= 40 else "the other term", SIGNS[value.op]
                in_order = value.operands[0] is before or value.op in ("add", "multiply")
                text = f"{sign} {named}" if in_order else f"{named} {sign} that"
                shown = self._operand(others[0], value)
            elif value.settings:
                text, shown = self.formula.starting_from(before, "that", value, v), ""
            else:
                text, shown = value.op, ""
            if value.op not in SILENT and value.data.shape[:1] == self.layer.output.shape[:1]:
                table.add(text, shown, "gives", self._row(value.data))
        table.add(f"output h'[{v}]", "", "", self._row(self.layer.output))
        return table

    def _path(self) -> list[tuple[Value, Value]]:
        """The ops that lead from the aggregate to the output, each with its operand on the way."""
        start, value = self.layer.values["aggregate"], self.layer.values["output"]
        path: list[tuple[Value, Value]] = []
        while value is not start:
            onward = [x for x in value.operands if x.after == start.after]
            before = next((x for x in onward if x is start or x not in self.formula.names), None)
            if before is None or len(path) > 3 * MAX_OPS:
                return []
            path.append((before, value))
            value = before
        return path[::-1]

    def _operand(self, operand: Value, result: Value) -> Any:
        """The numbers that an elementwise op combined with this node's row."""
        if result.op == "matmul" or result.data.shape[:1] != self.layer.output.shape[:1]:
            return ""
        return self._row(np.broadcast_to(operand.data, result.data.shape))

    def _backward(self) -> StepTable:
        layer, v = self.layer, self.name(self.node)
        share = {"sum": "", "mean": " / degree[v]", "max": " where u won"}.get(layer.reduce)
        equation = "dm[u->v] = " + (f"da[v]{share}" if share is not None else "its part of da[v]")
        equation += ", times gate[u,v]" * (layer.gate is not None)
        if is_sent := "sent" in layer.values:
            equation += f",  and u gets back {'w[u,v] * ' * (layer.weight is not None)}dm[u->v]"
        table = StepTable(equation)
        if layer.output_gradient is None:
            table.add("No gradient has come here: call backward() on a loss that uses this layer.")
            return table
        table.add(f"output dh'[{v}]", "", "", "", self._row(layer.output_gradient))
        if self.gradients is None or layer.aggregate_gradient is None:
            self.notes.append(
                "No gradient crosses these edges, because nothing before them is trained. To see "
                "one, pass the features as Tensor(x, requires_grad=True)."
            )
            return table
        table.add(f"aggregate da[{v}]", "", "", "", self._row(layer.aggregate_gradient))
        for i in self.listed:
            u, grad = self.senders[i], self.gradients[i]
            cells = ["", "", "", grad]
            if layer.weight is not None:
                cells = [f"{self.weights[i]:.3g} *", grad, "=", self.weights[i] * grad]
            # A message with a formula of its own may pass on any part of its gradient, to u or v.
            label = f"back to {self.name(u)}" if is_sent else f"dm[{self.name(u)}->{v}]"
            table.add(label, *cells, sender=u)
        if self.others.size:
            table.add(f"and {self.others.size} more")
        if layer.attention is not None:
            table.notes.append("More goes back through the attention scores, to both ends.")
        if layer.input_gradient is not None and self.has_input:
            total = self._whole_row(layer.input_gradient)
            table.add(f"input dh[{v}]", "", "", "", total)
            table.notes.append(f"dh[{v}] adds up what came back to {v}, not the lines above.")
        return table

    # Rows of numbers

    def _per_edge(self, numbers: np.ndarray) -> np.ndarray:
        """(E,) or (E, heads) -> one number for each of the node's edges."""
        rows = numbers[self.edges].reshape(len(self.edges), row_size(numbers))
        return rows[:, min(self.head, rows.shape[1] - 1)]

    def _of_head(self, rows: np.ndarray) -> np.ndarray:
        by_head = rows.reshape(len(rows), self.heads, row_size(rows) // self.heads)
        return by_head[:, min(self.head, self.heads - 1)]

    def _row(self, array: np.ndarray) -> np.ndarray:
        """The node's row, or the head's part of it, if it holds all the heads side by side."""
        row = self._whole_row(array)
        return self._of_head(row[None])[0] if len(row) == row_size(self.layer.aggregate) else row

    def _whole_row(self, array: Any) -> np.ndarray:
        row = array[[self.node]]
        return (row.toarray() if issparse(row) else row).ravel()
