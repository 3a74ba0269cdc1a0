"""Dropout's mask, drawn several times as fast as `random(shape) >= p`."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tinygnn.autograd._guards import as_floats
from tinygnn.randomness import Seed, generator
from tinygnn.sparse import for_blocks


def sparse_dropout(x: Any, p: float, scale: float, rng: Seed) -> csr_array:
    """Dropping a zero changes nothing, so only the stored entries need a draw."""
    rows = x.tocsr()
    kept = np.flatnonzero(coin_flips(rows.nnz, p, rng))
    values = as_floats(rows.data.take(kept)) * float(scale)
    starts = np.searchsorted(kept, rows.indptr).astype(rows.indptr.dtype)
    return csr_array((values, rows.indices.take(kept), starts), rows.shape)


def coin_flips(count: int, p: float, rng: Seed) -> np.ndarray:
    """`count` booleans, each False with probability p, rounded to a multiple of 1 / 65,536."""
    seed, flips = int(generator(rng).integers(2**63)), np.empty(count, bool)
    bits = 8 if p * 256 % 1 == 0 else 16  # one 64-bit draw decides four or eight entries

    def fill(block: slice) -> None:  # each block has its own stream, so threads can share the work
        size = block.stop - block.start
        draws = np.random.SFC64(seed + block.start).random_raw(size * bits // 64 + 1)
        np.greater_equal(draws.view(f"uint{bits}")[:size], round(p * 2**bits), out=flips[block])

    for_blocks(fill, count, 1)
    return flips
