"""What all optimisers share: groups of parameters, and a step on them as one long vector."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.sparse import for_blocks

Group = dict[str, Any]  # "params", and the settings that apply to them


def listed(params: Any) -> list[Any]:
    """A lone Tensor is a list of one. Iterating over it would give copies of its rows."""
    return [params] if isinstance(params, Tensor) else list(params)


class Optimizer:
    """Moves parameters against their gradients. A subclass writes `change`.

    `params` may also be a list of dicts, each with its own "params" and settings.

    The parameters of a group are joined into one long vector for the update: a network has dozens
    of small arrays, and a NumPy call costs more than the arithmetic on one of them.
    """

    averages = 0  # how many running averages the method keeps for each number

    def __init__(self, params: Iterable[Any], **defaults: Any) -> None:
        given = listed(params)
        if not given:
            raise ValueError("the optimiser got no parameters: are they attributes of the model?")
        groups = given if isinstance(given[0], dict) else [{"params": given}]
        self.param_groups = [{**defaults, **g, "params": listed(g["params"])} for g in groups]
        everything = [p for group in self.param_groups for p in group["params"]]
        if not all(isinstance(p, Tensor) for p in everything):
            raise TypeError("an optimiser takes Tensors, such as model.parameters()")
        if not all(p.is_leaf for p in everything):
            raise ValueError(
                "a parameter was computed from another tensor, so no gradient would reach it: "
                "write Tensor(0.1 * array, requires_grad=True), not 0.1 * Tensor(...)"
            )
        if len(set(map(id, everything))) < len(everything):
            raise ValueError("a parameter is listed twice, and would be moved twice")
        for group in self.param_groups:
            if unknown := group.keys() - defaults.keys() - {"params"}:
                raise ValueError(f"unknown settings in a parameter group: {sorted(unknown)}")
            for name in defaults:
                if not np.min(group[name]) >= 0:
                    raise ValueError(f"{name} must not be negative, but is {group[name]}")

    def zero_grad(self) -> None:
        """Forget the gradients, which `backward` would otherwise add to."""
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def step(self) -> None:
        """Update every parameter that has a gradient. The others keep their values and averages."""
        for group in self.param_groups:
            everyone = group["params"]
            live = [p.grad is not None for p in everyone]
            params = [p for p, has_grad in zip(everyone, live) if has_grad]
            if not params:
                continue
            value = np.concatenate([p.data for p in params], axis=None)
            grad = np.concatenate([p.grad for p in params], axis=None)
            sizes = [p.data.size for p in everyone]
            if "steps" not in group:
                group["steps"] = np.zeros(len(everyone), int)
                group["state"] = np.zeros((self.averages, sum(sizes)), value.dtype)
            steps = group["steps"] = group["steps"] + live

            if all(live) and steps.min() == steps.max():
                self._move(value, grad, group["state"], int(steps[0]), group)
            else:
                mine = np.repeat(live, sizes)
                state = group["state"][:, mine]
                value -= self.change(value, grad, state, steps.repeat(sizes)[mine], group)
                group["state"][:, mine] = state

            at = 0
            for p in params:
                p.copy_(value[at : at + p.data.size].reshape(p.data.shape))
                at += p.data.size

    def _move(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: int, group: Group
    ) -> None:
        def move(block: slice) -> None:  # a dozen passes over a block that stays in the cache
            value[block] -= self.change(value[block], grad[block], state[:, block], t, group)

        for_blocks(move, len(value), 4)

    def change(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: Any, group: Group
    ) -> np.ndarray:
        """What to subtract from `value` at step t = 1, 2, ... It may write into all three."""
        raise NotImplementedError
