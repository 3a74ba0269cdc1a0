"""Distances, embeddings and edits on odd graphs: each gives a sound answer, or names the cause."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import tinygnn as tg
from tinygnn import augment, distance, embedding

X, EDGE = np.eye(2), [[0, 1], [1, 0]]
PLAIN = tg.Graph(EDGE, x=X)
GRAPHS = {
    "empty": tg.Graph([], x=X[:0]),
    "one node": tg.Graph([], x=X[:1]),
    "no edges": tg.Graph([], x=X),
    "weights": PLAIN.replace(edge_weight=[2.0, 2.0]),
    "sparse x": PLAIN.replace(x=csr_array(X)),
    "loop": tg.Graph([[0, 0, 1], [0, 1, 0]], x=X),
    "repeat": tg.Graph(np.hstack([EDGE, EDGE]), x=X),
    "directed": tg.Graph([[0], [1]], x=X),
    "NaN": PLAIN.replace(x=X * np.nan),
}
EDITS_FROM_PLAIN = {"empty": 3, "one node": 2, "no edges": 1, "weights": 0, "sparse x": 0}
CAUSES = {"loop": "a loop", "repeat": "repeated", "directed": "its reverse", "NaN": "NaN"}


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(
    "measure",
    [
        *(lambda g, m=m: distance.ged(g, PLAIN, m) for m in ("exact", "beam", "hungarian")),
        lambda g: distance.ged_bounds(g, PLAIN)[0],
        lambda g: distance.ged_matrix([g, PLAIN])[1, 0],
        lambda g: len(distance.edit_path(PLAIN, g)),
        lambda g: embedding.nearest([g], [PLAIN]).ged[0, 0],
    ],
)
def test_edit_distances(measure, name):
    if name in CAUSES:
        with pytest.raises(ValueError, match=CAUSES[name]):
            measure(GRAPHS[name])
    else:
        assert measure(GRAPHS[name]) == EDITS_FROM_PLAIN[name]


@pytest.mark.parametrize("name", GRAPHS)
def test_embeddings(name):
    model, graph = embedding.UGraphEmb(2, 4, 3, rng=0), GRAPHS[name]
    if name == "NaN":
        with pytest.raises(ValueError, match="finite"):
            model.embed([graph])
    else:
        apart = model.distances([graph], [PLAIN])[0, 0]
        assert apart < 1e-5 if EDITS_FROM_PLAIN.get(name) == 0 else apart > 1e-3
        assert model.attention(graph).shape == (4, graph.num_nodes)


@pytest.mark.parametrize("name", GRAPHS)
def test_removing_every_link_leaves_only_loops(name):
    graph = GRAPHS[name]
    n = graph.num_nodes
    for edited in (
        augment.learned_edits(graph, np.ones((n, 2)), remove=1),
        augment.random_edits(graph, remove=1, rng=0),
        augment.class_edits(graph, np.arange(n), remove=1, rng=0),
    ):
        assert edited.num_nodes == n and edited.num_edges == (name == "loop")
