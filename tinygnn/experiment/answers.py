"""A predictor's answers for a file or a data set, as a table under the user's own ids."""

from dataclasses import replace
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

import numpy as np

from tinygnn import io, nn
from tinygnn.autograd import no_grad
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import node_names
from tinygnn.experiment.problem import Problem, open_data
from tinygnn.graph import Graph
from tinygnn.io.edge_lists import edge_ends
from tinygnn.io.writing import FilePath

MAX_RANKED = 50_000  # nodes up to which every pair is scored


def load_for(predictor: Predictor, data: FilePath, **options: Any) -> Problem:
    """New data, read as the training data was. It needs no labels."""
    directed = predictor.directed and exists(expanduser(data))
    found = open_data(data, directed=directed, **options)
    if not isinstance(found, io.Source):
        return Problem.from_dataset(found)
    schema = replace(predictor.schema or found.schema(level="node"), label=None)
    if predictor.preparation.edge_scaling is None:  # the model reads none, so the file needs none
        schema = replace(schema, edge_features=[])
    if schema.features and not found.attributes["node"].names:
        wanted = ", ".join(column.name for column in schema.features[:12])
        raise ValueError(f"the model reads the node columns {wanted}: give them with --nodes FILE")
    graph, listed = found.graph(schema), np.full(found.pairs.shape[1], np.nan)
    y = listed if predictor.task == "edge" else None
    return Problem(Path(data).name, predictor.task, graph, y, names=found.names)


def answers(
    predictor: Predictor, problem: Problem, pairs: FilePath | None = None, top: int = 5
) -> dict[str, np.ndarray]:
    """A row for each node, graph or listed edge; for links, each node's `top` likeliest new ones.

    `pairs` is an edge list of the pairs to ask about instead.
    """
    graph = problem.graph
    ids = np.arange(graph.num_nodes) if graph.node_ids is None else graph.node_ids
    names = np.array(problem.names or range(graph.num_graphs))
    if pairs is not None:
        asked = _read_pairs(pairs, graph)
    elif predictor.task == "graph":
        return {"graph": names} | predictor.predict(graph)
    elif predictor.task == "node":
        owner = {"graph": names[graph.batch]} if len(names) > 1 else {}
        return owner | {"id": ids} | predictor.predict(graph)
    elif predictor.task == "edge":
        asked = graph.edge_index[:, : None if problem.y is None else len(problem.y)]
    else:
        asked = _likeliest_links(predictor, graph, top)
    owner = {"graph": names[graph.batch[asked[0]]]} if len(names) > 1 else {}
    ends = {"source": ids[asked[0]], "target": ids[asked[1]]}
    return owner | ends | predictor.predict(graph, asked)


def _read_pairs(path: FilePath, graph: Graph) -> np.ndarray:
    if graph.num_graphs != 1:
        raise ValueError("--pairs goes with one graph")
    table, place = io.read_table(path), {name: i for i, name in enumerate(node_names(graph))}
    ends = [table.keys(column).tolist() for column in edge_ends(table)]
    pairs = np.array([[place.get(str(key), -1) for key in end] for end in ends], np.int64)
    for row, end in np.argwhere(pairs.T < 0)[:1].tolist():
        raise ValueError(f"{table.where(row)}: the graph has no node {ends[end][row]}")
    return pairs


def check_rankable(graph: Graph, head: str | None) -> None:
    """To suggest links, every pair is scored, by one matrix product."""
    if graph.num_nodes > MAX_RANKED or head == "concat":
        raise ValueError(
            f"above {MAX_RANKED:,} nodes, or with --head concat, there are too many pairs to score "
            "them all: list some for tinygnn predict --pairs FILE"
        )


@no_grad()
def _likeliest_links(predictor: Predictor, graph: Graph, top: int) -> np.ndarray:
    """(2, k): for each node, the best-scored nodes of its graph that it is not yet joined to."""
    check_rankable(graph, predictor.settings.head)
    if top < 1:
        raise ValueError(f"top must be at least 1, not {top}")
    model: Any = predictor.model.eval()
    n, seen = graph.num_nodes, predictor.preparation(graph.replace(y=None))
    z = model.encode(seen.x, seen).data[:n]  # without a virtual node
    left = z @ model.head.weights[0].data if isinstance(model.head, nn.BilinearHead) else z
    joined, k = Graph(graph.edge_index, n).to_scipy(), min(top, n)
    found = [np.empty((2, 0), np.int64)]
    for start in range(0, n, 256):  # a block of rows at a time, so that no n x n array is needed
        rows = np.arange(start, min(start + 256, n))
        scores = left[rows] @ z.T
        scores[joined[rows].nonzero()] = -np.inf
        scores[rows - start, rows] = -np.inf
        if graph.num_graphs > 1:
            scores[graph.batch[rows, None] != graph.batch] = -np.inf
        u, v = (rows - start).repeat(k), np.argpartition(scores, -k, axis=1)[:, -k:].ravel()
        order = np.lexsort((-scores[u, v], u))  # by node, with its best first
        order = order[np.isfinite(scores[u, v][order])]
        found.append(np.stack([u + start, v])[:, order])
    return np.hstack(found)
