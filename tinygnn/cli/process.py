"""What a command sets up when the process is its own: UTF-8, and signals that act as Ctrl-C."""

import io
import os
import signal
import sys
from typing import Any

ENDINGS = ("SIGTERM", "SIGHUP", "SIGBREAK")  # kill, a closed terminal, Ctrl-Break on Windows


def take_over() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for number in (getattr(signal, name) for name in ENDINGS if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:  # under nohup, training goes on
            signal.signal(number, _interrupt)


def _interrupt(number: int, frame: Any) -> None:
    """Once only: a closing terminal signals twice, and the second must not stop the saving."""
    signal.signal(number, signal.SIG_IGN)
    for descriptor in 1, 2:
        try:
            os.write(descriptor, b"")
        except OSError:  # the terminal has gone, and printing to it would fail
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    raise KeyboardInterrupt
