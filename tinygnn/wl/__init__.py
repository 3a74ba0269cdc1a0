"""The Weisfeiler-Leman test.

Read `refinement`, whose one step is in `palette`. Then `classes` compares whole graphs, `subtrees`
is the WL kernel, and `stronger` and `tuples` hold the tests beyond 1-WL. `inputs` and `stable` can
be left for last.
"""

from tinygnn.wl.classes import TESTS, distinguishes, graph_classes, histogram_classes, node_classes
from tinygnn.wl.inputs import row_colours, side_by_side
from tinygnn.wl.palette import number, recolour
from tinygnn.wl.refinement import refine
from tinygnn.wl.stable import stable_colours
from tinygnn.wl.subtrees import feature_map, kernel

__all__ = [
    "TESTS",
    "distinguishes",
    "feature_map",
    "graph_classes",
    "histogram_classes",
    "kernel",
    "node_classes",
    "number",
    "recolour",
    "refine",
    "row_colours",
    "side_by_side",
    "stable_colours",
]
