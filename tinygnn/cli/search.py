"""tinygnn search DATA QUERY --model FILE.model.npz"""

import argparse
from pathlib import Path

import numpy as np

from tinygnn import embedding, io
from tinygnn.cli.collection import Collection, add_data_arguments, chosen_labels, open_graphs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "query", metavar="QUERY", help="a file or folder of graphs, or a row or a name in DATA"
    )
    parser.add_argument(
        "--model",
        metavar="FILE",
        help="from `tinygnn embed`, to make the shortlist; without it every graph is measured",
    )
    parser.add_argument("-k", type=int, default=10, help="how many graphs to return (10)")
    parser.add_argument("--shortlist", type=int, default=100, help="how many to measure (100)")
    parser.add_argument("--normalize", action="store_true", help="order by nGED and not by GED")
    parser.add_argument("--out", metavar="FILE.csv", help="default: print the table")


def _own_graph(data: Collection, query: str) -> int | None:
    """The row of DATA that the query names, if it is not a path."""
    if Path(query).exists():
        return None
    if query in data.names:
        return data.names.index(query)
    if query.isdecimal() and int(query) < len(data.names):
        return int(query)
    raise FileNotFoundError(
        f"{query} is no file, and no name or row (0 to {len(data.names) - 1}) of the data"
    )


def run(args: argparse.Namespace) -> None:
    model = embedding.UGraphEmb.load(args.model) if args.model else None
    data = open_graphs(args.data, chosen_labels(args, model))
    library = data.measurable()
    row = _own_graph(data, args.query)
    if row is not None:
        queries, names = [library[row]], [data.names[row]]
    elif data.schema is None and library[0].num_features:
        raise ValueError(
            f"the node labels of {args.data} have no names to match a file's attributes with: "
            "give a row of it as the query"
        )
    else:
        asked = open_graphs(args.query, schema=data.schema or io.Schema())
        queries, names = asked.measurable(), asked.names

    rows = [i for i in range(len(library)) if i != row]  # a graph does not find itself
    guesses = None
    if model is not None:
        graphs = data.read_by(model)
        probes = asked.read_by(model) if row is None else [graphs[row]]
        guesses = model.distances(probes, graphs)[:, rows]
    options = {"shortlist": args.shortlist, "normalize": args.normalize}
    found = embedding.nearest(queries, [library[i] for i in rows], guesses, args.k, **options)

    matched = np.take(rows, found.index.ravel())
    table = {
        "query": np.repeat(names, found.index.shape[1]),
        "row": matched,
        "graph": np.take(data.names, matched),
        "ged": found.ged.ravel(),
        "nged": found.nged.ravel().round(4),
        "kind": np.where(found.exact.ravel(), "exact", "upper bound"),
    }
    io.write_table(args.out, table)
