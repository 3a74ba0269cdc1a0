"""A level that was stated is not guessed anew."""

import tinygnn as tg


def test_new_targets_of_the_same_shape_keep_their_level():
    graph = tg.Graph([[0], [1]], 3, y=[1.0, 0.0, 1.0], y_level="graph")
    assert graph.replace(y=2 * graph.y).y_level == "graph"
    assert graph.replace(y=2 * graph.y, edge_weight=[2]).y_level == "graph"
    assert graph.replace(y=graph.y, y_level="node").y_level == "node"
    assert graph.replace(y=7).replace(y=[0, 1, 2]).y_level == "node"
