"""Layers on positions, graphs from positions, and the check of symmetries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import tinygnn as tg
from tinygnn import nn, theory, transforms

MOVES = "rotation", "reflection", "translation"
QUICK = settings(max_examples=30, deadline=None, derandomize=True)
# Whole coordinates, so that points coincide and distances tie.
POINTS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=7)
CLOUDS = st.lists(POINTS, min_size=1, max_size=4)


def cloud(dimensions=3, n=7, seed=0):
    rng = np.random.default_rng(seed)
    graph = tg.Graph([], n, x=rng.normal(size=(n, 2)), pos=rng.normal(size=(n, dimensions)))
    graph = transforms.knn_graph(graph, 3)
    return graph.replace(edge_attr=rng.normal(size=(graph.num_edges, 2)))


def distances(clouds):
    """The batch, and its distances: infinite to a node itself and between graphs."""
    graph = tg.batch(tg.Graph([], len(c), pos=np.reshape(c, (-1, 2)) * 1.0) for c in clouds)
    between = cdist(graph.pos, graph.pos)
    between[(graph.batch[:, None] != graph.batch) | np.eye(graph.num_nodes, dtype=bool)] = np.inf
    return graph, between


@QUICK
@given(CLOUDS, st.sampled_from([0, 1, 1.5, 1e9, np.inf]))
def test_radius_graph_equals_brute_force(clouds, r):
    graph, between = distances(clouds)
    found = transforms.radius_graph(graph, r).edge_index.T.tolist()
    assert sorted(found) == np.argwhere(between <= min(r, 1e9)).tolist()


@QUICK
@given(CLOUDS, st.integers(1, 8))
def test_knn_graph_equals_brute_force(clouds, k):
    graph, between = distances(clouds)
    u, v = transforms.knn_graph(graph, k).edge_index
    assert len(set(zip(u, v))) == len(u)
    for node, row in enumerate(np.sort(between)[:, :k]):
        assert sorted(between[node, u[v == node]]) == row[np.isfinite(row)].tolist()


def test_bad_points_and_huge_graphs_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        transforms.knn_graph(tg.Graph([], 2, pos=[[0.0], [np.nan]]), 1)
    with pytest.raises(ValueError, match="position"):
        transforms.radius_graph(tg.Graph([], 2), 1)
    with pytest.raises(ValueError, match="limit"):
        transforms.radius_graph(tg.Graph([], 20_000, pos=np.arange(20_000.0)[:, None]), 1e6)


@pytest.mark.parametrize("dimensions", [2, 3, 5])
def test_the_layers_have_their_symmetries(dimensions):
    graph = tg.batch([cloud(dimensions), cloud(dimensions, 5, seed=1)])
    schnet = theory.check_symmetry(nn.SchNetConv(2, 4, rng=0), graph, tolerance=1e-10)
    egnn = theory.check_symmetry(nn.EGNNConv(2, 4, edge_dim=2, rng=0), graph, tolerance=1e-10)
    assert [schnet[move] for move in MOVES] == ["invariant"] * 3
    assert [egnn[move] for move in MOVES] == [("invariant", "equivariant")] * 3
    assert (schnet["permutation"], *egnn["permutation"]) == ("equivariant",) * 3


def test_the_layers_follow_their_equations():
    graph = cloud()
    x, pos = graph.x, graph.pos
    schnet, egnn = nn.SchNetConv(2, 3, 4, 1.5).double(), nn.EGNNConv(2, 3, 2).double()
    silu, v = nn.functional.silu, 4
    filtered, messages, pushes = np.zeros(3), np.zeros(3), []
    for e in np.flatnonzero(graph.receivers == v):
        u = graph.senders[e]
        d = np.linalg.norm(pos[v] - pos[u])
        gaussians = np.exp(-0.5 * ((d - np.array([0, 0.5, 1, 1.5])) / 0.5) ** 2)
        weight = schnet.filter2(silu(schnet.filter1(gaussians))) * max(1 - (d / 1.5) ** 2, 0) ** 2
        filtered += (weight * schnet.lin1(x[u])).data
        m = egnn.sender(x[u]) + egnn.receiver(x[v]) + egnn.edge([d * d, *graph.edge_attr[e]])
        m = silu(egnn.message(silu(m)))
        messages += m.data
        pushes.append((pos[v] - pos[u]) * egnn.push2(silu(egnn.push1(m))).data)
    assert filtered.any()
    np.testing.assert_allclose(schnet(x, graph).data[v], schnet.lin2(filtered).data, atol=1e-7)
    h, moved = egnn(x, graph)
    np.testing.assert_allclose(h.data[v], egnn.update2(silu(egnn.update1([*x[v], *messages]))).data)
    np.testing.assert_allclose(moved.data[v], pos[v] + np.mean(pushes, axis=0))


@pytest.mark.parametrize("kind", [nn.SchNetConv, nn.EGNNConv])
def test_gradients_are_right_and_stay_finite_where_atoms_coincide(kind):
    graph, layer = transforms.complete_graph(cloud(n=4)), kind(2, 3, rng=0)

    def energy(pos):
        output = layer(graph.x.astype(pos.dtype), graph, pos)
        return sum((part * part).sum() for part in (output if kind is nn.EGNNConv else [output]))

    pos = tg.Tensor(graph.pos[[0, 0, 1, 1]].astype(np.float32), requires_grad=True)
    energy(pos).backward()
    assert pos.grad.any() and np.abs(pos.grad).max() < 100
    assert all(np.isfinite(parameter.grad).all() for parameter in layer.parameters())
    layer.double()
    assert tg.gradcheck(energy, tg.Tensor(graph.pos, requires_grad=True))


@pytest.mark.parametrize(
    "model, verdicts",
    [
        (lambda x, g: g.pos, "eeee"),
        (lambda x, g: g.pos[:, :1], "ennn"),
        (lambda x, g: (g.pos**2).sum(), "iiin"),
        (lambda x, g: nn.source(g, g.pos) - nn.target(g, g.pos), "eeei"),
        (lambda x, g: np.linalg.det(g.pos[1:4] - g.pos[0]), "nini"),  # a handedness
        (lambda x, g: x.cumsum(axis=0), "niii"),
        (nn.SAGEConv(2, 2, "lstm", rng=0), "niii"),
    ],
)
def test_check_symmetry_gives_the_known_verdicts(model, verdicts):
    found = theory.check_symmetry(model, cloud())
    assert "".join(found[name][0] for name in ("permutation", *MOVES)) == verdicts


def test_check_symmetry_leaves_the_model_alone_and_refuses_a_random_one():
    model, graph = tg.models.GNN("gin", 2, 4, dropout=0.5, norm="batch_norm"), cloud()
    found = theory.check_symmetry(model, graph.replace(pos=None))
    assert list(found.errors) == ["permutation"] and found["permutation"] == "equivariant"
    assert model.training and model.parameters()[0].dtype == np.float32
    with pytest.raises(ValueError, match="two outputs"):
        theory.check_symmetry(lambda x, graph: model(x, graph), graph)
