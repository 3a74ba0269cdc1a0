"""Parts of a graph. Their cost grows with the part, so they suit mini-batches of a large graph."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.sparse.indexing import distinct, sort, spans

SCANS = 4  # hops that `k_hop` takes by reading all edges, before it pays to sort them once


def node_numbers(graph: Graph, nodes: ArrayLike, repeats: bool = False) -> np.ndarray:
    """A node, several or a mask, as an array of node numbers in the order given."""
    given, n = np.atleast_1d(nodes), graph.num_nodes
    if given.dtype == bool and given.shape == (n,):
        return np.flatnonzero(given)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise ValueError(f"nodes must be node numbers, or a mask over all {n} nodes")
    if (wrong := given[(given < 0) | (given >= n)]).size:
        raise ValueError(f"there is no node {wrong[0]}: the {n} nodes are numbered from 0")
    numbers = given.astype(np.int64)
    if not repeats and len(distinct(numbers)) < len(numbers):
        raise ValueError(f"node {np.bincount(numbers).argmax()} is given twice")
    return numbers


def edges_into(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """The numbers of the edges that reach these nodes, node by node."""
    edges = graph.edges
    return edges.order.take(spans(edges.start[nodes], edges.degree[nodes]))


def edges_between(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the edges with both ends in `nodes`, and their ends as places in `nodes`."""
    number = np.zeros(graph.num_nodes, np.int32)  # from 1; 0 for the nodes that are left out
    number[nodes] = np.arange(1, len(nodes) + 1)
    if 4 * len(nodes) > graph.num_nodes:  # quicker to look at every edge than to seek theirs
        is_in = number > 0
        edges = np.flatnonzero(is_in[graph.senders] & is_in[graph.receivers])
    else:
        edges = edges_into(graph, nodes)
        edges = sort(edges.compress(number.take(graph.senders.take(edges)) > 0))
    return edges, number.take(graph.edge_index.take(edges, 1)) - 1


def renumbered(graph: Graph, nodes: np.ndarray, edges: np.ndarray, edge_index: np.ndarray) -> Graph:
    """These nodes and edges with all that they carry, where `edge_index` has the new numbers."""
    ptr = None
    if graph.num_graphs != 1 and (np.diff(owner := graph.batch[nodes]) >= 0).all():
        ptr = owner.searchsorted(np.arange(graph.num_graphs + 1))
    fields = graph.node_fields(nodes) | graph.edge_fields(edges)
    if graph.node_ids is None:
        fields["node_ids"] = nodes
    return Graph(edge_index, len(nodes), ptr=ptr, **fields)


def subgraph(graph: Graph, nodes: ArrayLike) -> Graph:
    """These nodes (numbers or a mask) and the edges between them. Node i is the old `nodes[i]`.

    `node_ids` holds what each was called before. A batch stays one if its graphs stay in order.

    >>> part = subgraph(Graph([[0, 1, 2], [1, 2, 3]]), [3, 2, 0])
    >>> part.edge_index.tolist(), part.node_ids.tolist()
    ([[1], [0]], [3, 2, 0])
    """
    nodes = node_numbers(graph, nodes)
    return renumbered(graph, nodes, *edges_between(graph, nodes))


def k_hop(graph: Graph, nodes: ArrayLike, k: int) -> np.ndarray:
    """The nodes whose messages reach `nodes` within k layers: `nodes` first, then hop by hop.

    `subgraph(graph, k_hop(graph, v, k))` is v's k-hop neighbourhood, with v as its node 0.

    >>> k_hop(Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)]), 3, 2)
    array([3, 2, 4, 1])
    """
    if k < 0:
        raise ValueError(f"k must be 0 or more, not {k}")
    hops, seen = [node_numbers(graph, nodes)], np.zeros(graph.num_nodes, bool)
    while len(hops) <= k and len(hops[-1]):
        seen[hops[-1]] = True
        if next(graph.cached("scans", itertools.count)) < SCANS:
            senders = graph.senders.compress(seen.take(graph.receivers))
        else:
            senders = graph.senders.take(edges_into(graph, hops[-1]))
        hops.append(distinct(senders.compress(~seen.take(senders))))
    return np.concatenate(hops)
