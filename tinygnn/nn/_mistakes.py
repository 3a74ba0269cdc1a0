"""When a forward pass fails, say in which layer, with what input, and what would likely fix it."""

import re
from typing import Any

from tinygnn.graph import Graph


def locate(error: Any, module: Any, args: tuple[Any, ...]) -> None:
    """Extend the message of an error that is leaving `module(*args)`.

    It passes every enclosing module on its way out. The innermost is to blame, and the outermost
    knows its full name.
    """
    if len(error.args) != 1 or not isinstance(error.args[0], str):
        return
    if not hasattr(error, "origin"):
        given = " and ".join(_outline(arg) for arg in args)
        details = f"{type(module).__name__}({module.extra_repr()})"
        details += f", called with {given or 'keywords'}"
        if fix := _likely_fix(error.args[0], module, args):
            details += f"\n  likely fix: {fix}"
        error.origin = id(module), error.args[0], details
    culprit, message, details = error.origin
    for path, part in module.named_modules(type(module).__name__):
        if id(part) == culprit:
            name = "" if part is module else f"{path} = "
            error.args = (f"{message}\n  in {name}{details}",)
            return


def _outline(arg: Any) -> str:
    if isinstance(arg, Graph):
        return f"a graph of {arg.size} nodes and {arg.num_edges} edges"
    return f"shape {arg.shape}" if hasattr(arg, "shape") else f"a {type(arg).__name__}"


def _likely_fix(message: str, module: Any, args: tuple[Any, ...]) -> str:
    graph = next((arg for arg in args if isinstance(arg, Graph) and not arg.is_bipartite), None)
    if graph is not None and args[0] is None:
        return "give the graph features, such as graph.replace(x=np.ones((graph.num_nodes, 1)))"
    shape: Any = getattr(args[0], "shape", ()) if args else ()
    if graph is not None and len(shape) == 2 and shape[0] != graph.num_nodes == shape[1]:
        return "x needs a row for each node, not a column: pass x.T"
    for name in ("in_channels", "in_features"):
        width = getattr(module, name, None)
        if width == 1 and len(shape) == 1:
            return "make the input a column, with x[:, None]"
        if isinstance(width, int) and len(shape) > 1 and shape[-1] != width:
            return f"build it with {name}={shape[-1]}, or make what comes before it {width} wide"

    # NumPy's own complaint about + or *, which ends with the two shapes.
    clash = re.search(r"broadcast together with shapes (\S+) (\S+)", message)
    if clash is None:
        return ""
    a, b = ([int(size) for size in re.findall(r"\d+", text)] for text in clash.groups())
    if graph is not None and a[:1] != b[:1] and [graph.num_nodes] in (a[:1], b[:1]):
        return "source(graph, x) or target(graph, x) turns a row per node into a row per edge"
    if a[:1] == b[:1] and len(a) != len(b):
        return "to scale each row by one number, give those numbers an axis: w[..., None]"
    return "map one side to the other's width with a Linear layer, or join them with F.cat"
