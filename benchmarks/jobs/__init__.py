"""Every job that `speed.py` times, each defined once. Importing this imports no library."""

import importlib
import pkgutil

from jobs.rows import ROWS

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"jobs.{module.name}")

__all__ = ["ROWS"]
