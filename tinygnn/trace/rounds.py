"""How the several aggregations of one round make up its output."""

import numpy as np

from tinygnn.trace.formula import SILENT
from tinygnn.trace.layer import Layer, Value

Sources = dict[Value, set[Layer]]  # for each value, the layers whose aggregates it was made from


def choose_main(layer: Layer, output: Value) -> Layer:
    """Of `layer` and those beside it, the last that leads to `output`, and gets it as its own.

    EGNN, for one, aggregates positions after the rows that it returns first.
    """
    every = [*layer.beside, layer]
    used = _sources(output, every)[output]
    if layer.graph.is_bipartite and output.after != layer.values["aggregate"].after:
        return layer  # the rows of the other side, which has as many nodes
    main = next((x for x in every[::-1] if x in used), layer)
    main.values["output"], main.beside = output, [x for x in every if x is not main]
    return main


def join_relations(layers: list[Layer], outputs: dict[str, Value]) -> None:
    """Tell the relations that a module ran what it made of them: `outputs`, by type of node."""
    layers = [x for x in layers if x.relation and "combined" not in x.values]
    for kind, output in outputs.items():
        group = [x for x in layers if x.sides[1] == kind and x.round == layers[-1].round]
        sources = _sources(output, group)
        for layer in group:
            alone = [x for x in sources if sources[x] == {layer} and _fits(x, layer)]
            if alone and layer.values["output"] is layer.values["aggregate"]:
                layer.values["output"] = alone[-1]
                if alone[-1].node is not None:
                    alone[-1].node.keeps_grad = True
            layer.values["combined"], layer.relations = output, group * (len(group) > 1)


def relation_weights(layer: Layer) -> np.ndarray | None:
    """A weight for each relation, if they were joined by a weighted sum, as in HAN."""
    value = layer.result
    while value.op in (*SILENT, "index"):
        value = value.operands[0]
    is_weighted = value.op == "matmul" and value.operands[0].data.size == len(layer.relations)
    return value.operands[0].data.ravel() if is_weighted else None


def _sources(value: Value, layers: list[Layer]) -> Sources:
    """For `value` and what led to it from the `layers`, each after its operands."""
    found: Sources = {x.values["aggregate"]: {x} for x in layers}
    for x in value.history(found):
        found.setdefault(x, set().union(*(found.get(operand, ()) for operand in x.operands)))
    return found


def _fits(value: Value, layer: Layer) -> bool:
    return value.data.shape[:1] == layer.aggregate.shape[:1]
