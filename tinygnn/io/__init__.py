"""Users' files: graphs and tables in, predictions and saved models out.

From a file to a Graph:

    formats    picks the reader: `edge_lists`, `markup` (GraphML, GEXF, GML, ...) or `graph6`
    text       reads one of `tables`, after `layout` has judged its first rows
    roles      says which columns are the ends and the ids, or asks; `kinds`, what they name
    joins      adds a table of nodes or of graphs by id, to give a `source`
    schema     says which column is the label, which the weight and which a feature
    columns    turns each into classes, or through `numerals` into numbers
"""

from tinygnn.io.arrays import FORMAT_VERSION, load_arrays, save_arrays
from tinygnn.io.columns import LABEL_TYPES, Column
from tinygnn.io.formats import read, read_graph, read_graphs, read_table
from tinygnn.io.roles import Question, Roles
from tinygnn.io.schema import Schema
from tinygnn.io.smiles import from_smiles
from tinygnn.io.source import Source
from tinygnn.io.tables import Table
from tinygnn.io.writing import write_table

__all__ = [
    "FORMAT_VERSION",
    "LABEL_TYPES",
    "Column",
    "Question",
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
