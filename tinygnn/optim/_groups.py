"""Groups of parameters, with their settings checked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor

Group = dict[str, Any]  # "params", and the settings that apply to them


def listed(params: Any) -> list[Any]:
    """A lone Tensor is a list of one. Iterating over it would give its rows."""
    return [params] if isinstance(params, Tensor) else list(params)


def checked_groups(params: Iterable[Any], defaults: dict[str, Any]) -> list[Group]:
    given = listed(params)
    if not given:
        raise ValueError("the optimiser got no parameters: are they attributes of the model?")
    groups = given if isinstance(given[0], dict) else [{"params": given}]
    groups = [{**defaults, **g, "params": listed(g["params"])} for g in groups]
    everything = [p for group in groups for p in group["params"]]
    if not all(isinstance(p, Tensor) for p in everything):
        raise TypeError("an optimiser takes Tensors, such as model.parameters()")
    if not all(p.is_leaf for p in everything):
        raise ValueError(
            "a parameter was computed from another tensor, so no gradient would reach it: "
            "write Tensor(0.1 * array, requires_grad=True), not 0.1 * Tensor(...)"
        )
    if len(set(map(id, everything))) < len(everything):
        raise ValueError("a parameter is listed twice, and would be moved twice")
    for group in groups:
        if unknown := group.keys() - defaults.keys() - {"params"}:
            raise ValueError(f"unknown settings in a parameter group: {sorted(unknown)}")
        for name in defaults:
            if not np.min(group[name]) >= 0:
                raise ValueError(f"{name} must not be negative, but is {group[name]}")
        if max(group.get("betas", [0])) >= 1:
            raise ValueError(f"betas must be below 1, not {group['betas']}")
    return groups
