"""The arguments that `train`, `predict` and `explain` share."""

import argparse
from typing import Any

from tinygnn import datasets, experiment, io


def add_data_arguments(parser: argparse.ArgumentParser) -> argparse.Action:
    names = ", ".join(datasets.LOADERS)
    add = parser.add_argument
    data = add(
        "data", metavar="DATA", help=f"a graph file, a folder of them, a TU set, or: {names}"
    )
    add("--task", choices=experiment.TASKS, help="default: the labels that there are, or link")
    add = add_file_arguments(parser).add_argument
    add("--label", metavar="COLUMN", help="what to predict: a name, or a number from 1")
    add("--label-type", choices=io.LABEL_TYPES, help="default: judged from the column")
    add("--weight", metavar="COLUMN", help="the edges' weights")
    add("--ignore", metavar="COLUMNS", default="", help="columns that are no features, as a,b")
    add("--use", metavar="COLUMNS", default="", help="beside SMILES, columns that are features")
    add("--directed", action="store_true", help="an edge list's rows run one way")
    return data


def load_problem(args: argparse.Namespace) -> experiment.Problem:
    return experiment.load(
        args.data,
        args.task,
        model=args.model,
        label=args.label,
        label_type=args.label_type,
        weight=args.weight,
        ignore=[name.strip() for name in args.ignore.split(",") if name],
        use=[name.strip() for name in args.use.split(",") if name],
        directed=args.directed,
        **file_options(args),
    )


def add_file_arguments(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("your own files")
    group.add_argument("--nodes", metavar="FILE", help="a table with a row for each node")
    group.add_argument("--graphs", metavar="FILE", help="a table with a row for each graph")
    group.add_argument("--source", metavar="COLUMN", help="where each edge starts")
    group.add_argument("--target", metavar="COLUMN", help="where each edge ends")
    group.add_argument("--relation", metavar="COLUMN", help="each edge's type")
    group.add_argument("--smiles", metavar="COLUMN", help="the molecules, in a table of them")
    group.add_argument("--id", metavar="COLUMN", help="the ids in --nodes or --graphs")
    group.add_argument(
        "--bipartite",
        action=argparse.BooleanOptionalAction,
        help="whether the two ends are different kinds of node, such as users and items",
    )
    group.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether tables start with column names (default: judged from each)",
    )
    return group


def file_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("nodes", "graphs", *vars(io.Roles()))}
