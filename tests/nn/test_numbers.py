"""Sums that are long, edges that are off, and sizes that are too large."""

import numpy as np
import pytest

import tinygnn as tg
from tinygnn import models, nn
from tinygnn.nn import functional as F

N = 3_000_000
TENTHS = np.full((N, 2), 0.1, np.float32)


def bias_gradient():
    bias = tg.Tensor([0, 0], requires_grad=True)
    (TENTHS + bias).backward(TENTHS)
    return bias.grad / N


def batch_norm_mean():
    norm = nn.BatchNorm1d(2, momentum=1)
    norm(TENTHS)
    return norm.running_mean


@pytest.mark.parametrize(
    "mean",
    [
        lambda: tg.Tensor(TENTHS).mean(0),
        lambda: tg.Tensor(TENTHS).T.mean(1),
        lambda: tg.Tensor(TENTHS).mean(),
        lambda: nn.readout(TENTHS, tg.Graph([], N), "mean"),
        lambda: F.softmax(TENTHS, dim=0)[0] * (N / 10),
        bias_gradient,
        batch_norm_mean,
    ],
)
def test_a_long_mean_keeps_its_digits(mean):
    np.testing.assert_allclose(np.asarray(mean()), 0.1, rtol=1e-4)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["gcn", "sage", "sage-max", "gat", "gin"])
def test_an_edge_that_is_off_passes_nothing_on(name, bad):
    graph, x = tg.Graph([[0, 1], [2, 2]]), np.array([[bad], [1], [2]])
    layer = models.layer_spec(name)(1, 4, models.LayerOptions(False, 4))
    gated = layer(x, graph.replace(edge_mask=np.array([0.0, 1.0])))
    np.testing.assert_allclose(gated.data[2], layer(x, graph.select_edges([1])).data[2])


def test_nan_on_an_edge_that_is_on_is_not_hidden():
    graph = tg.Graph([[0, 0], [1, 2]], edge_mask=np.array([0.0, 1.0]))
    np.testing.assert_array_equal(nn.propagate(graph, [np.nan, 1, 1]), [0, 0, np.nan])


def test_diffpool_refuses_too_many_assignments_before_any_work():
    with pytest.raises(ValueError, match="228,000 nodes and 512 clusters"):
        models.DiffPool(1, 8, 2, 512)(np.ones((228_000, 1)), tg.Graph([], 228_000))
