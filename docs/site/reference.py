"""The pages of the API reference: one for each public module."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

import public
from docstrings import as_rst


def pages() -> Iterator[tuple[str, str]]:
    """(file name, reStructuredText)"""
    homes, modules = public.homes(), public.modules()
    shared = "The page of :mod:`tinygnn` explains the arguments that mean the same everywhere."
    index = ["API reference", "=============", "", shared, "", ".. list-table::", ""]
    for module in modules:
        summary = as_rst((module.__doc__ or "").partition("\n")[0])[0]
        index += [f"   * - :mod:`{module.__name__}`", f"     - {summary}"]
        yield f"{module.__name__}.rst", "\n".join(_page(module, homes))
    names = [f"   {module.__name__}" for module in modules]
    yield "index.rst", "\n".join([*index, "", ".. toctree::", "   :hidden:", "", *names, ""])


def _page(module: ModuleType, homes: dict[str, Any]) -> list[str]:
    title, links, entries = module.__name__, [], []
    for name, x in public.exports(module).items():
        path = f"{title}.{name}"
        if inspect.ismodule(x):
            links.append(f":mod:`{name} <{x.__name__}>`")
        elif path in homes:
            links.append(f":obj:`{name} <{path}>`")
            entries += [*_entry(name, x, homes), ""]
        else:
            links.append(f":obj:`{name} <{next(k for k in homes if homes[k] is x)}>`")
    head = [title, "=" * len(title), "", f".. automodule:: {title}", ""]
    return [*head, ".. rst-class:: names", "", " ".join(links), "", *entries]


def _entry(name: str, x: Any, homes: dict[str, Any]) -> list[str]:
    if callable(x) and not public.is_ours(x):  # such as a dtype
        is_class = inspect.isclass(x)
        same = f"   The same as ``{x.__module__}.{x.__name__}``." if is_class else ""
        return [f".. py:data:: {name}", "", same]
    if inspect.isclass(x):
        lines = [f".. autoclass:: {name}"]
        for member in public.members(x, list(homes.values())):
            is_method = callable(getattr(x, member))
            is_property = isinstance(getattr(x, member), property | cached_property)
            kind = "method" if is_method else "property" if is_property else "attribute"
            if member != "extra_repr" or name == "Module":
                lines += ["", f"   .. auto{kind}:: {member}"]
        return lines
    if inspect.isroutine(x):
        return [f".. autofunction:: {name}"]
    is_table = isinstance(x, dict | tuple | list) and all(isinstance(key, str) for key in x)
    holds = ", ".join(f"``{key}``" for key in x if key) if is_table else ""
    return [f".. py:data:: {name}", "", f"   Holds {holds}." * bool(holds)]
