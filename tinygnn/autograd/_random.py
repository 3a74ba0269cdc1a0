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
    keep = coin_flips(rows.nnz, p, rng)
    kept = np.flatnonzero(keep)
    values = as_floats(rows.data.take(kept)) * float(scale)
    starts = _count_before(keep, rows.indptr).astype(rows.indptr.dtype)
    return csr_array((values, rows.indices.take(kept), starts), rows.shape)


def _count_before(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`mask[:place].sum()` for each place, by counting the bits of 64 entries at a time.

    >>> _count_before(np.arange(200) % 2 == 0, np.array([0, 3, 64, 200])).tolist()
    [0, 2, 32, 100]
    """
    words, packed = np.zeros(len(mask) // 64 + 1, "<u8"), np.packbits(mask, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    word, bit = places >> 6, (places & 63).astype(np.uint64)
    up_to_its_end = np.bitwise_count(words).cumsum(dtype=np.int64).take(word)
    return up_to_its_end - np.bitwise_count(words.take(word) >> bit)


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
