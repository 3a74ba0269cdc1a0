"""Whether an edge list's two ends name one kind of node, or two, such as users and items."""

import re

import numpy as np

from tinygnn.io.roles import TWO_KINDS, Ends, Question, conventional, plain
from tinygnn.io.tables import Table

MIN_ROWS = 20  # in fewer, how the ids are spread tells nothing


def kinds_of(
    table: Table,
    ends: tuple[str, str],
    ids: np.ndarray,
    pairs: np.ndarray,
    bipartite: bool | None,
    has_nodes: bool,
) -> Ends:
    """For the `ids` and `pairs` that `table.ids(*ends)` gives. If in doubt, a `Question` asks.

    `bipartite` is what the user said, and `has_nodes` whether a table gives all one set of ids.
    """
    out, into = (np.bincount(end, minlength=len(ids)) for end in pairs)
    shared = np.count_nonzero(out * into)
    spaces = {tuple(re.findall(r"_ID\((.*)\)", name)) for name in ends}  # Neo4j's
    is_named = sorted(map(plain, ends), reverse=True) in TWO_KINDS or len(spaces) > 1
    if bipartite is None and is_named:
        bipartite = True
    if bipartite is None and shared:
        is_stray = shared <= min(np.count_nonzero(out), np.count_nonzero(into)) / 10
        if is_stray or _may_count_apart(table, ends, ids, pairs, out, into, has_nodes):
            raise Question(
                f"{table.path}: is {ids[(out * into).argmax()]} in column {ends[0]} the same "
                f"node as in column {ends[1]}, or are these two kinds, like users and items?",
                ["--no-bipartite"],
                ["--bipartite"],
            )
    is_keyed = not shared and np.count_nonzero(out) == len(table) >= MIN_ROWS
    if bipartite is None and is_keyed and not has_nodes and ends != conventional(table):
        raise Question(
            f"{table.path} has one row for each {ends[0] if table.has_header else 'id'}, like "
            "a table for --nodes. Or do its rows join two kinds of node?",
            ["--bipartite"],
        )
    if bipartite and shared:
        words = ends if table.has_header else ("source", "target")
        return Ends(*ends, 2, [f"{word}:" for word in words])
    return Ends(*ends, 1 if bipartite is False or shared or not len(table) else 2)


def _may_count_apart(
    table: Table,
    ends: tuple[str, str],
    ids: np.ndarray,
    pairs: np.ndarray,
    out: np.ndarray,
    into: np.ndarray,
    has_nodes: bool,
) -> bool:
    """Whether each column could number a kind of its own. `out` and `into` count their ids."""
    if ids.dtype == object:
        return False
    u, v = pairs
    has_loops, is_long = bool((u == v).any()), len(table) >= MIN_ROWS
    if is_long and ((u <= v).all() or (u >= v).all() or (out == into).all()):
        return False  # an undirected graph, with each edge in order or both ways
    low, high = np.sort(ids[pairs.min(axis=1)]), np.sort(ids[pairs.max(axis=1)])
    is_uneven = is_long and high[0] - low[1] < 0.8 * (high[1] - low[0])  # the ranges' overlap
    affixes = r"source|target|src|dst|from|to|\d|(?<![a-z])[a-z](?![a-z])"
    are_alike = len({re.sub(affixes, "", end.lower()) for end in ends}) == 1
    if has_nodes or ends == conventional(table) or (table.has_header and are_alike):
        return bool(is_uneven and has_loops)
    # Two kinds give about this many rows such as 7,7 by chance. Most graphs have none.
    may_be_chance = has_loops or out @ into / len(table) < 5
    is_rated = is_long and len(table.names) > 2
    return bool(is_uneven or (may_be_chance and (table.has_header or is_rated)))
