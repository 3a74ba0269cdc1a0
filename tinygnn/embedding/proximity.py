"""The training data of an embedding: groups of graphs, with the distances within each group."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tinygnn import distance
from tinygnn.distance.pairs import labelled
from tinygnn.embedding.model import bare, dense_rows
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator

Proximity = str | Callable[[Graph, Graph], float]
MAX_COPIES = 4
SMALL = 12  # nodes; up to here a wide beam is cheap, and nearly always exact


class Group(NamedTuple):
    graphs: list[Graph]
    target: np.ndarray  # (graphs, graphs)


def sample_groups(
    graphs: Sequence[Graph],
    proximity: Proximity = "ged",
    pairs: int | None = None,
    *,
    progress: bool = True,
    rng: Seed = None,
) -> list[Group]:
    """Measure about `pairs` pairs, chosen so that a batch from one group has no unknown pair.

    "ged" is nGED, from the better of the beam and the assignment; "mcs" is 1 - nMCS, from the
    beam; a function of two graphs is taken to be symmetric, and called once for each pair.

    If there are too many graphs for all their pairs, they are dealt into several groups. If there
    are few, "ged" and "mcs" spend the rest on copies of the set with small random edits: labels
    cost nothing but time, and a few hundred graphs are soon learnt by heart.
    """
    if not callable(proximity) and proximity not in ("ged", "mcs"):
        raise ValueError(f"unknown proximity {proximity!r}: choose ged, mcs or a function")
    count, rng = len(graphs), generator(rng)
    if count < 2:
        raise ValueError(f"an embedding learns from two graphs or more, not {count}")
    if pairs is not None and pairs < 1:
        raise ValueError(f"pairs must be at least 1, not {pairs}")
    if not callable(proximity):
        labelled(graphs)  # refuses what cannot be measured, before any work
    size = float(np.sqrt(np.mean([graph.num_nodes**2 for graph in graphs])))
    pairs = pairs or _affordable_pairs(proximity, size)

    coverage = pairs / (count * (count - 1) / 2)  # how often all pairs of the set would fit
    parts = min(int(np.ceil(1 / coverage)), max(count // 4, 1))
    members = [[graphs[i] for i in part] for part in np.array_split(rng.permutation(count), parts)]
    if not callable(proximity):
        members += [edited(graphs, rng) for _ in range(min(int(coverage) - 1, MAX_COPIES))]

    corners = [np.triu_indices(len(group), 1) for group in members]
    gs = [group[i] for group, (rows, _) in zip(members, corners) for i in rows.tolist()]
    hs = [group[j] for group, (_, columns) in zip(members, corners) for j in columns.tolist()]
    values = _measure(gs, hs, proximity, 128 if size <= SMALL else 4, progress)
    groups, at = [], 0
    for group, (i, j) in zip(members, corners):
        target = np.zeros((len(group), len(group)), np.float32)
        target[i, j] = target[j, i] = values[at : at + len(i)]
        groups.append(Group([bare(graph) for graph in group], target))
        at += len(i)
    return groups


def _affordable_pairs(proximity: Proximity, size: float) -> int:
    """A pair of graphs with `size` nodes costs about size^2, and an MCS more than a GED."""
    if callable(proximity):
        return 20_000
    pairs = int(np.clip(7e7 / max(size, 1) ** 2, 1000, 800_000))
    return pairs if proximity == "ged" else pairs // 4


def _measure(
    gs: list[Graph], hs: list[Graph], proximity: Proximity, width: int, progress: bool
) -> np.ndarray:
    if proximity == "mcs":
        return 1 - distance.paired(
            gs, hs, "beam", measure="mcs", normalize=True, width=width, progress=progress
        )
    if proximity == "ged":
        nodes = np.array([max(g.num_nodes + h.num_nodes, 1) for g, h in zip(gs, hs)])
        return 2 * distance.paired_bounds(gs, hs, width, progress=progress)[1] / nodes
    assert callable(proximity)
    values = np.array([proximity(g, h) for g, h in zip(gs, hs)], np.float32)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise ValueError("the proximity function must return one finite number for each pair")
    return values


def edited(graphs: Sequence[Graph], rng: np.random.Generator) -> list[Graph]:
    """A copy of each graph in which, twice, a label changes or an edge slides along."""
    copies = []
    for graph in graphs:
        n = graph.num_nodes
        joined = np.zeros((n, n), bool)
        joined[graph.senders, graph.receivers] = True
        x = None if graph.x is None else dense_rows(graph.x, n).copy()
        for u in rng.integers(max(n, 1), size=2 if n else 0):
            donor = graphs[int(rng.integers(len(graphs)))]
            if x is not None and donor.num_nodes and rng.random() < 0.5:
                x[u] = dense_rows(donor.x, donor.num_nodes)[rng.integers(donor.num_nodes)]
            elif joined[u].any():  # u-v becomes u-w, for a neighbour w of v: nothing falls apart
                v = rng.choice(np.flatnonzero(joined[u]))
                if len(ends := np.flatnonzero(joined[v] & ~joined[u] & (np.arange(n) != u))):
                    w = rng.choice(ends)
                    joined[[u, v, u, w], [v, u, w, u]] = False, False, True, True
        copies.append(Graph(np.nonzero(joined), n, x))
    return copies
