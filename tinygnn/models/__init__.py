"""Whole networks. Each is called as `model(x, graph)`, or for edges `model(x, graph, pairs)`.

Read `gnn`, which stacks the `layers`. The others build on it: `graphs` and `diffpool` for whole
graphs, and `links` for pairs of nodes.
"""

from tinygnn.models.diffpool import DiffPool
from tinygnn.models.gnn import GNN
from tinygnn.models.gps import GPS
from tinygnn.models.graphs import GraphClassifier, Siamese
from tinygnn.models.higher_order import PPGN, SubgraphGNN
from tinygnn.models.layers import LAYERS, LayerOptions, LayerSpec, layer_names, layer_spec
from tinygnn.models.links import GAE, VGAE, EdgePredictor
from tinygnn.models.molecules import MoleculeGNN
from tinygnn.models.typed import HAN, RGCN, HeteroGNN, TypedInput

__all__ = [
    "GAE",
    "GNN",
    "GPS",
    "HAN",
    "LAYERS",
    "RGCN",
    "PPGN",
    "VGAE",
    "DiffPool",
    "EdgePredictor",
    "GraphClassifier",
    "HeteroGNN",
    "LayerOptions",
    "LayerSpec",
    "MoleculeGNN",
    "Siamese",
    "TypedInput",
    "SubgraphGNN",
    "layer_names",
    "layer_spec",
]
