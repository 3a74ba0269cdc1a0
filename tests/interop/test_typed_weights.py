"""PyG's layers for typed graphs give the same outputs here, once their weights are loaded."""

import numpy as np
import pytest

import tinygnn as tg
from tinygnn import interop, nn

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric.nn")

BUYS, SOLD, KNOWS = ("user", "buys", "item"), ("item", "to", "user"), ("user", "knows", "user")
EDGES = {BUYS: [[0, 1, 2], [0, 0, 1]], SOLD: [[0, 1, 1], [1, 1, 2]], KNOWS: [[0, 2, 1], [1, 1, 0]]}
RNG = np.random.default_rng(0)
X = {"user": RNG.random((3, 4), np.float32), "item": RNG.random((2, 6), np.float32)}


def twins(build):
    ours, theirs = build(nn), build(pyg)
    torch.manual_seed(0)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    interop.load_pyg(ours, theirs.state_dict())
    theirs.load_state_dict({k: torch.tensor(v) for k, v in interop.pyg_state(ours).items()})
    return ours, theirs


def hetero(lib):
    gat = lib.GATConv((6, 4), 2, heads=2, add_self_loops=False)
    return lib.HeteroConv({BUYS: lib.SAGEConv((4, 6), 4), SOLD: gat, KNOWS: lib.GCNConv(4, 4)})


def han(lib):
    return lib.HANConv({"user": 4, "item": 6}, 6, (list(X), list(EDGES)), heads=2)


@pytest.mark.parametrize("build", [hetero, han])
def test_layers_on_a_hetero_graph(build):
    ours, theirs = twins(build)
    wanted = theirs(*({k: torch.tensor(v) for k, v in part.items()} for part in (X, EDGES)))
    found = ours(X, tg.HeteroGraph(EDGES))
    for kind in X:
        np.testing.assert_allclose(found[kind].numpy(), wanted[kind].detach(), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"num_bases": 2}, {"num_blocks": 2}])
def test_rgcn(options):
    ours, theirs = twins(lambda lib: lib.RGCNConv(4, 6, 3, **options))
    inputs = X["user"], np.array(EDGES[KNOWS]), np.array([2, 0, 1])
    wanted = theirs(*map(torch.tensor, inputs)).detach()
    np.testing.assert_allclose(ours(*inputs).numpy(), wanted, atol=1e-5)
