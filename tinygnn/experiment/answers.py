"""A predictor's answers for a file or a data set, as a table under the user's own ids."""

from os.path import exists, expanduser
from typing import Any

import numpy as np

from tinygnn import io
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import node_names
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.request import Request
from tinygnn.experiment.tasks import TASKS
from tinygnn.experiment.tasks.pairs import id_prefixes
from tinygnn.graph import Graph
from tinygnn.io.writing import FilePath


def load_for(predictor: Predictor, data: Any, **options: Any) -> Problem:
    """New data, read as the training data was. It needs no labels.

    `predictor` is the trained model, and `options` are those of `Request.of`, such as `nodes`.
    """
    is_file = hasattr(data, "iloc") or exists(expanduser(data))
    request = Request.of(data, directed=predictor.directed and is_file, **options)
    return TASKS[predictor.task].load_for(predictor, request)


def answers(
    predictor: Predictor, problem: Problem, pairs: FilePath | None = None, top: int = 5
) -> dict[str, np.ndarray]:
    """A row for each node, graph or listed edge; for links, each node's `top` likeliest new ones.

    `pairs` is an edge list of the pairs to ask about instead. `predictor` answers for the data in
    `problem`. The result is columns for `io.write_table`.
    """
    if TASKS[predictor.task].reads_pairs:
        return TASKS[predictor.task].answers(predictor, problem, pairs, top)
    asked = None if pairs is None else _read_pairs(pairs, problem.graph, id_prefixes(predictor))
    return TASKS[predictor.task].answers(predictor, problem, asked, top)


def _read_pairs(path: FilePath, graph: Graph, prefixes: list[str]) -> np.ndarray:
    if graph.num_graphs != 1:
        raise ValueError("--pairs goes with one graph")
    table, place = io.read_table(path), {name: i for i, name in enumerate(node_names(graph))}
    try:
        columns = io.Roles().ends(table)
    except io.Question:  # the flags that would answer it are for the graph's file
        raise ValueError(f"head the two columns of ids in {path} source and target") from None
    ends = [[f"{p}{key}" for key in table.keys(c).tolist()] for p, c in zip(prefixes, columns)]
    pairs = np.array([[place.get(key, -1) for key in end] for end in ends], np.int64)
    for row, end in np.argwhere(pairs.T < 0)[:1].tolist():
        raise ValueError(f"{table.where(row)}: the graph has no node {ends[end][row]}")
    return pairs
