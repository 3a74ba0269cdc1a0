"""Modules that hold other modules."""

from collections import UserDict, UserList
from collections.abc import Iterable, Iterator
from typing import Any

from tinygnn.autograd import Tensor, TensorLike
from tinygnn.nn._module import flatten
from tinygnn.nn.module import Module


class ModuleList(Module, UserList):
    """A list of modules."""

    # Like any module, it equals only itself.
    __eq__, __hash__ = object.__eq__, object.__hash__  # type: ignore[assignment]

    def __init__(self, modules: Iterable[Any] | None = None) -> None:
        self.data = list(modules or ())

    def add_module(self, name: str, module: Module) -> None:
        """Refused, since a list has no `name` for a `module`: use `append`."""
        raise TypeError(f"a {type(self).__name__} numbers its modules: use append(module)")

    def _parts(self) -> Iterator[tuple[str, Any]]:
        return flatten("", self.data)


class ModuleDict(Module, UserDict):
    """A dict of modules, from a `dict` or `kwargs`. `add_module(key, item)` adds one."""

    __eq__, __hash__ = object.__eq__, object.__hash__
    add_module = UserDict.__setitem__  # type: ignore[assignment]

    def _parts(self) -> Iterator[tuple[str, Any]]:
        return flatten("", self.data)


class ParameterList(ModuleList):
    """A list of parameters, which are given as `modules`."""


class ParameterDict(ModuleDict):
    """A dict of parameters, from a `dict` or `kwargs`."""


class Sequential(ModuleList):
    """The `modules`, applied one after another."""

    def __init__(self, *modules: Module) -> None:
        if not all(map(callable, modules)):
            raise TypeError(
                "write Sequential(first, second, ...), without names. For graph layers, loop over "
                "a ModuleList in a `forward` of your own"
            )
        super().__init__(modules)

    def __getitem__(self, key: Any) -> Any:
        return Sequential(*self.data[key]) if isinstance(key, slice) else self.data[key]

    def forward(self, x: TensorLike) -> Tensor:
        for module in self.data:
            x = module(x)
        return x
