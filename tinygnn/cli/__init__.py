"""The `tinygnn` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import gc
import importlib
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from tinygnn.cli import process

COMMANDS = {
    "demo": "a ten-second tour, offline",
    "train": "train a model on a data set and report its test score",
    "predict": "apply a saved model to a graph",
    "compare": "say which models can tell two graphs apart",
    "count": "say which models can count a pattern, such as a triangle",
    "explain": "write a page that steps through a model at one node",
    "embed": "learn one vector for each graph of a data set",
    "search": "find the graphs nearest to a query",
    "course": "build, check and grade assignments",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gets one line, and no traceback."""
    try:
        if argv is None:  # so the process is ours
            argv = sys.argv[1:]
            process.take_over()
            gc.freeze()  # searching NumPy and SciPy for garbage is about a tenth of a short run
        return _run(list(argv))
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, FloatingPointError, MemoryError, ImportError) as error:
        print(f"tinygnn: error: {_message(error)}", file=sys.stderr)
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        for flags in getattr(error, "answers", ()):  # of an `io.Question`
            print(f"  tinygnn {join([*(argv or ()), *flags])}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tinygnn: interrupted", file=sys.stderr)
        return 130


def _message(error: Exception) -> str:
    if not isinstance(error, OSError) or not isinstance(error.filename, str):
        return str(error) or type(error).__name__
    if not isinstance(error, FileNotFoundError):
        return f"{error.filename}: {error.strerror}"
    path = Path(error.filename)
    beside = {file.stem: file for file in path.parent.glob("*")}
    advice = [f": did you mean {beside[s]}?" for s in get_close_matches(path.stem, beside, 1, 0.8)]
    return f"there is no file or folder {error.filename}{''.join(advice)}"


def _run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="tinygnn", description="Graph neural networks in NumPy.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:  # only the chosen command pays for its imports
            command = importlib.import_module(f"tinygnn.cli.{name}")
            command.add_arguments(subparser)
    args = parser.parse_args(argv or ["--help"])
    importlib.import_module("tinygnn.cli.guard").check_outputs(args)
    return command.run(args) or 0
