"""Arrays of node or edge numbers, built without a Python loop."""

import numpy as np


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` by sorting, which for integers is many times as fast as its hash table.

    >>> distinct(np.array([7, 2, 7]))
    array([2, 7])
    """
    numbers = np.sort(numbers)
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
