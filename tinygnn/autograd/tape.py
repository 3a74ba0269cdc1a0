"""The tape: what was computed from what, and the pass that walks it backwards."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from tinygnn.sparse import column_sum, rowwise

Rule = Callable[[np.ndarray], np.ndarray]  # the output's gradient -> one input's gradient

recording = ContextVar("recording", default=True)
watchers: ContextVar[tuple[Any, ...]] = ContextVar("watchers", default=())
_clock = itertools.count()


@contextmanager
def no_grad() -> Iterator[None]:
    """Record nothing inside this block (or decorated function), as for evaluation."""
    token = recording.set(False)
    try:
        yield
    finally:
        recording.reset(token)


def announce(event: str, *details: Any) -> None:
    """Tell `tinygnn.trace` what just happened. Usually nobody is watching, and this is a no-op."""
    for watcher in watchers.get():
        getattr(watcher, "on_" + event)(*details)


class Node:
    """A tensor's place on the tape: its inputs, each with the rule that leads back to it.

    A node does not hold the tensor's value, so a value lives only while some rule needs it.
    """

    __slots__ = ("changed", "dtype", "grad", "inputs", "keeps_grad", "shape", "time")

    def __init__(self, value: np.ndarray, inputs: list[tuple[Node, Rule]]) -> None:
        self.shape, self.dtype = value.shape, value.dtype
        self.inputs: list[tuple[Node, Rule]] | None = inputs  # None once backward has freed them
        self.keeps_grad = not inputs  # leaves, such as parameters
        self.grad: np.ndarray | None = None
        self.time = next(_clock)
        self.changed = self.time  # when the value was last overwritten, as by an optimiser

    def mark_changed(self) -> None:
        self.changed = next(_clock)


def backward(
    root: Node, grad: np.ndarray, retain_graph: bool = False
) -> Iterator[tuple[Node, np.ndarray]]:
    """The chain rule, one node at a time: yields each node with its finished gradient.

    Whatever used a node was made after it. So, going from the newest node to the oldest, a
    gradient is complete by the time that its turn comes.
    """
    grads = {root: grad}
    newest_first = [(-root.time, root)]
    while newest_first:
        _, node = heapq.heappop(newest_first)
        grad = grads.pop(node)
        if node.inputs is None:
            raise RuntimeError(
                "backward() has already run through this computation and freed it: run the "
                "forward pass again, or call backward(retain_graph=True) the first time"
            )
        if node.keeps_grad:
            node.grad = np.array(grad if node.grad is None else node.grad + grad)
        yield node, grad
        for parent, rule in node.inputs:
            if parent.changed > node.time:
                raise RuntimeError(
                    "a parameter has changed since this computation used it, so the gradient "
                    "would be wrong: call backward() before step(), or run the forward pass again"
                )
            part = _unbroadcast(np.asarray(rule(grad)), parent, rule)
            announce("rule", rule, part)
            if parent in grads:
                grads[parent] = rowwise(np.add, grads[parent], part)
            else:
                grads[parent] = part
                heapq.heappush(newest_first, (-parent.time, parent))
        if node.inputs and not retain_graph:
            node.inputs = None


def _unbroadcast(grad: np.ndarray, node: Node, rule: Rule) -> np.ndarray:
    """An input that broadcasting used many times gets the sum over those uses."""
    if grad.shape != node.shape:
        extra = grad.ndim - len(node.shape)
        if extra < 0 or any(n not in (1, m) for n, m in zip(node.shape, grad.shape[extra:])):
            raise ValueError(
                f"a rule of {op_name(rule)} returned a gradient of shape {grad.shape} "
                f"for an input of shape {node.shape}"
            )
        for _ in range(extra):
            grad = column_sum(grad)
        for axis, size in enumerate(node.shape):
            if size != grad.shape[axis]:
                grad = column_sum(grad)[None] if axis == 0 else grad.sum(axis, keepdims=True)
    return grad.astype(node.dtype, copy=False)


def op_name(rule: Rule) -> str:
    """The name of the function in which a rule was written."""
    scopes = getattr(rule, "__qualname__", "op").split(".<locals>.")
    is_ours = str(getattr(rule, "__module__", "")).startswith("tinygnn.")  # never nested
    return (scopes if is_ours else scopes[-2:])[0].split(".")[-1]
