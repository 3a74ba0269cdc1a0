"""Functions from a graph to a changed graph."""

from tinygnn.transforms.complete import complete_graph, pair_distances
from tinygnn.transforms.loops import add_self_loops
from tinygnn.transforms.noise import add_random_edges, drop_edges
from tinygnn.transforms.scaling import normalize_features
from tinygnn.transforms.signs import flip_signs
from tinygnn.transforms.spatial import knn_graph, radius_graph
from tinygnn.transforms.subgraphs import k_hop, subgraph
from tinygnn.transforms.virtual import add_virtual_edges, add_virtual_node

__all__ = [
    "add_random_edges",
    "add_self_loops",
    "add_virtual_edges",
    "add_virtual_node",
    "complete_graph",
    "drop_edges",
    "flip_signs",
    "k_hop",
    "knn_graph",
    "normalize_features",
    "pair_distances",
    "radius_graph",
    "subgraph",
]
