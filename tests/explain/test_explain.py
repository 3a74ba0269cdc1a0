"""Explanations, against finite differences and planted causes."""

import numpy as np
import pytest

from tinygnn import Graph, datasets, explain, metrics, models, nn, splits, train, viz

CLUB = datasets.karate().graph


@pytest.mark.parametrize("layer", ["gcn", "sage", "gat", "gin"])
@pytest.mark.parametrize("node", [3, None])
def test_gradients_match_finite_differences(layer, node):
    x = np.random.default_rng(0).standard_normal((5, 3))
    graph = Graph([[0, 1, 2, 4, 2], [1, 3, 3, 2, 0]], x=x)
    network = models.GraphClassifier if node is None else models.GNN
    model = network(layer, 3, 8, 2, rng=0).eval()
    found = explain.edge_gradients(model, graph, node, target=1).importance

    def output(mask):
        return model(x, graph.replace(edge_mask=mask)).data[node or 0, 1]

    slopes = [(output(1 + step) - output(1 - step)) / 2e-4 for step in 1e-4 * np.eye(5)]
    assert found.any()
    np.testing.assert_allclose(found, np.abs(slopes), rtol=1e-2, atol=1e-3)


def test_the_model_is_left_as_it_was():
    model = models.GNN("gcn", 34, 4, 2, dropout=0.5, norm="batch_norm", rng=0)
    before = model.state_dict()
    found = explain.gnn_explainer(model, CLUB, 16, epochs=3)
    assert model.training and all(p.requires_grad and p.grad is None for p in model.parameters())
    assert all((before[name] == array).all() for name, array in model.state_dict().items())
    far = (CLUB.edge_index > 22).all(axis=0) & (CLUB.edge_index != 31).all(axis=0)
    assert not found.importance[far].any()
    assert Graph(CLUB.edge_index, edge_weight=found.importance).is_undirected()


def test_houses_are_found_and_drawn():
    graph = datasets.ba_shapes(40, 12, rng=0).graph
    model = models.GNN("gin", 1, 16, 4, num_layers=3, head_layers=1, rng=0)
    train.fit(model, train.NodeTask(graph, splits.random_split(100, rng=0)), epochs=120)
    areas = []
    for first in 40, 45, 50:
        found = explain.gnn_explainer(model, graph, first + 4, epochs=30)
        is_wall = ((graph.edge_index >= first) & (graph.edge_index < first + 5)).all(axis=0)
        areas.append(metrics.roc_auc(is_wall, found.importance))
    assert np.mean(areas) > 0.8
    ax = viz.draw_explanation(found, 3, graph.y)
    assert len(ax.collections[-1].get_segments()) == 3


def test_values_and_graphs_without_edges():
    star, total = Graph([[1, 2], [0, 0]], x=[[0.0], [3], [0.001]]), nn.GINConv(nn.Identity())
    for objective in None, train.REGRESSION:
        found = explain.gnn_explainer(total, star, 0, objective=objective)
        assert found.importance.round().tolist() == [1, 0]
    with pytest.raises(ValueError, match="no classes"):
        explain.gnn_explainer(total, star, 0, **explain.PAPER)
    assert not len(explain.edge_gradients(total, Graph([], x=star.x), 0).top())


def test_mistakes_are_named():
    model = models.GNN("gcn", 34, 4, 2, rng=0)
    for options, words in ({}, "give `node`"), ({"node": 34}, "no node 34"):
        with pytest.raises(ValueError, match=words):
            explain.edge_gradients(model, CLUB, **options)

    class Blind(nn.Linear):
        def forward(self, x, graph):
            return super().forward(x)

    with pytest.raises(ValueError, match="ignores the edges"):
        explain.edge_gradients(Blind(34, 2), CLUB, 0)
