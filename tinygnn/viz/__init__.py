"""Figures. Each `draw_` function draws on `ax=` (a new one by default) and returns it."""

from tinygnn.viz.augment import draw_edit_curves, draw_edits
from tinygnn.viz.embedding import draw_attention, draw_edit_path, draw_graph_map
from tinygnn.viz.explanation import draw_explanation
from tinygnn.viz.graphs import draw_graph
from tinygnn.viz.molecules import draw_molecule
from tinygnn.viz.page import Page
from tinygnn.viz.positions import layout
from tinygnn.viz.results import draw_confusion, draw_embeddings, draw_learning_curves, draw_roc
from tinygnn.viz.tape import draw_tape
from tinygnn.viz.theory import (
    draw_comparison,
    draw_counterexample,
    draw_energy,
    draw_influence,
    draw_rounds,
    draw_trees,
)

__all__ = [
    "Page",
    "draw_attention",
    "draw_comparison",
    "draw_confusion",
    "draw_counterexample",
    "draw_edit_curves",
    "draw_edit_path",
    "draw_edits",
    "draw_embeddings",
    "draw_energy",
    "draw_explanation",
    "draw_graph",
    "draw_graph_map",
    "draw_influence",
    "draw_learning_curves",
    "draw_molecule",
    "draw_roc",
    "draw_rounds",
    "draw_tape",
    "draw_trees",
    "layout",
]
