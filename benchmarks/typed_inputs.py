"""The inputs of `jobs/typed.py`, as plain arrays."""

import numpy as np


def edge_types(g, relations):
    """A relation for each edge. As in real graphs, a few relations have most of the edges."""
    share = 1 / np.arange(1, relations + 1)
    return np.random.default_rng(0).choice(relations, g.edge_index.shape[1], p=share / share.sum())


def three_types(g):
    """(x, y, edges) by type, where node v has the type v % 3, and each two types a relation."""
    number, kind = np.divmod(g.edge_index, 3)
    edges = {
        (f"t{u}", f"r{u}{v}", f"t{v}"): number[:, (kind[0] == u) & (kind[1] == v)].copy()
        for u in range(3)
        for v in range(3)
    }
    return *({f"t{k}": rows[k::3].copy() for k in range(3)} for rows in (g.x, g.y)), edges


def ratings(users):
    """(pairs, users, items) in the proportions of Last.fm: 9 items and about 40 pairs a user."""
    rng, items = np.random.default_rng(0), 9 * users
    keys = rng.integers(users, size=40 * users) * items + (rng.random(40 * users) ** 3 * items)
    return np.column_stack(np.divmod(np.unique(keys.astype(np.int64)), items)), users, items


def triples(entities):
    """(train, test, relations) in the proportions of UMLS: 46 relations, 44 facts an entity."""
    rng, shape = np.random.default_rng(0), (entities, 46, entities)
    keys = rng.choice(np.prod(shape), 44 * entities, replace=False)
    facts = np.column_stack(np.unravel_index(keys, shape))
    return facts[5 * entities :], facts[: 5 * entities], 46
