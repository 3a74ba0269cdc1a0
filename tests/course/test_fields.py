"""`check_layer` on layers that read edge features or positions."""

import pytest

from tinygnn import nn
from tinygnn.course import check_layer


def gine():
    return nn.GINEConv(nn.MLP([4, 8, 4]), edge_dim=2)


class Weighted(nn.Module):
    """Weighs each message by a function of the positions of its two ends."""

    def __init__(self, weight):
        super().__init__()
        self.lin, self.weight = nn.Linear(4, 3), weight

    def forward(self, x, graph):
        return nn.propagate(graph, self.lin(x), self.weight(*graph.pos[graph.edge_index]))


@pytest.mark.parametrize(
    ("layer", "options", "mistakes"),
    [
        (gine(), {}, []),
        (gine(), {"edge_dim": 2}, []),
        (nn.GPSConv(4, gine(), heads=2), {}, []),
        (nn.GCNConv(4, 3), {"edge_dim": 2}, ["edge features ignored"]),
        (nn.GCNConv(4, 3), {"pos_dim": 2}, ["positions ignored"]),
        (nn.SchNetConv(4, 3), {"symmetry": "invariant"}, []),
        (nn.SchNetConv(4, 3), {"symmetry": "equivariant"}, ["wrong symmetry"]),
        (nn.EGNNConv(4, 3, edge_dim=2), {"symmetry": ("invariant", "equivariant")}, []),
        (Weighted(lambda a, b: ((a - b) ** 2).sum(1)), {"symmetry": "invariant"}, []),
        (Weighted(lambda a, b: abs(a - b).sum(1)), {"symmetry": "invariant"}, ["wrong symmetry"]),
        (Weighted(lambda a, b: (a * b).sum(1)), {"symmetry": "invariant"}, ["wrong symmetry"]),
    ],
)
def test_verdicts(layer, options, mistakes):
    assert check_layer(layer, **options, raise_exception=False).names == mistakes


@pytest.mark.parametrize("symmetry", ["invarient", ["invariant"], ("invariant", "neither")])
def test_a_misspelt_symmetry_is_not_blamed_on_the_layer(symmetry):
    with pytest.raises(ValueError, match="symmetry must be"):
        check_layer(nn.SchNetConv(4, 3), symmetry=symmetry, raise_exception=False)
