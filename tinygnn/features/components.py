"""Connected components, gathered by size, so that many small ones are worked on together."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tinygnn.sparse import BLOCK, in_parallel
from tinygnn.sparse.indexing import stable_order

MAX_WORK = 3e11  # searches times the edges that each of them walks: several minutes


class Group(NamedTuple):
    """Some components, the largest first. No walk leaves its component, so a column of an array
    can follow a walk from node j of each of them at once."""

    nodes: np.ndarray
    ptr: np.ndarray  # component i has nodes[ptr[i] : ptr[i + 1]]
    matrix: csr_array  # between `nodes`

    @property
    def size(self) -> int:
        """The number of nodes in the largest component."""
        return int(self.ptr[1])

    def column_blocks(self, width: int) -> list[np.ndarray]:
        """0, ..., size - 1 in blocks of at most `width`."""
        return np.array_split(np.arange(self.size), -(-self.size // max(width, 1)))

    def starts(self, columns: np.ndarray) -> np.ndarray:
        """Where the walks start, in a flattened (nodes, columns) array."""
        rows = self.ptr[:-1, None] + columns
        return (rows * len(columns) + np.arange(len(columns)))[rows < self.ptr[1:, None]]

    def sum_over_starts(self, job: Callable[[np.ndarray], np.ndarray], width: int) -> np.ndarray:
        """The sum of `job(columns)` over the blocks, in order, with few results held at once."""
        blocks, total = self.column_blocks(width), np.array(0)
        for at in range(0, len(blocks), 64):
            total = sum(in_parallel(job, blocks[at : at + 64]), total)
        return total

    def depth(self) -> int:
        """About how many levels a breadth-first search has."""
        from scipy.sparse.csgraph import dijkstra

        if self.size <= 200:
            return min(self.size, 10)
        return int(dijkstra(self.matrix, False, self.ptr[:-1], min_only=True).max())

    def check_searches(self, cost: float, name: str) -> None:
        """Refuse a search from every node, at this cost for each edge, if it would take hours."""
        if cost * self.size * (self.matrix.nnz + 10 * self.size) > MAX_WORK:
            raise ValueError(
                f"{name} searches from every node, which would take too long in a component of "
                f"{self.size:,} nodes and {self.matrix.nnz:,} edges: use pagerank or eigenvector "
                "instead"
            )


def groups(matrix: csr_array, same_size: bool = True) -> Iterator[Group]:
    """Every component, whatever the direction of its edges.

    Without `same_size`, there are fewer groups: their sizes differ by up to a factor of 2.

    >>> two_pairs = csr_array(([1, 1], ([0, 1], [4, 3])), shape=(5, 5))
    >>> [group.nodes.tolist() for group in groups(two_pairs)]
    [[0, 4, 1, 3], [2]]
    """
    from scipy.sparse.csgraph import connected_components

    n = matrix.shape[0]
    count, label = connected_components(matrix, directed=False)
    if count == 1:
        yield Group(np.arange(n), np.array([0, n]), matrix)
        return
    sizes = np.bincount(label)
    order = stable_order((n - sizes[label]) * count + label)
    rows, number = matrix[order], np.empty(n, np.int32)
    number[order] = np.arange(n)
    columns = number.take(rows.indices)
    sizes = np.sort(sizes)[::-1]
    ptr, done = np.append(0, sizes.cumsum()), 0
    while done < count:
        size = int(sizes[done])
        in_cache = sizes[done : done + max(1, BLOCK // size**2)]
        taken = int(np.count_nonzero(in_cache >= (size if same_size else size / 2)))
        first, last = ptr[[done, done + taken]].tolist()
        start = rows.indptr[first : last + 1]
        entries = slice(start[0], start[-1])
        block = rows.data[entries], columns[entries] - first, start - start[0]
        between = csr_array(block, shape=(last - first,) * 2)
        yield Group(order[first:last], ptr[done : done + taken + 1] - first, between)
        done += taken
