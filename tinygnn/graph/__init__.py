"""Graphs, batches of graphs, and conversion to and from NetworkX and SciPy."""

from tinygnn.graph._checks import MAX_NODES, frozen
from tinygnn.graph.batching import DataLoader, batch, unbatch
from tinygnn.graph.core import Graph
from tinygnn.graph.hetero import EdgeType, HeteroGraph

__all__ = [
    "MAX_NODES",
    "DataLoader",
    "EdgeType",
    "Graph",
    "HeteroGraph",
    "batch",
    "frozen",
    "unbatch",
]
