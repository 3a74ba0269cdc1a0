"""Checkpoints as a NumPy archive with a JSON outline. Without pickle, loading runs no code."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from tinygnn.autograd._arrays import TorchArray
from tinygnn.autograd._devices import check_device
from tinygnn.autograd.tensor import Tensor

File = str | os.PathLike | IO[bytes]


def save(obj: Any, f: File) -> None:
    """Write `obj` to the path or binary file f. An older file is replaced only by a whole one.

    `obj` is made of dicts, lists, tuples, tensors, arrays, numbers, strings and None.

    >>> import io
    >>> save({"epoch": 3, "w": Tensor([1.0])}, file := io.BytesIO())
    >>> load(io.BytesIO(file.getvalue()))
    {'epoch': 3, 'w': Tensor([1.])}
    """
    arrays: dict[str, Any] = {}
    arrays["outline"] = np.frombuffer(json.dumps(_outline(obj, arrays)).encode(), np.uint8)
    if not isinstance(f, str | os.PathLike):
        np.savez(f, **arrays)
        return
    path = Path(f).resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(f: File, map_location: Any = None, *, weights_only: bool = True) -> Any:
    """What `save` wrote to f. `map_location` may be "cpu", and `weights_only` always holds."""
    check_device(map_location)
    try:
        with np.load(f, allow_pickle=False) as arrays:
            return _filled(json.loads(arrays["outline"].tobytes()), arrays)
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{f} is not a whole file from tg.save. For one from torch.save, read it with "
            "torch.load, and pass its weights to load_state_dict or interop.load_pyg"
        ) from error


def _outline(obj: Any, arrays: dict[str, Any]) -> list[Any]:
    """[kind, content]. Arrays move to `arrays`, and leave their names."""
    if isinstance(obj, Tensor):
        return ["tensor", [_outline(obj.data, arrays), obj.requires_grad]]
    if isinstance(obj, np.ndarray | np.generic) and not obj.dtype.hasobject:
        arrays[name := f"array{len(arrays)}"] = obj
        return ["array" if isinstance(obj, np.ndarray) else "scalar", name]
    if obj is None or isinstance(obj, bool | int | float | str):
        return ["plain", obj]
    if isinstance(obj, list | tuple):
        return ["list" if isinstance(obj, list) else "tuple", [_outline(x, arrays) for x in obj]]
    if isinstance(obj, Mapping) and not hasattr(obj, "state_dict"):
        return ["dict", [_outline(item, arrays) for item in obj.items()]]
    hint = "save its state_dict()" if hasattr(obj, "state_dict") else "save its arrays and numbers"
    raise TypeError(f"tg.save does not pickle, so it cannot hold a {type(obj).__name__}: {hint}")


def _filled(outline: list[Any], arrays: Any) -> Any:
    kind, content = outline
    if kind == "plain":
        return content
    if kind == "tensor":
        return Tensor(_filled(content[0], arrays), content[1])
    if kind in ("array", "scalar"):
        return arrays[content].view(TorchArray) if kind == "array" else arrays[content][()]
    return {"list": list, "tuple": tuple, "dict": dict}[kind](_filled(x, arrays) for x in content)
