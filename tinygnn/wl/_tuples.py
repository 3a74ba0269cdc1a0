"""For k-FWL: the layout of the messages, the first colours of pairs, and the exact check."""

from typing import Any

import numpy as np

from tinygnn.graph import Graph
from tinygnn.sparse import BLOCK, Edges, even_slices, in_parallel
from tinygnn.sparse.indexing import stable_order
from tinygnn.wl.inputs import edge_colours, first_colours
from tinygnn.wl.palette import number, recolour


def with_w(values: np.ndarray, place: int) -> np.ndarray:
    """out[g, *tuple, w] = values[g, the tuple with w in that place], without n copies of it.

    >>> with_w(np.array([[[1, 2], [3, 4]]]), 0)[0, 0, 1]  # values[0, w, 1]
    array([2, 4])
    """
    moved = np.ascontiguousarray(np.moveaxis(values, 1 + place, -1))
    return np.broadcast_to(np.expand_dims(moved, 1 + place), (*values.shape, values.shape[1]))


def first_pair_colours(graphs: Graph, which: np.ndarray) -> np.ndarray:
    """(graphs, n, n): the edges each way, and on the diagonal the node's colour."""
    n = graphs.ptr[which[0] + 1] - graphs.ptr[which[0]]
    members = graphs.ptr[which, None] + np.arange(n)
    row = np.full(graphs.num_nodes, -1)  # of each member, with these graphs' matrices stacked
    row[members.ravel()] = np.arange(members.size)
    inside = row[graphs.senders] >= 0
    (u, v), count = row[graphs.edge_index[:, inside]], members.size * n
    to_pairs, kinds = Edges.segments(u * n + v % n, count), edge_colours(graphs)[inside]
    edges = recolour(np.zeros(count, np.int64), to_pairs, kinds).reshape(-1, n, n)
    diagonal = np.eye(n, dtype=np.int64) * (1 + first_colours(graphs)[members][:, None])
    return number(edges.ravel(), edges.mT.ravel(), diagonal.ravel()).reshape(edges.shape)


def same_messages(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether tuples with one `new` colour really get the same multiset of `old` ones."""
    k, n, size, flat = old.ndim - 1, old.shape[1], int(old.max()) + 1, new.ravel()
    order = stable_order(flat)
    order = order[np.bincount(flat)[flat[order]] > 1]  # tuples of one colour stand in a row
    parts = [with_w(old, place) for place in range(k)]

    def agree(block: slice) -> bool:
        tuples = order[block.start : block.stop + 1]  # blocks overlap by one
        index = np.unravel_index(tuples, old.shape)
        if size**k < 2**63:  # each message fits one integer
            messages: Any = parts[0][index].astype(np.int32 if size**k < 2**31 else np.int64)
            for part in parts[1:]:
                messages *= size
                messages += part[index]
        else:
            messages = number(*(part[index].ravel() for part in parts)).reshape(-1, n)
        messages.sort()
        differs = (messages[1:] != messages[:-1]).any(axis=1)
        return not (differs & (np.diff(flat[tuples]) == 0)).any()

    blocks = even_slices(len(order), 2 * len(order) * n / BLOCK) if len(order) else []
    return all(all(in_parallel(agree, blocks[at : at + 16])) for at in range(0, len(blocks), 16))
