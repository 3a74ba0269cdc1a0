"""Weights to and from PyTorch Geometric, as dicts of arrays. Neither direction imports torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygnn import nn
from tinygnn.models import LAYERS, layer_spec
from tinygnn.nn._module import matching
from tinygnn.nn._typed import key_of


def _pyg_names(module: nn.Module | None) -> dict[str, str]:
    """PyG's names for a module's attributes. Names that are not here are the same."""
    names = {"linears": "lins"} if isinstance(module, nn.MLP) else {}
    if isinstance(module, nn.JumpingKnowledge):
        names = {"up": "lstm", "down": "lstm", "attention": "att"}
    if isinstance(module, nn.HANConv):
        names = {"project": "proj", "key": "k_lin", "query": "q"}
        names |= {"sender_attention": "lin_src", "receiver_attention": "lin_dst"}
    for spec in map(layer_spec, LAYERS):
        if spec.module is not None and isinstance(module, spec.module):
            names |= spec.pyg_keys
    if getattr(module, "receiver_weight", None) is not None:  # a bipartite GAT
        names["weight"] = "lin_src.weight"
    return names


def _steps(key: str, modules: dict[str, nn.Module]) -> list[tuple[nn.Module | None, str]]:
    """Each name in a dotted key, after the module that it is an attribute of."""
    names = key.split(".")
    return [(modules.get(".".join(names[:depth])), name) for depth, name in enumerate(names)]


def _pyg_key(key: str, modules: dict[str, nn.Module]) -> str:
    ours = key.split(".")
    theirs = list(ours)
    for depth, (owner, name) in enumerate(_steps(key, modules)):
        theirs[depth] = _pyg_names(owner).get(name, theirs[depth])
        if isinstance(owner, nn.SAGEConv) and name == "lstm":
            theirs[-1] += "_l0"  # the first layer of a torch.nn.LSTM
        if isinstance(owner, nn.JumpingKnowledge) and name != "attention":
            theirs[-1] += "_l0" if name == "up" else "_l0_reverse"
        if isinstance(owner, nn.HeteroConv):
            relation = next(r for r in owner.edge_types if key_of(r) == ours[depth + 1])
            theirs[depth + 1] = f"<{'___'.join(relation)}>"
        if isinstance(owner, nn.GPSConv) and name.startswith("norm"):
            theirs[depth] += ".module" * isinstance(getattr(owner, name), nn.BatchNorm1d)
        if isinstance(owner, nn.MLP) and name == "norms":
            norm = modules[".".join(ours[: depth + 2])]
            theirs[depth + 1] += ".module" * isinstance(norm, nn.BatchNorm1d)  # PyG wraps it
    return ".".join(theirs)


def pyg_state(module: nn.Module) -> dict[str, np.ndarray]:
    """The module's weights under the keys and shapes of the same model in PyG.

    >>> {key: value.shape for key, value in pyg_state(nn.GATConv(3, 4, heads=2)).items()}
    {'lin.weight': (8, 3), 'att_src': (1, 2, 4), 'att_dst': (1, 2, 4), 'bias': (8,)}
    """
    modules, state = dict(module.named_modules()), {}
    for key, value in module.state_dict().items():
        is_attention = any(  # PyG keeps these with an axis for the nodes
            name.endswith("_attention") and isinstance(owner, nn.GATConv | nn.HANConv)
            for owner, name in _steps(key, modules)
        )
        state[_pyg_key(key, modules)] = value[None] if is_attention else value
    return state


def load_pyg(module: nn.Module, state: Mapping[str, Any]) -> None:
    """Copy a PyG model's `state_dict()`, of arrays or CPU tensors, into the same model here.

    `state` is that dict, and `module` the model that is changed.
    """
    values = matching(state, pyg_state(module)).values()
    own = module.state_dict().items()
    module.load_state_dict({key: new.reshape(old.shape) for (key, old), new in zip(own, values)})
