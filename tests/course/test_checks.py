"""check_layer and check_op: right code passes in any style, and each planted mistake is named."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import tinygnn as tg
from tinygnn import nn
from tinygnn.autograd import record
from tinygnn.course import CheckError, check_layer, check_op
from tinygnn.nn import aggregate, edge_softmax, propagate, source, target
from tinygnn.nn import functional as F
from tinygnn.randomness import generator
from tinygnn.transforms import add_self_loops


def weights(*shape):
    return nn.Parameter(generator().normal(size=shape).astype(np.float32))


def reverse(graph):
    return tg.Graph(graph.edge_index[::-1], graph.num_nodes)


def with_loops(graph, times):
    loops = np.tile(np.arange(graph.num_nodes), (2, times))
    return tg.Graph(np.hstack([graph.edge_index, loops]), graph.num_nodes)


def dense(graph):
    return graph.to_scipy().toarray().T


# One layer of each kind, in which any mistakes can be planted.


class GCN(nn.MessagePassing):
    def __init__(self, i, o, *bugs):
        self.lin, self.b, self.bugs = nn.Linear(i, o, bias=False), weights(o), bugs

    def forward(self, x, graph):
        bugs = self.bugs
        graph = reverse(graph) if "reversed" in bugs else graph
        if "both ways" in bugs:
            graph = tg.Graph.from_scipy(dense(graph) + dense(graph).T > 0)
        looped = with_loops(graph, 1 - ("no loops" in bugs) + ("two loops" in bugs))
        degree = (graph if "early" in bugs else looped).in_degree
        degree = looped.out_degree if "out" in bugs else degree
        scale = (degree if "unclamped" in bugs else np.maximum(degree, 1)) ** -0.5
        z = self.lin(x.detach() if "detach" in bugs else x)
        z = tg.Tensor(z.numpy()) if "numpy" in bugs else z
        z = z + np.arange(len(z))[:, None] / 10 if "position" in bugs else z
        z = z - z.mean(0) if "centred" in bugs else z
        messages = source(looped, z) * (scale[looped.senders] * scale[looped.receivers])[:, None]
        out = aggregate(looped, messages, "mean" if "mean" in bugs else "sum") + self.b
        out = out + z if "self again" in bugs else out
        return F.dropout(out, 0.1, self.training or "dropout" in bugs)


class SAGE(nn.MessagePassing):
    def __init__(self, i, o, *bugs):
        self.own, self.near, self.bugs = nn.Linear(i, o), nn.Linear(i, o), bugs

    def message(self, x, graph):
        end = target if "target" in self.bugs else source
        return self.near(end(reverse(graph) if "reversed" in self.bugs else graph, x))

    def aggregate(self, messages, graph):
        graph = reverse(graph) if "reversed" in self.bugs else graph
        if "last wins" in self.bugs:
            a = np.zeros((graph.num_nodes, graph.num_edges))
            for v, e in dict(zip(graph.receivers, range(graph.num_edges))).items():
                a[v, e] = 1
            return a @ messages
        total, degree = aggregate(graph, messages), graph.in_degree[:, None]
        if "where" in self.bugs:
            return F.where(degree > 0, total / degree, 0)
        if "short" in self.bugs:
            degree = np.bincount(graph.receivers)[:, None]
        if "sum" in self.bugs:
            return total
        return total / (degree if "unclamped" in self.bugs else np.maximum(degree, 1))

    def update(self, received, x):
        if "no root" in self.bugs:
            return received
        return received + (self.near if "shared" in self.bugs else self.own)(x)


class GAT(nn.Module):
    def __init__(self, i, o, *bugs, count=2, average=False):
        self.w, self.left, self.right = (
            weights(i, count * o),
            weights(1, count, o),
            weights(1, count, o),
        )
        self.heads, self.bugs, self.average = count, bugs, average

    def forward(self, x, graph):
        bugs = self.bugs
        graph = reverse(graph) if "reversed" in bugs else graph
        graph = with_loops(graph, 1 - ("no loops" in bugs) + ("two loops" in bugs))
        z = (x @ self.w).reshape(len(x), self.heads, -1)
        score = source(graph, z * self.left) + target(graph, z * self.right)
        score = F.leaky_relu(score, 0.2) if "early relu" in bugs else score
        score = score if "channels" in bugs else score.sum(-1, keepdim=True)
        if not {"linear", "early relu"} & set(bugs):
            score = F.leaky_relu(score, 0 if "relu" in bugs else 0.2)
        if "all" in bugs:
            alpha = F.softmax(score, 0)
        elif "no exp" in bugs:
            alpha = score / target(graph, aggregate(graph, score) + 1e-16)
        elif "raw" in bugs:
            alpha = score
        elif "exp" in bugs:
            alpha = score.exp()
        else:
            alpha = edge_softmax(reverse(graph) if "senders" in bugs else graph, score)
        alpha = alpha.detach() if "detach" in bugs else alpha
        alpha = F.dropout(alpha, 0.5, self.training or "dropout" in bugs)
        out = aggregate(graph, alpha * source(graph, z), "mean" if "mean" in bugs else "sum")
        return out.mean(1) if self.average else out.reshape(len(x), -1)


class GIN(nn.Module):
    def __init__(self, i, o, *bugs):
        self.first, self.second, self.bugs = nn.Linear(i, 6), nn.Linear(6, o), bugs
        self.eps = nn.Parameter([0.0])
        if "float" in bugs or "tensor" in bugs:
            self.eps = 0.0 if "float" in bugs else tg.Tensor([0.0])

    def forward(self, x, graph):
        bugs = self.bugs
        graph = reverse(graph) if "reversed" in bugs else with_loops(graph, int("loops" in bugs))
        eps = self.eps.item() if "item" in bugs else 0 if "unused" in bugs else self.eps
        own = (eps if "no one" in bugs else 1 + eps) * x
        h = self.first(own + propagate(graph, x, reduce="mean" if "mean" in bugs else "sum"))
        if "late" in bugs:
            return F.relu(self.second(h))
        return self.second(h if "linear" in bugs else F.relu(h))


# Right layers in other styles


class DenseGCN(nn.Module):
    def __init__(self, i, o):
        self.theta = weights(i, o)

    def forward(self, x, graph):
        a = dense(graph) + np.eye(graph.num_nodes)
        d = np.diag(a.sum(1) ** -0.5)
        return F.relu((d @ a @ d).astype(np.float32) @ x.astype(np.float32) @ self.theta)


class InnerBiasGCN(nn.Module):
    """With DGL's degrees, and a lambda that holds on to `self`."""

    def __init__(self, i, o):
        self.parts = {"map": nn.Linear(i, o), "norm": nn.BatchNorm1d(o), "drop": nn.Dropout(rng=0)}
        self.parts["norm"].running_mean += 0.3
        self.finish = lambda h: F.tanh(self.parts["drop"](self.parts["norm"](h)))

    def forward(self, x, graph):
        graph = add_self_loops(graph)
        h = propagate(graph, self.parts["map"](x) / np.sqrt(graph.out_degree)[:, None])
        return self.finish(h / np.sqrt(graph.in_degree)[:, None])


class ConcatSAGE(nn.Module):
    def __init__(self, i, o):
        self.both = nn.Linear(2 * i, o)

    def forward(self, x, graph):
        return F.normalize(self.both(F.cat([x, propagate(graph, x, reduce="mean")], 1)))


class DenseSAGE(nn.Module):
    def __init__(self, i, o):
        self.m = weights(2 * i, o)

    def forward(self, x, graph):
        a = dense(graph)
        return F.relu(F.cat([a / (a.sum(1, keepdims=True) + 1e-6) @ x, x], 1) @ self.m)


class DenseGAT(nn.Module):
    def __init__(self, i, o):
        self.W, self.a = weights(i, o), weights(2 * o, 1)

    def forward(self, x, graph):
        z, o = x @ self.W, self.W.shape[1]
        score = F.leaky_relu(z @ self.a[:o] + (z @ self.a[o:]).T, 0.2)
        mask = dense(graph) + np.eye(len(x)) > 0
        return F.elu(F.softmax(F.where(mask, score, -9e15), 1) @ z)


class OneVectorHead(nn.Module):
    def __init__(self, i, o):
        self.fc, self.att = nn.Linear(i, o), nn.Linear(2 * o, 1)

    def forward(self, x, graph):
        graph, z = add_self_loops(graph), self.fc(x)
        score = F.leaky_relu(self.att(F.cat([target(graph, z), source(graph, z)], 1)))
        e = (score - score.numpy().max()).exp()
        return aggregate(graph, e * source(graph, z)) / (aggregate(graph, e) + 1e-16)


class ListGAT(nn.Module):
    def __init__(self, i, o, average=False):
        self.each, self.average = [OneVectorHead(i, o) for _ in range(3)], average

    def forward(self, x, graph):
        outs = [head(x, graph) for head in self.each]
        return F.relu(sum(outs) / 3) if self.average else F.cat(outs, 1)


class TwoMapGAT(nn.Module):
    """Receivers are scored through a matrix of their own, and the heads stay on an axis."""

    def __init__(self, i, o):
        self.l, self.r, self.a = nn.Linear(i, 2 * o), nn.Linear(i, 2 * o), weights(2, 2 * o)
        self.num_heads = 2

    def forward(self, x, graph):
        graph = add_self_loops(graph)
        left, right = (f(x).reshape(len(x), 2, -1) for f in (self.l, self.r))
        score = (F.cat([source(graph, left), target(graph, right)], 2) * self.a).sum(-1)
        return propagate(graph, left, edge_softmax(graph, F.leaky_relu(score, 0.1)))


class DenseGIN(nn.Module):
    def __init__(self, i, o):
        self.scale, self.u, self.v = nn.Parameter(1.0), weights(i, 5), weights(5, o)

    def forward(self, x, graph):
        return F.tanh((dense(graph) + self.scale * np.eye(len(x))) @ x @ self.u) @ self.v


class LoopedGIN(nn.Module):
    def __init__(self, i, o):
        self.mlp = nn.Sequential(nn.Linear(i, 4), nn.ReLU(), nn.Linear(4, o), nn.ReLU())

    def forward(self, x, graph):
        return self.mlp(propagate(add_self_loops(graph), x))


RIGHT = {
    "gcn": [nn.GCNConv, GCN, DenseGCN, InnerBiasGCN, lambda i, o: nn.GCNConv(i, o, bias=False)],
    "gcn-mean": [lambda i, o: nn.GCNConv(i, o, normalize="mean")],
    "sage": [
        nn.SAGEConv,
        SAGE,
        DenseSAGE,
        lambda i, o: SAGE(i, o, "where"),
        lambda i, o: ConcatSAGE(i, o + 1),
    ],
    "sage-max": [lambda i, o: nn.SAGEConv(i, o, "max")],
    "gat": [
        nn.GATConv,
        GAT,
        DenseGAT,
        OneVectorHead,
        ListGAT,
        TwoMapGAT,
        lambda i, o: ListGAT(i, o, average=True),
        lambda i, o: GAT(i, o, count=3, average=True),
        lambda i, o: nn.GATConv(i, o, heads=4, dropout=0.6),
        lambda i, o: nn.GATConv(i, o, heads=2, concat=False, residual=True),
    ],
    "gat-no-loops": [lambda i, o: nn.GATConv(i, o, 2, add_self_loops=False)],
    "gin": [
        GIN,
        DenseGIN,
        LoopedGIN,
        lambda i, o: GIN(i, o, "float"),
        lambda i, o: nn.GINConv(nn.MLP([i, 8, o]), train_eps=True),
        lambda i, o: nn.GINConv(nn.MLP([i, 2, o], dropout=0.5), eps=1.0),
    ],
}
STYLES = [(like, make) for like, makers in RIGHT.items() for make in makers]


@pytest.mark.parametrize(("like", "make"), STYLES)
def test_right_layers_pass_with_every_check_made(like, make):
    report = check_layer(make(4, 3), like)
    assert report and not [note for note in report.notes if "GIN-0" not in note]


@settings(max_examples=30)
@given(st.sampled_from(STYLES), st.integers(1, 9), st.integers(1, 9))
def test_right_layers_pass_at_any_size(style, i, o):
    like, make = style
    assert check_layer(make(i, o), like)


def test_a_layer_of_the_size_used_on_cora_passes():
    assert check_layer(nn.GATConv(1433, 8, heads=8, dropout=0.6), "gat")


class Followed(nn.Module):
    def __init__(self, layer, after):
        self.layer, self.after = layer, after

    def forward(self, x, graph):
        return self.after(self.layer(F.dropout(x, 0.3, self.training), graph))


@pytest.mark.parametrize("like", ["gcn", "sage", "gat"])
def test_what_follows_a_right_layer_row_by_row_is_no_mistake_unless_it_hides_the_scores(like):
    after = [F.tanh, F.sigmoid, F.normalize, F.log_softmax, nn.PReLU(), nn.Linear(6, 3)]
    for last in [*after, nn.LayerNorm(6), nn.BatchNorm1d(6), nn.MLP([6, 5, 2])]:
        layer = {"gcn": nn.GCNConv(4, 6), "sage": SAGE(4, 6), "gat": nn.GATConv(4, 3, 2)}[like]
        found = names(Followed(layer, last), like)
        hides_scores = like == "gat" and last not in (F.tanh, F.sigmoid)
        assert found in ([], ["scores could not be checked"] * hides_scores)
    assert names(Followed(nn.GATConv(4, 3), F.normalize), "gat") == ["scores could not be checked"]


PLANTED = [
    (GAT, "channels", "scores not summed over channels"),
    (GAT, "dropout", "dropout left on in evaluation"),
    (GCN, "dropout", "dropout left on in evaluation"),
    (GAT, "senders", "softmax over senders"),
    (GAT, "all", "softmax over all edges"),
    *[(kind, "reversed", "edges reversed") for kind in (GCN, SAGE, GAT, GIN)],
    (GCN, "early", "degrees taken before self-loops"),
    *[(kind, "no loops", "self-loops missing") for kind in (GCN, GAT)],
    *[(kind, "two loops", "self-loops doubled") for kind in (GCN, GAT)],
    (GCN, "self again", "self-loops doubled"),
    (GIN, "loops", "self-loops doubled"),
    *[(kind, "mean", "mean in place of sum") for kind in (GCN, GAT, GIN)],
    *[(GIN, bug, "epsilon not trained") for bug in ("tensor", "unused")],
    *[(GIN, bug, "no activation inside the MLP") for bug in ("linear", "late")],
    (SAGE, "unclamped", "NaN at isolated nodes"),
    (GCN, "position", "depends on node order"),
    (SAGE, "last wins", "depends on node order"),
    (GCN, "centred", "leaks between graphs"),
    (GCN, "numpy", "gradient cut"),
    (GCN, "detach", "gradient cut"),
    (GAT, "detach", "gradient cut"),
    (GCN, "out", "degrees of the senders"),
    (GCN, "both ways", "direction ignored"),
    (SAGE, "sum", "sum in place of mean"),
    (SAGE, "no root", "own features missing"),
    (SAGE, "shared", "one matrix for both"),
    (SAGE, "target", "neighbours ignored"),
    (SAGE, "short", "raises an error"),
    (GAT, "linear", "no LeakyReLU on the summed score"),
    (GAT, "relu", "ReLU in place of LeakyReLU"),
    (GAT, "early relu", "another score"),
    (GAT, "exp", "attention does not sum to 1"),
    (GAT, "no exp", "softmax missing"),
    (GAT, "raw", "attention does not sum to 1"),
    (GIN, "no one", "own features missing"),
]


def names(layer, like=None, **options):
    return check_layer(layer, like, raise_exception=False, **options).names


@pytest.mark.parametrize(("kind", "bug", "name"), PLANTED)
def test_each_planted_mistake_is_named_and_nothing_else(kind, bug, name):
    report = check_layer(kind(4, 3, bug), kind.__name__.lower(), raise_exception=False)
    assert report.names == [name]
    assert report.mistakes[0].graph.num_nodes <= 4


def test_several_mistakes_in_one_layer_are_all_named():
    assert set(names(GAT(4, 3, "channels", "dropout", "no loops"), "gat")) == {
        "scores not summed over channels",
        "dropout left on in evaluation",
        "self-loops missing",
    }
    assert names(GAT(4, 3, "channels", average=True), "gat") == ["scores not summed over channels"]
    early = ["degrees taken before self-loops", "NaN at isolated nodes"]
    assert names(GCN(4, 3, "early", "unclamped"), "gcn") == early
    assert names(GCN(4, 3, "mean", "reversed"), "gcn") == ["mean in place of sum", "edges reversed"]
    assert names(GIN(4, 3, "item"), "gin") == ["epsilon not trained", "gradient cut"]


def test_a_fixed_epsilon_is_a_mistake_when_a_learnt_one_is_asked_for():
    assert names(GIN(4, 3, "float"), "gin", train_eps=True) == ["epsilon not trained"]
    assert names(GIN(4, 3), "gin", train_eps=True) == []


@pytest.mark.parametrize("like", ["gcn", "sage", "gat", "gin"])
def test_no_layer_passes_as_another(like):
    for kind in GCN, SAGE, GAT, GIN:
        assert bool(names(kind(4, 3), like)) == (kind.__name__.lower() != like)


def test_the_general_checks_need_no_equation():
    assert check_layer(nn.SAGEConv(3, 2, "max", project=True))
    assert check_layer(lambda x, graph: x - nn.readout(x, graph, "mean")[graph.batch])
    assert names(lambda x, graph: x - x.mean(0)) == ["leaks between graphs"]
    assert names(lambda x, graph: propagate(reverse(graph), x)) == ["edges reversed"]
    assert names(lambda x, graph: np.tanh(x)) == ["gradient cut"]
    assert names(lambda x, graph: x.numpy()) == ["gradient cut"]
    assert names(lambda x, graph: x.sum(0, keepdim=True)) == ["raises an error"]
    assert names(nn.SAGEConv(3, 2, "lstm")) == ["depends on node order"]
    noisy = names(lambda x, graph: x * np.random.default_rng().random(x.shape))
    assert noisy == ["dropout left on in evaluation"]


def test_the_report_shows_the_numbers_that_can_be_checked_by_hand():
    with pytest.raises(CheckError) as caught:
        check_layer(GCN(4, 3, "early"), "gcn")
    mistake = caught.value.report.mistakes[0]
    assert mistake.graph.num_nodes == 2 and not np.allclose(mistake.expected, mistake.actual)
    assert "should receive" in str(caught.value) and "smallest failing graph" in str(caught.value)


@pytest.mark.parametrize("make", [InnerBiasGCN, lambda i, o: GCN(i, o, "dropout")])
def test_the_layer_and_the_generator_are_left_as_they_were(make):
    layer, graph, x = make(4, 3), tg.Graph.from_edges([(0, 1)]), np.ones((2, 4), np.float32)
    layer(tg.Tensor(x), graph).sum().backward()
    state, attributes = layer.state_dict(), dict(vars(layer))
    held = [(p.data, p.grad, p.grad.copy()) for p in layer.parameters()]
    stream = generator().bit_generator.state
    check_layer(layer, "gcn", raise_exception=False)
    assert generator().bit_generator.state == stream
    assert all(module.training for module in layer.modules())
    assert vars(layer).keys() == attributes.keys()
    np.testing.assert_equal(layer.state_dict(), state)
    for p, (data, grad, values) in zip(layer.parameters(), held):
        assert p.data is data and p.grad is grad and (grad == values).all()


def test_parameters_that_the_layer_does_not_own_get_no_gradient():
    mlp = nn.MLP([3, 5, 2], norm=None)
    assert check_layer(nn.GINConv(lambda h: mlp(h)), "gin")
    assert all(p.grad is None for p in mlp.parameters())


def test_wrong_arguments_are_explained():
    with pytest.raises(TypeError, match="MyLayer"):
        check_layer(nn.GCNConv, "gcn")
    with pytest.raises(ValueError, match="gcn, gcn-mean"):
        check_layer(nn.GCNConv(2, 2), "cheb")
    with pytest.raises(TypeError, match="hides its parameters"):
        check_layer(lambda x, graph: x, "gat")
    with pytest.raises(ValueError, match="at least 1"):
        check_layer(nn.GCNConv(2, 2), in_channels=-1)
    with pytest.raises(NotImplementedError):
        check_layer(nn.Module())


# Layers against what a handout states


def altered(layer, **attributes):
    vars(layer).update(attributes)
    return layer


def tied():
    layer = nn.GATConv(4, 3, 2)
    return altered(layer, receiver_attention=layer.sender_attention)


def constant():
    return altered(nn.GATConv(4, 3, 2), sender_attention=tg.Tensor(weights(2, 3).data))


class Repeated(Followed):
    def forward(self, x, graph):
        return F.cat([self.layer(x, graph)] * 2, 1)


class Dropped(Followed):
    def forward(self, x, graph):
        return F.dropout(self.layer(x, graph), self.after, self.training)


AS_GAT = {"like": "gat", "heads": 2, "bias": True, "negative_slope": 0.2}
STATED = [
    (lambda: nn.GATConv(4, 3, 2, dropout=0.3), AS_GAT | {"dropout": 0.3}, []),
    (lambda: nn.GATConv(4, 3, 2, add_self_loops=False), AS_GAT | {"like": "gat-no-loops"}, []),
    (lambda: Followed(nn.GATConv(4, 3, 2), F.relu), AS_GAT | {"activation": "relu"}, []),
    (lambda: DenseGAT(4, 3), {"like": "gat", "bias": False, "activation": "elu"}, []),
    (lambda: Followed(nn.GATConv(4, 3, 2), F.tanh), AS_GAT, ["wrong activation"]),
    (lambda: nn.GATConv(4, 3, 2, negative_slope=0.01), AS_GAT, ["wrong slope"]),
    (lambda: nn.GATConv(4, 3, 2, bias=False), AS_GAT, ["bias missing"]),
    (lambda: nn.GATConv(4, 3, 2), AS_GAT | {"bias": False}, ["bias not in the equation"]),
    (lambda: nn.GATConv(4, 3, 2), AS_GAT | {"dropout": 0.3}, ["dropout missing"]),
    (lambda: nn.GATConv(4, 3, 2, dropout=0.5), AS_GAT | {"dropout": 0.3}, ["wrong dropout"]),
    (lambda: Dropped(nn.GATConv(4, 3, 2), 0.3), AS_GAT | {"dropout": 0.3}, ["wrong dropout"]),
    (lambda: Repeated(nn.GATConv(4, 3), None), AS_GAT, ["heads share weights"]),
    (tied, AS_GAT, ["one attention vector for both ends"]),
    (tied, {"like": "gat"}, ["one attention vector for both ends"]),
    (constant, AS_GAT, ["weights not trained"]),
    (constant, {"like": "gat"}, ["weights not trained"]),
    (lambda: OneVectorHead(4, 3), {"like": "gat", "activation": "none"}, ["bias in the score"]),
    (lambda: nn.GCNConv(4, 3), {"like": "gcn", "bias": True, "dropout": 0}, []),
    (lambda: Dropped(nn.SAGEConv(4, 3), 0.3), {"dropout": 0.3, "dropout_on": "output"}, []),
    (lambda: Followed(nn.SAGEConv(4, 3), F.relu), {"dropout": 0.3, "dropout_on": "input"}, []),
    (lambda: SAGE(4, 3), {"like": "sage", "bias": True}, ["bias inside the sum"]),
    (lambda: ConcatSAGE(4, 3), {"like": "sage", "bias": True}, ["not linear"]),
    (lambda: nn.SAGEConv(4, 3, "max"), {"like": "sage-max", "bias": True}, []),
    (lambda: nn.GINEConv(nn.MLP([4, 5, 3])), {}, []),
    (lambda: nn.GATConv(4, 3, edge_dim=2), {"edge_dim": 2}, []),
    (lambda: nn.GCNConv(4, 3), {"edge_dim": 2}, ["edge features ignored"]),
    (lambda: nn.SchNetConv(4, 3), {"symmetry": "invariant"}, []),
    (lambda: nn.EGNNConv(4, 3), {"symmetry": ("invariant", "equivariant")}, []),
    (lambda: lambda x, g: x * g.pos[:, :1], {"symmetry": "invariant"}, ["wrong symmetry"]),
]


@pytest.mark.parametrize(("make", "stated", "expected"), STATED)
def test_a_layer_is_held_to_what_the_handout_states(make, stated, expected):
    assert names(make(), **stated) == expected


@pytest.mark.parametrize(("kind", "bug", "name"), [p for p in PLANTED if p[0] in (GCN, GAT)])
def test_stating_the_equation_keeps_the_name_of_each_mistake(kind, bug, name):
    stated = AS_GAT | {"bias": False} if kind is GAT else {"like": "gcn", "bias": True}
    assert {"relu": "wrong slope"}.get(bug, name) in names(kind(4, 3, bug), **stated)


@settings(max_examples=15)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 3))
def test_a_right_gat_is_its_equation_at_any_size(i, o, heads):
    assert check_layer(
        nn.GATConv(i, o, heads, dropout=0.4), **AS_GAT | {"heads": heads}, dropout=0.4
    )


# Ops

A = csr_array(np.array([[0, 2.0, 0], [0, 0, 3], [1, 5, 0]]))
X, Y, INDEX = np.array([0.3, -1.2, 2.0]), np.array([1.5, 0.4, -0.7]), np.array([0, 0, 2])


def op(value, *rules):
    """An op from functions of the inputs' arrays."""

    def run(*inputs):
        arrays = [x.data for x in inputs]
        pairs = [(x, lambda g, rule=rule: rule(g, *arrays)) for x, rule in zip(inputs, rules)]
        return record(value(*arrays), *pairs)

    return run


def overwrite(grad, x):
    out = np.zeros(3)
    out[INDEX] += grad
    return out


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


@pytest.mark.parametrize(
    ("wrong", "inputs", "name"),
    [
        (op(np.sin, lambda g, x: np.cos(x)), [X], "incoming gradient ignored"),
        (op(np.cos, lambda g, x: g * np.sin(x)), [X], "wrong sign"),
        (op(np.square, lambda g, x: g * x), [X], "constant factor"),
        (op(lambda x: A @ x, lambda g, x: A @ g), [X], "transpose missing"),
        (op(lambda x: x[INDEX], overwrite), [X], "contributions lost"),
        (op(softmax, lambda g, x: g * softmax(x) * (1 - softmax(x))), [X], "cross terms missing"),
        (op(np.multiply, lambda g, a, b: g * a, lambda g, a, b: g * b), [X, Y], "rules swapped"),
        (op(np.multiply, lambda g, a, b: g * b), [X, Y], "gradient cut"),
        (op(np.sin, lambda g, x: g[:2]), [X], "wrong shape"),
        (op(np.exp, lambda g, x: np.multiply(g, np.exp(x), g)), [X], "writes into its gradient"),
        (op(lambda x: np.exp(x, x), lambda g, x: g * x), [X], "writes into its input"),
        (op(np.tanh, lambda g, x: g * (1 - x * x)), [X], "wrong derivative"),
        (op(np.abs, lambda g, x: g * x / np.abs(x)), [np.zeros(2)], "NaN"),
    ],
)
def test_each_mistake_in_a_rule_is_named(wrong, inputs, name):
    assert set(check_op(wrong, *inputs, raise_exception=False).names) == {name}


def test_right_ops_pass_even_at_a_corner():
    assert check_op(F.relu, np.array([-1.0, 0.0, 2.0]), like=lambda x: np.maximum(x, 0))
    assert check_op(F.softmax, X, like=softmax)
    assert check_op(lambda a, b: a * b, np.ones((2, 3), np.float32), tg.Tensor(Y))
    assert check_op(propagate, tg.Graph([INDEX, [1, 2, 0]]), X, Y)
    assert check_op(lambda x: x.sum(), X)


@pytest.mark.parametrize("seed", range(20))
def test_an_op_that_rounds_to_float32_is_judged_like_any_other(seed):
    def value(x):
        return (A @ np.sin(x)).astype(np.float32)

    x = np.random.default_rng(seed).normal(size=3)
    assert check_op(op(value, lambda g, x: A.T @ g * np.cos(x)), x)
    assert not check_op(op(value, lambda g, x: A @ g * np.cos(x)), x, raise_exception=False)


@pytest.mark.parametrize(
    ("graph", "x", "expected"),
    [
        (tg.Graph([], 0), np.zeros((0, 2)), []),
        (tg.Graph([], 1), np.ones((1, 2)), []),
        (tg.Graph([[0, 0, 0], [0, 1, 1]]), np.ones((2, 2), np.float32), []),
        (tg.Graph([[0], [1]]), np.array([np.nan, 1]), ["NaN"]),
    ],
    ids=["empty", "one node", "loops and repeats", "NaN"],
)
def test_ops_on_awkward_graphs(graph, x, expected):
    assert check_op(propagate, graph, x, raise_exception=False).names == expected
    assert check_op(source, graph, x, raise_exception=False).names == expected


def test_a_wrong_value_and_wrong_arguments():
    with pytest.raises(CheckError, match="wrong value"):
        check_op(F.relu, X, like=np.abs)
    with pytest.raises(ValueError, match="float array"):
        check_op(F.relu, INDEX)
    with pytest.raises(ValueError, match="same output twice"):
        check_op(F.dropout, np.ones(99))
    with pytest.raises(ValueError, match="up to 2000"):
        check_op(F.relu, np.ones(3000))
