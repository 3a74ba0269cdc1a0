"""The orders in which the kernels read a list of edges. Each is built once."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tinygnn.sparse._bands import Band
from tinygnn.sparse._threads import even_slices
from tinygnn.sparse.indexing import stable_order

BAND = 2**21  # numbers in a band's output: 8 MB, so that it stays in the last-level cache


class Layouts:
    """The part of `Edges` that exists for speed."""

    senders: np.ndarray
    receivers: np.ndarray
    num_senders: int
    num_receivers: int
    degree: np.ndarray
    is_segments = False  # sender e has just the edge e
    is_lookup = False  # receiver e has just the edge e, so its sum is a copy
    _bands: list[Band] = []

    def __len__(self) -> int:
        return len(self.senders)

    @cached_property
    def max_degree(self) -> int:
        return int(self.degree.max(initial=0))

    @cached_property
    def order(self) -> np.ndarray:
        """The edges sorted by receiver: `order[start[v] : start[v + 1]]` reach v (CSR form)."""
        # SciPy transposes by a counting sort, in half the time of `stable_order`.
        numbers = np.arange(len(self)), self.receivers, [0, len(self)]
        return csr_array(numbers, shape=(1, len(self.degree))).tocsc().data

    @cached_property
    def start(self) -> np.ndarray:
        """Where each receiver's edges begin in `order`, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.degree)])

    @cached_property
    def sorted_senders(self) -> np.ndarray:
        """`sorted_senders[start[v] : start[v + 1]]` send to v."""
        return self.senders.take(self.order)

    @cached_property
    def by_degree(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Groups of k receivers of about the same degree, each with a d x k table of senders.

        Ragged neighbourhoods become a few rectangles, which NumPy can reduce. A column with fewer
        than d senders repeats its last, which changes no maximum. Exact degrees would make hundreds
        of groups, too small to share between threads.

        >>> from tinygnn.sparse import Edges
        >>> Edges(np.array([7, 8, 9]), np.array([0, 0, 2]), 10, 3).by_degree
        [(array([2]), array([[9]])), (array([0]), array([[7],
               [8]]))]
        """
        ranked = stable_order(self.degree)[np.count_nonzero(self.degree == 0) :]
        group = np.floor(np.log(self.degree[ranked]) / np.log(1.25))  # degrees within a quarter
        tables = []
        for nodes in np.split(ranked, np.flatnonzero(np.diff(group, prepend=-1)))[1:]:
            turn = np.minimum(np.arange(self.degree[nodes[-1]])[:, None], self.degree[nodes] - 1)
            tables.append((nodes, self.sorted_senders[self.start[nodes] + turn]))
        return tables

    @cached_property
    def whole(self) -> Band:
        """The adjacency matrix in one piece."""
        return Band(slice(0, self.num_receivers), self.receivers, self.senders, self.num_senders)

    @cached_property
    def halves(self) -> list[Band]:
        """Two matrices that add up to the whole. Unlike bands, they need no sorting."""
        rows, cuts = slice(0, self.num_receivers), even_slices(len(self), 2)
        return [Band(rows, self.receivers[e], self.senders[e], self.num_senders, e) for e in cuts]

    def bands(self, width: int) -> list[Band]:
        """The adjacency matrix, cut by rows for a product with `width` columns.

        A plain product jumps around an input that does not fit the cache. A band is sorted by
        sender, so it reads the input front to back and jumps only within its own few output rows.
        """
        pieces = even_slices(self.num_receivers, self.num_receivers * width / BAND)
        if len(pieces) > len(self._bands):  # the finest cut so far serves every narrower product
            piece = self.receivers.astype(np.int64, copy=False) // pieces[0].stop
            order = stable_order(piece * self.num_senders + self.senders).astype(np.int32)
            parts = np.split(order, np.cumsum(np.bincount(piece, minlength=len(pieces))))
            self._bands = [self._band(rows, edges) for rows, edges in zip(pieces, parts)]
        return self._bands

    def _band(self, rows: slice, edges: np.ndarray) -> Band:
        senders = edges if self.is_segments else self.senders.take(edges)
        return Band(rows, self.receivers.take(edges) - rows.start, senders, self.num_senders, edges)
