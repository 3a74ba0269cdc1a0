"""Heads, pooling and whole models, against dense formulas, finite differences and PyG."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import softmax
from strategies import AWKWARD, graphs, relabelled, seeds

import tinygnn as tg
from tinygnn import interop, models, nn
from tinygnn.nn import functional as F

N, E, PAIRS = AWKWARD.num_nodes, AWKWARD.num_edges, np.array([[0, 6, 2, 2, 0], [1, 3, 2, 5, 1]])
X, ATTR = np.random.default_rng(0).normal(size=(N, 4)), np.random.default_rng(1).normal(size=(E, 2))
GRAPH = AWKWARD.replace(x=X, edge_attr=ATTR)
DESIGNS = [
    {"skip": skip, "jk": jk}
    for skip, jk in product([None, "sum", "cat"], [None, "cat", "max", "lstm"])
    if skip != "cat" or jk in (None, "cat")
] + [{"head_layers": 2}]


def close(actual, expected, tolerance=1e-6):
    np.testing.assert_allclose(actual.numpy(), expected, atol=tolerance, rtol=tolerance)


def linear(layer, x):
    return x @ layer.weight.data.T + (0 if layer.bias is None else layer.bias.data)


def all_train(model, loss):
    loss.backward()
    return all(p.grad is not None for p in model.parameters() if p.requires_grad)


# Heads


def test_edge_heads_equal_their_formulas():
    u, v = X[PAIRS]
    close(nn.DotHead()(X, PAIRS), (u * v).sum(1, keepdims=True))
    head = nn.BilinearHead(4, 3)
    close(head(X, PAIRS), np.einsum("pi,cij,pj->pc", u, [w.data for w in head.weights], v))
    for hidden in None, 5:
        head = nn.ConcatHead(4, 3, hidden)
        weight = np.hstack([head.sender.weight.data, head.receiver.weight.data])
        y = np.hstack([u, v]) @ weight.T + head.sender.bias.data
        close(head(X, PAIRS), linear(head.output, y.clip(0)) if hidden else y)


@pytest.mark.parametrize("head", [nn.DotHead(), nn.BilinearHead(4, 2), nn.ConcatHead(4, 2, 3)])
def test_edge_heads_have_gradients_and_check_their_pairs(head):
    assert tg.gradcheck(lambda h: head(h, PAIRS), tg.Tensor(X, requires_grad=True))
    assert len(head(X, [])) == 0
    with pytest.raises(ValueError, match="node -1"):
        head(X, [[0], [-1]])


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_node_and_graph_heads(reduce):
    head = nn.GraphHead(4, 2, reduce)
    rows = np.stack([getattr(part, reduce)(axis=0) for part in (X[:3], X[3:])])
    close(head(X, tg.Graph([], N, ptr=[0, 3, N])), linear(head.output, rows))
    head = nn.NodeHead(4, 2, num_layers=2)
    close(head(X), linear(head.linears[1], linear(head.linears[0], X).clip(0)))


# Pooling


@given(graphs(min_nodes=1), seeds)
def test_cluster_pool_is_a_product_with_one_hot_assignments(graph, seed):
    rng = np.random.default_rng(seed)
    x, cluster = rng.normal(size=(graph.num_nodes, 2)), rng.choice([-4, 2, 9], graph.num_nodes)
    s = (cluster[:, None] == np.unique(cluster)).astype(float)
    h, pooled = nn.cluster_pool(np.vstack([x, x]), tg.batch([graph] * 2), np.tile(cluster, 2))
    close(h, np.vstack([s.T @ x] * 2))
    for part in tg.unbatch(pooled):
        assert np.array_equal(part.to_scipy().toarray(), s.T @ graph.to_scipy() @ s)


@given(st.lists(graphs(min_nodes=1), min_size=1, max_size=3), seeds, st.booleans())
def test_diff_pool_equals_the_dense_formulas(parts, seed, normalize):
    rng, graph = np.random.default_rng(seed), tg.batch(parts)
    weight, gate = rng.random((2, graph.num_edges))
    z, scores = rng.normal(size=(2, graph.num_nodes, 3))
    pooled = nn.diff_pool(z, graph.replace(edge_weight=weight, edge_gate=gate), scores, normalize)

    whole = graph.replace(edge_weight=weight * gate).to_scipy().toarray()
    coarse = pooled.graph.replace(edge_weight=pooled.graph.edge_gate.numpy()).to_scipy().toarray()
    link, entropy = [], []
    for i, rows in enumerate(map(slice, graph.ptr, graph.ptr[1:])):
        s, a, own = softmax(scores[rows], axis=1), whole[rows, rows], slice(3 * i, 3 * i + 3)
        close(pooled.x[own], s.T @ z[rows])
        np.testing.assert_allclose(coarse[own, own], s.T @ a @ s)
        link.append(np.linalg.norm(a - s @ s.T) / (a.size if normalize else 1))
        entropy.append(-(s * np.log(s)).sum(axis=1).mean())
    close(pooled.link_loss, np.mean(link))
    close(pooled.entropy_loss, np.mean(entropy))


def test_two_levels_of_diffpool_have_the_right_gradient():
    model = models.DiffPool(4, 3, 2, (3, 2), act="tanh").double().eval()

    def loss(x):
        logits, penalty = model.with_penalty(x, AWKWARD)
        return logits.sum() + penalty

    assert tg.gradcheck(loss, tg.Tensor(X, requires_grad=True))
    assert all_train(model, loss(X))


@pytest.mark.parametrize("layer", ["sage", "gcn", "gin", "gat", "sage-max"])
def test_diffpool_ignores_node_order_and_the_rest_of_the_batch(layer):
    model, graph = models.DiffPool(4, 6, 2, 3, layer=layer).double().eval(), AWKWARD.replace(x=X)
    tiny = [tg.Graph([], x=X[:n]) for n in (0, 1)]
    many = tg.batch([graph, *tiny, relabelled(graph, np.random.default_rng(0))[0]])
    out = model(many.x, many)
    assert np.isfinite(out.numpy()).all()
    close(out[[0, 3]], np.tile(model(X, graph).numpy(), (2, 1)))


def test_an_empty_cluster_keeps_gradients_finite():
    scores = tg.Tensor(np.tile(np.float32([1000, -1000]), (N, 1)), requires_grad=True)
    x, pooled, link, entropy = nn.diff_pool(X.astype("f4"), AWKWARD, scores)
    (nn.propagate(pooled, x, reduce="mean").sum() + link + entropy).backward()
    assert np.isfinite(scores.grad).all()


# The design space


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("layer", models.LAYERS)
def test_every_design_trains_all_its_parameters(layer, design):
    options = {"num_layers": 3, "norm": "batch_norm", "edge_dim": 2, **design}
    model = models.GNN(layer, 4, 6, 3, **options).double()
    out = model(X, GRAPH)
    assert out.shape == (N, 3) and all_train(model, out.sum())
    close(model(csr_array(X), GRAPH), out.numpy())
    assert model(X[:1], tg.Graph([], 1, edge_attr=ATTR[:0])).shape == (1, 3)
    options.pop("head_layers", None)
    for every_layer in True, False:
        model = models.GraphClassifier(layer, 4, 6, 3, every_layer=every_layer, **options)
        assert all_train(model, model(X, GRAPH).sum())


@pytest.mark.parametrize(
    "graph",
    [
        tg.Graph([], x=X[:0]),
        tg.Graph([], x=X[:1]),
        tg.Graph([], x=X),
        tg.Graph([[0, 0], [0, 0]], x=X[:1]),
        AWKWARD.replace(x=csr_array(X), edge_weight=np.arange(E)),
    ],
    ids=["empty", "one node", "no edges", "loops", "awkward"],
)
@pytest.mark.parametrize("layer", ["gcn", "sage", "sage-max", "gat", "gin"])
def test_every_model_takes_degenerate_graphs(layer, graph):
    n = graph.num_nodes
    loops = np.tile(np.arange(n), (2, 1))
    for model, more, shape in [
        (models.GNN(layer, 4, 4, 2, skip="sum", jk="lstm"), (), (n, 2)),
        (models.GraphClassifier(layer, 4, 4, 2, readout="max"), (), (1, 2)),
        (models.DiffPool(4, 4, 2, (2, 1), layer=layer), (), (1, 2)),
        (models.VGAE(models.GNN(layer, 4, 4)), (loops,), (n, 1)),
    ]:
        out = model.eval()(graph.x, graph, *more)
        assert out.shape == shape and np.isfinite(out.numpy()).all()


def test_skip_connections_carry_the_input():
    added, appended = (models.GNN("gcn", 4, 4, skip=skip) for skip in ("sum", "cat"))
    first = F.relu(added.layers[0](X, GRAPH)) + X
    close(added(X, GRAPH), (F.relu(added.layers[1](first, GRAPH)) + first).numpy())
    first, second = appended.states(X, GRAPH)
    assert second.shape[1] == appended.out_channels == 12
    close(second[:, 4:], first.numpy())


def test_vgae_draws_in_training_only():
    model = models.VGAE(lambda x, graph: tg.Tensor(np.tile([3.0, np.log(2)], (4000, 1))))
    z = model.encode(None, None).numpy()
    assert (z.mean(), z.std()) == pytest.approx((3, 2), abs=0.1)
    assert (model.eval().encode(None, None).numpy() == 3).all()


@pytest.mark.filterwarnings("ignore")
def test_against_pyg():
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    x, attr, index = (torch.tensor(a) for a in (X, ATTR, AWKWARD.edge_index))

    theirs = pyg.GINEConv(torch.nn.Linear(4, 3), eps=0.3, edge_dim=2).double()
    ours = nn.GINEConv(nn.Linear(4, 3), edge_dim=2).double()
    interop.load_pyg(ours, theirs.state_dict())
    close(ours(X, GRAPH), theirs(x, index, attr).detach())

    for mode in "cat", "max", "lstm":
        theirs, ours = pyg.JumpingKnowledge(mode, 4, 3).double(), nn.JumpingKnowledge(mode, 4, 3)
        state = {}
        for key, value in theirs.state_dict().items():
            cell = "down" if key.endswith("_reverse") else "up"
            state[key.split("_l0")[0].replace("lstm", cell).replace("att", "attention")] = (
                value.numpy()
            )
        ours.double().load_state_dict(state)
        close(
            ours([tg.Tensor(X**k) for k in (1, 2, 3)]), theirs([x**k for k in (1, 2, 3)]).detach()
        )

    theirs, ours = pyg.VGAE(torch.nn.Identity()), models.VGAE(nn.Identity())
    loss = theirs.recon_loss(x, index, torch.tensor(PAIRS))
    close(ours.recon_loss(tg.Tensor(X), AWKWARD.edge_index, PAIRS), loss)
    close(ours.kl_loss(tg.Tensor(X), tg.Tensor(X / 3)), theirs.kl_loss(x, x / 3))

    pooled = nn.diff_pool(X, AWKWARD, X[:, :3])
    expected = pyg.dense_diff_pool(x, torch.tensor(AWKWARD.to_scipy().toarray()), x[:, :3])
    for mine, other in zip((pooled.x, pooled.graph.edge_gate, *pooled[2:]), expected):
        close(mine, other.reshape(mine.shape))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: models.GNN("gcn", 4, 4, skip="mean"), "skip"),
        (lambda: models.GNN("gcn", 4, 4, jk="sum"), "cat, max, lstm"),
        (lambda: models.GNN("gcn", 4, 4, skip="cat", jk="max"), "one width"),
        (lambda: models.GNN("gcn", 4, 4, head_layers=1), "out_channels"),
        (lambda: models.GNN("gcn", 4, 4, 0), "output"),
        (lambda: nn.DotHead()(X, PAIRS.T), "each column"),
        (lambda: models.DiffPool(4, 4, 2, np.array([2, 0])), "one cluster"),
        (lambda: models.GNN("gine", 4, 4), "edge_dim"),
        (lambda: models.GNN("gine", 4, 4, edge_dim=2)(X, AWKWARD), "edge_attr"),
        (lambda: nn.GINEConv(nn.Identity())(X, GRAPH), "edge_dim"),
        (lambda: models.GNN("gcn", 4, 4)(None, AWKWARD), "no node features"),
        (lambda: models.VGAE(models.GNN("gcn", 4, 4, 3))(X, GRAPH, PAIRS), "halve"),
        (lambda: models.DiffPool(4, 4, 2, 0), "one cluster"),
        (lambda: models.DiffPool(4, 4, 2, 10**6), "pooled edges"),
        (lambda: nn.diff_pool(X, AWKWARD, np.ones((N, 3000))), "pooled edges"),
        (lambda: nn.diff_pool(X[:2], AWKWARD, X), "each of 7 nodes"),
        (lambda: nn.cluster_pool(X, AWKWARD, X[:, 0]), "integer cluster"),
        (lambda: models.Siamese(nn.readout)(X, AWKWARD), "pairs"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
