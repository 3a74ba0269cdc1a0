"""R-GCN, HeteroConv and HAN, against their equations and against PyG."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinygnn as tg
from tinygnn import Graph, HeteroGraph, Tensor, nn

FORMS = [{}, {"num_bases": 2}, {"num_blocks": 2}, {"aggr": "sum", "root_weight": False}]
WRITES, WRITTEN, CITES = ("a", "writes", "p"), ("p", "rev_writes", "a"), ("p", "cites", "p")


def relational(seed, nodes=6, edges=20):
    """Repeats, loops, and relation 3 without edges."""
    rng = np.random.default_rng(seed)
    graph = Graph(rng.integers(nodes, size=(2, edges)), nodes)
    return graph, rng.integers(3, size=edges), rng.normal(size=(nodes, 4))


def papers():
    rng = np.random.default_rng(0)
    x = {"a": rng.normal(size=(5, 3)), "p": rng.normal(size=(7, 4))}
    writes, cites = rng.integers([[5], [7]], size=(2, 12)), rng.integers(7, size=(2, 9))
    return HeteroGraph({WRITES: writes, WRITTEN: writes[::-1], CITES: cites}, x=x)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(1, 6), st.integers(0, 20), st.sampled_from(FORMS))
def test_rgcn_is_its_equation(seed, nodes, edges, form):
    from scipy.linalg import block_diag

    graph, types, x = relational(seed, nodes, edges)
    layer = nn.RGCNConv(4, 6, 4, **form, rng=seed).double()
    expected = np.zeros((nodes, 6)) if layer.root is None else x @ layer.root.data
    for (u, v), r in zip(graph.edge_index.T, types):
        count = 1 if "aggr" in form else np.sum((graph.receivers == v) & (types == r))
        w = layer.matrices().data[r]
        expected[v] += x[u] @ (block_diag(*w) if w.ndim == 3 else w) / count
    assert np.allclose(layer(x, graph, types).data, expected)
    assert np.allclose(layer(x, graph.replace(edge_attr=np.eye(4)[types])).data, expected)


def test_rgcn_treats_a_masked_edge_as_absent_and_keeps_typings_apart():
    graph, types, x = relational(1)
    layer, on = nn.RGCNConv(4, 2, 4).double(), np.arange(20) % 3 > 0
    masked = layer(x, graph.replace(edge_mask=on * 1.0), types)
    assert np.allclose(masked.data, layer(x, graph.select_edges(on), types[on]).data)
    fresh = Graph(graph.edge_index, 6)
    assert np.allclose(layer(x, graph, 2 - types).data, layer(x, fresh, 2 - types).data)
    mask = Tensor(np.linspace(0.2, 1, 20), requires_grad=True)
    assert tg.gradcheck(lambda m: layer(x, graph.replace(edge_mask=m), types), mask)


@pytest.mark.parametrize("types", [None, [0] * 19, [4] * 20, [-1] * 20, [0.5] * 20])
def test_rgcn_refuses_bad_relations(types):
    graph, _, x = relational(0)
    with pytest.raises(ValueError, match="edge_type"):
        nn.RGCNConv(4, 2, 4)(x, graph, types)


def test_hetero_conv_names_its_mistakes():
    graph = papers()
    with pytest.raises(ValueError, match="add_self_loops=False"):
        nn.HeteroConv({WRITES: nn.GATConv((3, 4), 2)})
    with pytest.raises(ValueError, match="nothing for 'a'"):
        nn.HeteroConv({WRITES: nn.SAGEConv((3, 4), 2)})({"p": graph.x["p"]}, graph)


@pytest.fixture
def pyg():
    return pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")


def agree(torch, pairs, ours, theirs):
    """Copy our weights to theirs; then the outputs and the weights' gradients must be equal."""
    for mine, other in pairs:
        other.data = torch.tensor(mine.data).reshape(other.shape)
    ours, theirs = ours(), theirs()
    assert ours.keys() == theirs.keys()
    for key in ours:
        assert np.allclose(ours[key].data, theirs[key].detach().numpy())
    sum((h * h).sum() for h in ours.values()).backward()
    sum((h * h).sum() for h in theirs.values()).backward()
    for mine, other in pairs:
        assert np.allclose(mine.grad.ravel(), other.grad.numpy().ravel())


def in_torch(torch, graph):
    edges = {key: torch.tensor(part.edge_index) for key, part in graph.relations.items()}
    return {kind: torch.tensor(x) for kind, x in graph.x.items()}, edges


@pytest.mark.parametrize("form", FORMS)
def test_rgcn_equals_pygs(pyg, form):
    (torch, gnn), (graph, types, x) = pyg, relational(2)
    ours, theirs = nn.RGCNConv(4, 6, 4, **form).double(), gnn.RGCNConv(4, 6, 4, **form).double()
    pairs = [(mine, getattr(theirs, name)) for name, mine in ours.named_parameters()]
    given = [torch.tensor(part) for part in (x, graph.edge_index, types)]
    torch.set_default_dtype(torch.float64)  # PyG starts its sum from zeros of the default type
    try:
        agree(torch, pairs, lambda: {0: ours(x, graph, types)}, lambda: {0: theirs(*given)})
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("aggr", ["sum", "mean", "max", "min", "cat", None])
def test_hetero_conv_equals_pygs(pyg, aggr):
    (torch, gnn), graph = pyg, papers()
    widths = {key: tuple(graph.num_features[kind] for kind in key[::2]) for key in graph.relations}
    mine = {key: nn.SAGEConv(width, 2).double() for key, width in widths.items()}
    other = {key: gnn.SAGEConv(width, 2).double() for key, width in widths.items()}
    pairs = [pair for key in mine for pair in zip(mine[key].parameters(), other[key].parameters())]
    ours, theirs = nn.HeteroConv(mine, aggr), gnn.HeteroConv(other, aggr)
    agree(torch, pairs, lambda: ours(graph.x, graph), lambda: theirs(*in_torch(torch, graph)))


def test_han_equals_pygs(pyg):
    (torch, gnn), graph = pyg, papers()
    arguments = graph.num_features, 6, graph.metadata(), 2
    ours, theirs = nn.HANConv(*arguments).double(), gnn.HANConv(*arguments).double()
    names = {"project": "proj", "sender_attention": "lin_src", "receiver_attention": "lin_dst"}
    names |= {"key": "k_lin", "query": "q"}
    other, pairs = dict(theirs.named_parameters()), []
    for name, mine in ours.named_parameters():
        first, dot, rest = name.partition(".")
        pairs.append((mine, other[names[first] + dot + rest]))
    agree(torch, pairs, lambda: ours(graph.x, graph), lambda: theirs(*in_torch(torch, graph)))
