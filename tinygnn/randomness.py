"""The library's one random generator. Whatever draws takes `rng=`, and falls back on this."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

Seed = int | np.random.Generator | None

_shared = np.random.default_rng()
# A context variable, so that runs in different threads do not draw from each other's stream.
_current: ContextVar[np.random.Generator] = ContextVar("generator", default=_shared)


def generator(rng: Seed = None) -> np.random.Generator:
    """The generator that an `rng=` argument stands for."""
    return _current.get() if rng is None else np.random.default_rng(rng)


def manual_seed(seed: int) -> None:
    """Reset the library's generator, so that the same `seed` gives the same draws.

    >>> manual_seed(0); first = generator().random()
    >>> manual_seed(0); first == generator().random()
    True
    """
    generator().bit_generator.state = np.random.default_rng(seed).bit_generator.state


@contextmanager
def seeded(rng: Seed) -> Iterator[None]:
    """Let `rng` be the library's generator inside a `with` block, and leave the usual one alone."""
    token = _current.set(generator(rng))
    try:
        yield
    finally:
        _current.reset(token)
