"""Arrays of node or edge numbers, built without a Python loop."""

import numpy as np


def sort(numbers: np.ndarray) -> np.ndarray:
    """`np.sort` for integers. Those that fit 32 bits are sorted as such, which is twice as fast.

    >>> sort(np.array([7, 2, 7])), sort(np.array([2**32, -1]))
    (array([2, 7, 7]), array([        -1, 4294967296]))
    """
    if int(np.bitwise_or.reduce(numbers)) >> 32:
        return np.sort(numbers)
    narrow = numbers.astype(np.uint32)
    narrow.sort()
    return narrow.astype(numbers.dtype)


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` by sorting, which for integers is many times as fast as its hash table.

    >>> distinct(np.array([7, 2, 7]))
    array([2, 7])
    """
    numbers = sort(numbers)
    is_new = np.ones(len(numbers), bool)
    is_new[1:] = numbers[1:] != numbers[:-1]
    return numbers.compress(is_new)


def spans(first: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The ranges first[i], ..., first[i] + count[i] - 1, one after another.

    >>> spans(np.array([10, 4]), np.array([3, 2]))
    array([10, 11, 12,  4,  5])
    """
    shift = (first - (count.cumsum() - count)).repeat(count)
    return np.arange(len(shift)) + shift


def stable_order(keys: np.ndarray) -> np.ndarray:
    """`np.argsort(keys, kind="stable")` for non-negative integers, several times as fast.

    NumPy sorts values far faster than it ranks them, so each key carries its position in its
    low bits.

    >>> stable_order(np.array([2, 0, 2, 1]))
    array([1, 3, 0, 2])
    """
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
