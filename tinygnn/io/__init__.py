"""Users' files: graphs and tables in, predictions and saved models out.

From a file to a Graph:

    formats    picks the reader: `edge_lists`, `markup` (GraphML, GEXF, GML) or `graph6`
    text       reads one of `tables`, after `layout` has judged its first rows
    joins      adds a table of nodes or of graphs by id, to give a `source`
    schema     says which column is the label, which the weight and which a feature
    columns    turns each into classes, or through `numerals` into numbers
    doubts     refuses what would be read, but probably not as it was meant
"""

from tinygnn.io.arrays import FORMAT_VERSION, load_arrays, save_arrays
from tinygnn.io.columns import LABEL_TYPES, Column
from tinygnn.io.formats import read, read_graph, read_graphs
from tinygnn.io.roles import Roles
from tinygnn.io.schema import Schema
from tinygnn.io.smiles import from_smiles
from tinygnn.io.source import Source
from tinygnn.io.tables import Table
from tinygnn.io.text import read_table
from tinygnn.io.writing import write_table

__all__ = [
    "FORMAT_VERSION",
    "LABEL_TYPES",
    "Column",
    "Roles",
    "Schema",
    "Source",
    "Table",
    "from_smiles",
    "load_arrays",
    "read",
    "read_graph",
    "read_graphs",
    "read_table",
    "save_arrays",
    "write_table",
]
