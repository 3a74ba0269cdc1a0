"""Every job that `speed.py` times, each defined once. Importing this imports no library."""

from jobs import algorithms, commands, files, learning, reasoning, teaching
from jobs.rows import ROWS

__all__ = ["ROWS", "algorithms", "commands", "files", "learning", "reasoning", "teaching"]
