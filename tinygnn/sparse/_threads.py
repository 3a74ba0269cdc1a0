"""Share blocks of work between threads. NumPy and SciPy release the GIL while they compute.

How work is cut depends on its size alone, never on the number of threads, so neither does any
bit of a result.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import cache, cached_property, partial
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK = 2**18  # numbers in a block: 1 MB stays in cache, and repays handing it to a thread

# Fresh memory costs a page fault for every 4 kB, up to half of a training step. Once glibc has
# seen one block of this size freed, it keeps the pages of smaller ones for reuse.
np.empty(31 * 2**20, np.uint8)


def num_cores() -> int:
    """The cores that this process may use, which on a shared server are fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_threads = min(num_cores(), 8)  # past 8, memory is the limit and not the cores


def get_num_threads() -> int:
    """How many threads the kernels use."""
    return _threads


def set_num_threads(count: int) -> None:
    """Let the kernels use `count` threads. The default is one for each core, up to 8."""
    global _threads
    if count < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _threads = count


@cache
def _helper(process_id: int, number: int) -> SimpleQueue[Callable[[], None]] | None:
    """The inbox of one helper thread. Each process has its own, because a fork inherits none.

    A round trip through a ThreadPoolExecutor takes half as long again, and a step makes dozens.
    """
    inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            inbox.get()()

    try:
        threading.Thread(target=serve, daemon=True).start()
    except RuntimeError:  # threads cannot start, as in a browser
        return None
    return inbox


def in_parallel(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[job(item) for item in items]`, with this thread and its helpers taking items in turn.

    >>> in_parallel(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    wanted = range(1, min(_threads, len(items)))
    inboxes = [inbox for number in wanted if (inbox := _helper(os.getpid(), number))]
    if not inboxes:
        return [job(item) for item in items]
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []

    def work(busy: threading.Lock) -> None:
        with busy:
            try:
                for position, item in _drain(waiting):
                    results[position] = job(item)
            except BaseException as error:  # Ctrl-C too: the others stop after their item
                errors.append(error)
                waiting.clear()

    locks = [threading.Lock() for _ in inboxes]
    for inbox, busy in zip(inboxes, locks):
        inbox.put(partial(copy_context().run, work, busy))
    work(threading.Lock())
    for busy in locks:
        with busy:  # waits for a helper that is at work; one that starts late finds nothing to do
            pass
    if errors:
        raise errors[0]
    return results


def _drain(waiting: deque[Item]) -> Iterator[Item]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def for_blocks(job: Callable[[slice], Result], rows: int, row_size: int) -> list[Result]:
    """Call `job` on cache-sized slices that cover `rows` rows of `row_size` numbers each."""
    if rows * row_size <= 2 * BLOCK:
        return [job(slice(0, rows))]
    return in_parallel(job, even_slices(rows, rows * row_size / BLOCK))


def even_slices(rows: int, count: float) -> list[slice]:
    """Equal slices that cover `rows`: `count` rounded up to an even number, to share out well.

    >>> even_slices(10, 1.5)
    [slice(0, 5, None), slice(5, 10, None)]
    """
    step = math.ceil(rows / (2 * math.ceil(count / 2)))
    return [slice(at, min(at + step, rows)) for at in range(0, rows, step)]


class _SerialBlas:
    """Inside `with serial_blas:`, BLAS starts no threads of its own.

    Its idle threads spin on the cores that ours need, and it rounds differently for different
    thread counts. The last thread to leave the block gives the user's setting back.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.saved: list[int] = []

    @cached_property
    def libraries(self) -> list[Any]:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas").lib_controllers

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.saved = [library.get_num_threads() for library in self.libraries]
                for library in self.libraries:
                    library.set_num_threads(1)
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                for library, count in zip(self.libraries, self.saved):
                    library.set_num_threads(count)


serial_blas = _SerialBlas()
