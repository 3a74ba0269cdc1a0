"""All pairs of nodes within each graph of a batch: the blocks of a block-diagonal matrix."""

from functools import cached_property

import numpy as np

from tinygnn.sparse._dense import gather
from tinygnn.sparse.indexing import spans, stable_order

MAX_PAIRS = 2**26  # one graph of 8,192 nodes: 256 MB for each head of each layer


class Stack:
    """The graphs that have one size. Their blocks form one array, so one product serves all."""

    def __init__(self, rows: slice, size: int, first_pairs: np.ndarray) -> None:
        self.rows, self.size, self.first_pairs = rows, size, first_pairs

    def view(self, x: np.ndarray) -> np.ndarray:
        """Its share of sorted rows (N, heads, d), as (graphs, heads, size, d)."""
        return x[self.rows].reshape(-1, self.size, *x.shape[1:]).swapaxes(1, 2)

    @cached_property
    def pairs(self) -> np.ndarray:
        """(graphs, size, size): the number of each pair in `Blocks.pairs`."""
        return self.first_pairs[:, None, None] + np.arange(self.size**2).reshape(self.size, -1)


class Blocks:
    """Graph i has the nodes ptr[i] to ptr[i + 1] - 1. Memory is the sum of the squared sizes.

    >>> Blocks(np.array([0, 2, 3])).pairs.tolist()
    [[0, 1, 0, 1, 2], [0, 0, 1, 1, 2]]
    """

    def __init__(self, ptr: np.ndarray) -> None:
        self.ptr, self.sizes = ptr, np.diff(ptr).astype(np.int64)
        squares = self.sizes**2
        self.num_pairs, self.first_pairs = int(squares.sum()), squares.cumsum() - squares
        if self.num_pairs > MAX_PAIRS:
            raise ValueError(
                f"there are {self.num_pairs:,} pairs of nodes within these graphs (the largest has "
                f"{self.sizes.max():,} nodes), and the limit is {MAX_PAIRS:,}: use smaller "
                "batches, or a layer that only reads neighbours"
            )
        by_size = stable_order(self.sizes)
        self.order = spans(ptr[by_size], self.sizes[by_size])
        self.stacks, start = [], 0
        for graphs in np.split(by_size, np.flatnonzero(np.diff(self.sizes[by_size], prepend=0)))[
            1:
        ]:
            size = int(self.sizes[graphs[0]])
            rows = slice(start, start := start + size * len(graphs))
            self.stacks.append(Stack(rows, size, self.first_pairs[graphs]))
        self.place = np.empty_like(self.order)
        self.place[self.order] = np.arange(len(self.order))

    def sort(self, x: np.ndarray) -> np.ndarray:
        """The nodes' rows, with the graphs ordered by size."""
        return gather(x, self.order)

    def unsort(self, x: np.ndarray) -> np.ndarray:
        return gather(x, self.place)

    @cached_property
    def pairs(self) -> np.ndarray:
        """(2, pairs): senders, then receivers. They are sorted by receiver, and then by sender."""
        size, first = self.sizes.repeat(self.sizes), self.ptr[:-1].repeat(self.sizes)
        return np.stack([spans(first, size), np.arange(len(size)).repeat(size)])

    def number(self, senders: np.ndarray, receivers: np.ndarray) -> np.ndarray:
        """Where these pairs stand in `pairs`."""
        size, first = self.sizes.repeat(self.sizes), self.ptr[:-1].repeat(self.sizes)
        return (size.cumsum() - size - first)[receivers] + senders
