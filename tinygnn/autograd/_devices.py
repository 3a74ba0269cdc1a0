"""Everything runs on the CPU. Programs that choose a device run unchanged if they choose that."""

from types import SimpleNamespace
from typing import Any

import numpy as np


class device(str):
    """The name of a device, which has to be "cpu"."""

    type = "cpu"

    def __new__(cls, name: str) -> "device":
        check_device(name)
        return super().__new__(cls, "cpu")


def check_device(name: Any) -> None:
    if name is not None and str(name) not in ("cpu", "cpu:0"):
        raise ValueError(f"tinygnn runs on the CPU alone: use the device 'cpu', not {name!r}")


def dtype_in(
    *wanted: Any, device: Any = None, dtype: Any = None, non_blocking: bool = False
) -> Any:
    """The dtype among the arguments of `.to(...)`, or None. A device among them is checked."""
    check_device(device)
    for item in wanted:
        if isinstance(item, str) and not item.startswith(("float", "int", "bool")):
            check_device(item)
        elif item is not None:
            dtype = item if isinstance(item, type) else getattr(item, "dtype", item)
    return None if dtype is None else np.dtype(dtype)


cuda = SimpleNamespace(
    is_available=lambda: False,
    device_count=lambda: 0,
    manual_seed=lambda seed: None,
    manual_seed_all=lambda seed: None,
)
