"""The library's public names. As a script, it lists the parameters that no docstring names.

python docs/site/public.py [PREFIX]     such as tinygnn.nn; the exit status is 1 if it lists any

What the package's own docstring explains once, for all, need not be named again.
"""

import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

import tinygnn

HIDDEN = "_", "on_"  # private methods, and those that only the library calls, on an observer
TERMS = re.findall(r"(?m)^(\w+(?:, \w+)*) {2,}", inspect.getdoc(tinygnn) or "")
SHARED = {name for term in TERMS for name in term.split(", ")}
# These take the arguments of their namesakes in PyTorch, whose manual describes them.
AS_IN_PYTORCH = "tinygnn.Tensor.", "tinygnn.autograd.functions.", "tinygnn.nn.init."


def exports(module: ModuleType) -> dict[str, Any]:
    """The names in `__all__` or, without one, the functions and classes that it defines."""
    own = (k for k, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__)
    names = getattr(module, "__all__", None) or [name for name in own if name[0] != "_"]
    return {name: getattr(module, name) for name in sorted(names, key=str.lower)}


def modules() -> list[ModuleType]:
    """tinygnn, each part of it but the command line, and the modules that those export."""
    parts = [part.name for part in pkgutil.iter_modules(tinygnn.__path__)]
    found = [tinygnn, *(import_module(f"tinygnn.{x}") for x in parts if x[0] != "_" and x != "cli")]
    for module in found:
        found += [x for x in exports(module).values() if inspect.ismodule(x) and x not in found]
    return sorted(found, key=lambda module: module.__name__)


def homes() -> dict[str, Any]:
    """Each public object under one name: its shortest."""
    found: dict[int, tuple[str, Any]] = {}
    for module in sorted(modules(), key=lambda module: module.__name__.count(".")):
        for name, x in exports(module).items():
            if not inspect.ismodule(x):
                path = f"{module.__name__}.{name}"
                found.setdefault(id(x) if callable(x) else id(path), (path, x))
    return dict(found.values())


def is_ours(x: Any) -> bool:
    return str(getattr(x, "__module__", "")).startswith("tinygnn")


def members(cls: type, public: list[Any]) -> list[str]:
    """A class's own methods and properties, with those of its bases that have no entry."""
    names: list[str] = []
    for base in cls.__mro__:
        if base is not cls and any(base is x for x in public):
            break
        if is_ours(base):
            names += [
                name
                for name, x in vars(base).items()
                if not name.startswith(HIDDEN) and hasattr(x, "__get__") and name not in names
            ]
    return [x for x in names if hasattr(cls, x) and x not in getattr(cls, "_fields", ())]


def unnamed_parameters() -> Iterator[tuple[str, list[str]]]:
    """Each public signature, with the parameters that nothing explains."""
    for path, names in _signatures():
        yield path, [] if path.startswith(AS_IN_PYTORCH) else names


def _signatures() -> Iterator[tuple[str, list[str]]]:
    """A method's parameters may also be named in its class, or where a base class defines it.

    A doctest does not count.
    """
    public = homes()
    for path, x in public.items():
        if not is_ours(x) or not (inspect.isclass(x) or inspect.isfunction(x)):
            continue
        text = _prose(x)
        if not inspect.isclass(x):
            yield path, _missing(x, text)
            continue
        if inspect.isfunction(x.__init__) or inspect.isfunction(x.__new__):
            yield path, _missing(x, text + _prose(x.__init__))
        for name in members(x, list(public.values())):
            if inspect.isroutine(method := getattr(x, name)) and callable(method):
                above = (_prose(getattr(base, name)) for base in x.__mro__ if hasattr(base, name))
                is_bound = inspect.isfunction(inspect.getattr_static(x, name))
                yield f"{path}.{name}", _missing(method, text + "".join(above), is_bound)


def _prose(x: Any) -> str:
    text = inspect.getdoc(x) or ""
    if inspect.isclass(x) and text.startswith(f"{x.__name__}("):  # written by `dataclass`
        return ""
    return re.sub(r"(?ms)^ *>>> .*?(?:\n\n|\Z)", "", text) + "\n"


def _missing(function: Any, text: str, is_bound: bool = False) -> list[str]:
    """With `is_bound`, the first parameter is the object itself, whatever it is called."""
    names = [x for x in list(inspect.signature(function).parameters)[is_bound:] if x not in SHARED]
    return [name for name in names if name[0] != "_" and not re.search(rf"\b{name}\b", text)]


if __name__ == "__main__":
    prefix = "".join(sys.argv[1:2])
    checked = {path: names for path, names in unnamed_parameters() if path.startswith(prefix)}
    lacking = {path: names for path, names in sorted(checked.items()) if names}
    for path, names in lacking.items():
        print(f"{path}: {', '.join(names)}")
    print(f"{len(lacking)} of {len(checked)} signatures have a parameter that is not named")
    sys.exit(bool(lacking))
