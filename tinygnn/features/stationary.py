"""Where a random walker ends up. Entry [u, v] of an adjacency matrix is the weight of u -> v."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from tinygnn.features.adjacency import inverse, is_symmetric, scaled

MAX_DIRECTED = 20_000  # nodes up to which a directed graph's equations are solved


def traps(adjacency: csr_array) -> np.ndarray:
    """(N,) a number for each strongly connected part that a walker cannot leave; -1 elsewhere.

    A node without any edge out is no trap: there the walker is lost.

    >>> traps(csr_array([[0, 1, 0], [0, 0, 1], [0, 1, 0]])) >= 0
    array([False,  True,  True])
    """
    from scipy.sparse.csgraph import connected_components

    _, part = connected_components(adjacency > 0, connection="strong")
    u, v = adjacency.nonzero()
    is_trap = np.isin(part, part[u]) & ~np.isin(part, part[u[part[u] != part[v]]])
    return np.where(is_trap, part, -1)


def long_run(adjacency: csr_array, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For walkers that begin at `start` (N,): their mean place over all time, which is in the
    `traps`; and how often they visit each other node on the way.

    >>> long_run(csr_array([[0, 1, 0], [0, 0, 1], [0, 1, 0]]), np.array([1.0, 0, 0]))
    (array([0. , 0.5, 0.5]), array([1., 0., 0.]))
    """
    from scipy.sparse.linalg import spsolve

    n, trap, degree = len(start), traps(adjacency), adjacency.sum(axis=1)
    inside, walk = trap >= 0, scaled(adjacency, inverse(degree), np.ones(n))

    def visits(among: np.ndarray, arriving: np.ndarray) -> np.ndarray:
        """x = arriving + x P, over the nodes `among`."""
        x, nodes = np.zeros(n), np.flatnonzero(among)
        if len(nodes):
            x[nodes] = spsolve(
                eye_array(len(nodes), format="csc") - walk[nodes][:, nodes].T, arriving[nodes]
            )
        return x

    if is_symmetric(adjacency):  # as much flows along each edge as flows back
        on_the_way, shape = start * ~inside, degree
    elif n > MAX_DIRECTED:
        raise ValueError(f"on a directed graph, a walk's limit is for up to {MAX_DIRECTED:,} nodes")
    else:  # a node's share is in proportion to its visits between two returns to the trap's first
        is_first = np.zeros(n, bool)
        is_first[np.unique(trap, return_index=True)[1]] = True
        is_first &= inside
        shape = is_first + visits(inside & ~is_first, is_first @ walk)
        on_the_way = visits(~inside, start)
    caught = np.bincount(trap + 1, start + on_the_way @ walk)
    return inside * shape * (caught * inverse(np.bincount(trap + 1, shape)))[trap + 1], on_the_way
