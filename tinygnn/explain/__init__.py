"""Which edges did a prediction depend on? For any `model(x, graph)`, of nodes or of graphs.

Both methods put a gate between 0 and 1 on each edge, `graph.edge_mask`, and differentiate the
prediction by it. Read `explanation`, `gradients` and `gnn_explainer`. `viz.draw_explanation` draws.
"""

from tinygnn.explain.explanation import Explanation
from tinygnn.explain.gnn_explainer import PAPER, gnn_explainer
from tinygnn.explain.gradients import edge_gradients

__all__ = ["PAPER", "Explanation", "edge_gradients", "gnn_explainer"]
