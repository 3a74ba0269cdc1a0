"""What DATA means to `embed` and `search`: a set of graphs whose nodes have labels."""

import argparse
from dataclasses import dataclass

import numpy as np

from tinygnn import datasets, io
from tinygnn.distance.pairs import check_measurable
from tinygnn.embedding import UGraphEmb
from tinygnn.experiment import Request
from tinygnn.graph import Graph, unbatch
from tinygnn.io.columns import natural_order
from tinygnn.io.tables import whole

MAX_VALUES = 500  # of one attribute; with more, it is a name or a measurement


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a set of graphs by name, such as aids700 or nci1, or a folder or file of graphs",
    )
    parser.add_argument(
        "--labels",
        nargs="*",
        metavar="NAME",
        help="the attributes that make a node's label, if any; default: the model's, or else all",
    )


@dataclass(frozen=True)
class Collection:
    """The graphs at `path`. `schema` says how their files' attributes became x."""

    path: str
    graphs: list[Graph]
    names: list[str]
    is_test: np.ndarray
    schema: io.Schema | None

    def measurable(self) -> list[Graph]:
        """The graphs, or an error that names one whose edit distances are not defined."""
        for name, graph in zip(self.names, self.graphs):
            try:
                check_measurable(graph)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        return self.graphs

    def read_by(self, model: UGraphEmb) -> list[Graph]:
        """The graphs, with their labels in the columns that the model was trained on."""
        saved = model.about.get("schema")
        if saved is None or self.schema is None or io.Schema.from_dict(saved) == self.schema:
            return self.graphs
        again = open_graphs(self.path, schema=io.Schema.from_dict(saved))
        if again.schema == self.schema:
            raise ValueError(f"the model was trained on other node labels than {self.path} has")
        return again.graphs


def chosen_labels(args: argparse.Namespace, model: UGraphEmb | None) -> list[str] | None:
    """The attributes that --labels names, or else those that the model read. None means all."""
    if args.labels is None and model is not None and (saved := model.about.get("schema")):
        return [column["name"] for column in saved["features"]]
    return args.labels


def open_graphs(
    path: str, labels: list[str] | None = None, schema: io.Schema | None = None
) -> Collection:
    """Files are read by `schema`, or else by their `labels`. Those in a folder "test" come last."""
    # A TU set's real-valued attributes are left out: as labels, no two would ever be equal.
    request = Request(path, node_attributes=False)
    found = request.source if request.dataset is None else request.dataset
    if not isinstance(found, datasets.GraphDataset | io.Source):
        raise ValueError(f"{path} is one graph, not a set of graphs")
    if isinstance(found, datasets.GraphDataset):
        own = [column.name for column in found.schema.features] if found.schema else None
        if labels is not None and labels != (own if found.num_features else []):
            raise ValueError(f"{path} has its own node labels, not those of --labels or --model")
        rows = np.arange(len(found))
        is_test = np.isin(rows, found.split.test if found.split else [])
        names = found.names or list(map(str, rows))
        return Collection(path, found.graphs, names, is_test, found.schema)

    is_test = np.array([name.lower().startswith("test/") for name in found.names])
    is_test &= not is_test.all()
    schema = schema or _label_schema(found, labels, is_test)
    graphs, order = unbatch(found.graph(schema)), np.argsort(is_test, kind="stable").tolist()
    names = [found.names[i] for i in order]
    return Collection(path, [graphs[i] for i in order], names, is_test[order], schema)


def _label_schema(source: io.Source, labels: list[str] | None, is_test: np.ndarray) -> io.Schema:
    """One column of x for each value of each attribute, be it a word, a number or missing.

    So two nodes have equal rows exactly if they have equal labels, and a query's new value, which
    has no column, equals none of these.
    """
    nodes, columns = source.attributes["node"], []
    if labels is None:  # the test graphs have no say in what is read
        training = nodes.rows[~is_test.repeat(np.diff(source.ptr))]
        labels = [name for name in nodes.names if (nodes.table.text(name)[training] != "").any()]
    for name in map(nodes.table.column, labels):
        values = sorted(set(map(whole, nodes.table.distinct(name)[0])))
        if len(values) > MAX_VALUES:
            raise ValueError(
                f"the node attribute {name!r} has {len(values):,} values, and a label may have "
                f"{MAX_VALUES}: choose with --labels from {nodes.names}; --labels alone reads none"
            )
        columns.append(io.Column(name, "class", sorted(values, key=natural_order)))
    return io.Schema(columns)
