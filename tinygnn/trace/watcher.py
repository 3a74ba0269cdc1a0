"""The receiving end of `tape.announce`."""

from typing import Any, TypeVar

from tinygnn.autograd import tape
from tinygnn.nn import Module

Rules = tuple[tuple[Any, tape.Rule], ...]  # as an op gives them to `record`
Self = TypeVar("Self", bound="Watcher")


def op_name(rule: tape.Rule) -> str:
    """The op of a rule, by the name that a user types."""
    name = tape.op_name(rule)
    return {"total": "sum", "largest": "max", "absolute": "abs"}.get(name, name)


class Watcher:
    """Inside its `with` block, it hears what this thread computes, and knows which module runs."""

    def __init__(self) -> None:
        self.running: list[Module] = []  # outermost first
        self._paths: dict[int, str] = {}  # of the modules in the outermost, by their ids

    def __enter__(self: Self) -> Self:
        if self in tape.watchers.get():
            raise RuntimeError(f"this {type(self).__name__} is on already")
        self._token = tape.watchers.set((*tape.watchers.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        tape.watchers.reset(self._token)

    def where(self) -> str:
        """The running module's path, such as "GNN.layers.0"; "" if none runs."""
        if not self.running:
            return ""
        return self._paths.get(id(self.running[-1]), type(self.running[-1]).__name__)

    def on_call(self, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if not self.running:
            parts = list(module.named_modules(type(module).__name__))
            self._paths = {id(part): path for path, part in reversed(parts)}  # the first name wins
        self.running.append(module)

    def on_return(self, output: Any) -> None:
        self.running.pop()

    def _ignore(self, *details: Any) -> None:
        pass

    on_op: Any = _ignore
    on_rule: Any = _ignore
    on_softmax: Any = _ignore
    on_aggregate: Any = _ignore
    on_propagate: Any = _ignore
