"""A PyTorch model as a function of a Graph, for the tools that only run a model."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, tape
from tinygnn.graph import Graph
from tinygnn.interop.graphs import to_pyg, to_torch
from tinygnn.nn._edge_index import unpacked


def from_torch(model: Any, double: bool = True) -> Callable[[TensorLike, Graph], Tensor]:
    """A copy of a PyG model in evaluation mode, as `model(x, graph)`. It gives no gradients.

    Its `forward` takes one `data`; or x, edge_index and any of edge_weight, edge_attr, pos, batch
    and ptr, which are found by name. With `double` it runs in float64, where `theory.compare` can
    see far smaller differences.
    """
    import torch

    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"from_torch takes a torch.nn.Module, not {type(model).__name__}")
    floats, dtype = (np.float64, torch.float64) if double else (np.float32, torch.float32)
    model = copy.deepcopy(model).eval().to(dtype)
    for module in model.modules():  # cached=True would answer for the first graph that it saw
        if getattr(module, "cached", False) is True:
            stale = [name for name in vars(module) if name.startswith("_cached_")]
            vars(module).update(dict.fromkeys(stale), cached=False)
    names = list(inspect.signature(model.forward).parameters)

    def run(x: TensorLike, graph: Graph) -> Tensor:
        if tape.recording.get() and getattr(x, "requires_grad", False):
            raise TypeError("no gradient flows through from_torch: pass x.detach()")
        with torch.no_grad():
            if len(names) == 1 and names != ["args"]:
                data = to_pyg(graph).apply(lambda t: t.to(dtype) if t.is_floating_point() else t)
                data.x, data.batch = to_torch(x, floats), to_torch(graph.batch)
                out = model(data)
            else:
                found = unpacked(graph, ["edge_index", *names[2:]])
                given = {name: to_torch(value, floats) for name, value in found.items()}
                out = model(to_torch(x, floats), given.pop("edge_index"), **given)
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"the model must return one tensor, not {type(out).__name__}")
        return Tensor(out.numpy())

    run.__name__ = type(model).__name__
    return run
