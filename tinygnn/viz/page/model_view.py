"""The numbers of the page's first view: every phase of every layer, at each node on show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tinygnn import transforms
from tinygnn.graph import Graph
from tinygnn.trace import Layer, Trace
from tinygnn.trace.account import Account
from tinygnn.trace.formula import Formulas
from tinygnn.viz.positions import layout
from tinygnn.viz.style import COLOURS

MAX_NODES = 60  # more cannot be read, or hit with a mouse
MAX_LAYERS = 32
MAX_LISTED = 20  # messages in a table


def model_data(
    trace: Trace,
    node: int | str,
    classes: ArrayLike | None,
    class_names: Sequence[object] | None,
    columns: int,
    head: int,
) -> dict[str, Any]:
    count, node = trace[0].graph.num_nodes, trace[0].number_of(node)
    layers = [layer for layer in trace if layer.graph.num_nodes == count]
    if len(layers) > MAX_LAYERS:
        raise ValueError(f"a page shows at most {MAX_LAYERS} layers, not {len(layers)}")
    kinds = np.zeros(count, int) if classes is None else np.asarray(classes)
    if kinds.shape != (count,) or kinds.dtype.kind not in "biu":
        raise ValueError(f"classes needs one integer for each of the {count} nodes")
    if class_names is not None and kinds.max() >= len(class_names):
        raise ValueError(f"class {kinds.max()} has no name: class_names has {len(class_names)}")

    edge_lists = {id(layer.graph): layer.graph.edge_index for layer in layers}
    graph = Graph(np.hstack(list(edge_lists.values())), count)
    shown, left_out = _neighbourhood(graph, node, trace[0].name_of(node), len(layers))
    if len(layers) < len(trace):
        left_out += f" Left out: {len(trace) - len(layers)} layers on graphs of another size."
    place = {v: i for i, v in enumerate(shown.tolist())}
    kinds = kinds[shown].astype(int)
    looks = np.where(kinds < 0, len(COLOURS) - 1, kinds).tolist()  # grey for no label
    legend = [
        (
            look,
            "no label" if k < 0 else f"class {k}" if class_names is None else str(class_names[k]),
        )
        for k, look in sorted(set(zip(kinds.tolist(), looks)))
    ]
    return {
        "nodes": [{"name": layers[0].name_of(v), "kind": look} for v, look in zip(place, looks)],
        "points": points(transforms.subgraph(graph, shown)),
        "layers": [_layer_data(layer, place, columns, head) for layer in layers],
        "start": place[node],
        "legend": [] if classes is None else legend,
        "leftOut": left_out.strip(),
    }


def _neighbourhood(graph: Graph, node: int, name: str, hops: int) -> tuple[np.ndarray, str]:
    """The nodes to show, nearest first if not all fit, and a sentence about the others."""
    if graph.num_nodes <= MAX_NODES:
        return np.arange(graph.num_nodes), ""
    reached = np.array([node])
    for _ in range(hops):
        senders = graph.senders[np.isin(graph.receivers, reached)]
        reached = np.append(reached, np.setdiff1d(senders, reached))
    shown, cut = np.sort(reached[:MAX_NODES]), max(len(reached) - MAX_NODES, 0)
    which = f"the nearest of the {len(reached):,}" if cut else "all"
    return shown, (
        f"Showing {len(shown)} of {graph.num_nodes:,} nodes: {which} that reach node {name} "
        f"in {hops} hop{'s' * (hops > 1)}. The other {graph.num_nodes - len(shown):,} are "
        "left out of the drawing, but not of the numbers."
    )


def _layer_data(layer: Layer, place: dict[int, int], columns: int, head: int) -> dict[str, Any]:
    formulas, nodes, edges = Formulas(layer), [], []
    for v in place:
        account = Account(layer, v, columns, head, MAX_LISTED, formulas)
        tables = {phase: _table_data(account, phase, place) for phase in account.tables}
        nodes.append({"tables": tables, "degree": len(account.edges)})
        for i in np.flatnonzero(np.isin(account.senders, list(place))).tolist():
            edges.append({"u": place[account.senders[i]], "v": place[v], **_sizes(account, i)})
    return {
        "name": layer.name if layer.module is None else type(layer.module).__name__,
        "nodes": nodes,
        "edges": edges,
        "usesOwnRow": any("h[v]" in table.equation for table in account.tables.values()),
    }


def _table_data(account: Account, phase: str, place: dict[int, int]) -> dict[str, Any]:
    table, receiver = account.tables[phase], account.name(account.node)
    lines = [
        {"cells": [_cell(x, receiver) for x in line], "node": None if u is None else place.get(u)}
        for line, u in zip(table.lines, table.senders)
    ]
    return {"equation": table.equation, "notes": account.notes + table.notes, "lines": lines}


def _sizes(account: Account, i: int) -> dict[str, str]:
    """What the drawing needs of a node's i-th edge: how much went each way."""
    layer, weight = account.layer, account.weights[i]
    back = 0.0 if account.gradients is None else np.linalg.norm(account.gradients[i])
    back *= 1 if layer.weight is None else abs(weight)
    return {
        "message": f"{np.linalg.norm(account.messages[i]):.3g}",
        "gradient": f"{back:.3g}",
    }


def _cell(cell: str | np.ndarray, receiver: str) -> str | list[str]:
    """Text with a real arrow, or a row's numbers as text, since JSON has no NaN or infinity."""
    if isinstance(cell, str):
        return cell.replace(f"->{receiver}]", f"→{receiver}]")
    return [f"{number + 0:.5g}" for number in cell.tolist()]


def points(graph: Graph) -> list[list[float]]:
    """Where to draw each node, measured from the lower left corner."""
    xy = layout(graph)
    return (xy - xy.min(axis=0)).round(3).tolist()
