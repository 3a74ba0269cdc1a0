"""Run an optimiser's formula on many parameters at once, as one long vector.

A network has dozens of small arrays, and a NumPy call costs more than the arithmetic on one.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.optim._groups import Group
from tinygnn.sparse import for_blocks

ALONE = 2**15  # a parameter with more numbers gains nothing from being joined to others
CACHED = 2**16  # numbers for which a formula's dozen temporaries stay in the fastest caches


@dataclass
class Memory:
    """What an optimiser remembers of one parameter: its steps, and a row for each average."""

    steps: int
    averages: np.ndarray


class State(dict[Tensor, Memory]):
    def __init__(self) -> None:
        super().__init__()
        self.joined: dict[tuple[int, ...], np.ndarray] = {}  # of which the averages are views

    def step(self, group: Group, update: Callable[..., tuple], num_averages: int) -> None:
        """A parameter without a gradient keeps its value, its averages and its count of steps."""
        alike = defaultdict(list)
        for p in group["params"]:
            if p.node is not None and p.node.grad is not None:
                memory, size = self.get(p), p._data.size
                if memory is None or memory.averages.shape[1] != size:
                    memory = self[p] = Memory(0, np.zeros((num_averages, size), p.dtype))
                memory.steps += 1
                alike[memory.steps, p._data.dtype, size > ALONE and id(p)].append(p)
        settings = {name: value for name, value in group.items() if name != "params"}
        for (t, *_), params in alike.items():
            self._move(params, partial(update, t=t, **settings))

    def _move(self, params: list, update: Callable[..., tuple]) -> None:
        values = [p._writable() for p in params]
        is_alone = len(params) == 1 and values[0].flags.c_contiguous
        w = values[0].reshape(-1) if is_alone else np.concatenate(values, axis=None)
        grads = [p.node.grad for p in params]
        g = grads[0].ravel() if is_alone else np.concatenate(grads, axis=None)
        averages = self._averages(params)

        def move(block: slice) -> None:
            for at in range(block.start, block.stop, CACHED):
                part = slice(at, min(at + CACHED, block.stop))
                w[part], *new = update(w[part], g[part], *averages[:, part])
                for average, numbers in zip(averages, new):
                    average[part] = numbers

        for_blocks(move, len(w), 4)
        at = 0
        for value in [] if is_alone else values:
            value[...] = w[at : at + value.size].reshape(value.shape)
            at += value.size

    def _averages(self, params: list[Tensor]) -> np.ndarray:
        key = tuple(map(id, params))
        joined = self.joined.get(key)
        if joined is None or any(self[p].averages.base is not joined for p in params):
            joined = np.concatenate([self[p].averages for p in params], 1, dtype=params[0].dtype)
            self.joined = {k: v for k, v in self.joined.items() if set(k).isdisjoint(key)}
            self.joined[key], at = joined, 0
            for p in params:
                self[p].averages = joined[:, at : at + p.data.size]
                at += p.data.size
        return joined
