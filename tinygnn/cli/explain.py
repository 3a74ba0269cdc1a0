"""tinygnn explain DATA --model M --node V --out FILE.html"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from tinygnn import experiment
from tinygnn.autograd import Tensor
from tinygnn.cli import _features
from tinygnn.cli.arguments import add_data_arguments, load_problem
from tinygnn.experiment import Predictor, Problem
from tinygnn.experiment.networks import model_spec
from tinygnn.experiment.preparation import node_names
from tinygnn.graph import Graph, unbatch
from tinygnn.io.writing import check_writable
from tinygnn.trace import Answer, Trace
from tinygnn.viz.page import Page
from tinygnn.viz.page.nodes import MAX_NODES

MAX_DENSE = 2**24  # features up to which they get a gradient too, which needs them dense


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument_group("page").add_argument
    add("--node", help="the id of the node to start at (default: the first)")
    add("--to", metavar="NODE", help="the other end of a link or edge (default: a neighbour)")
    add("--graph", type=int, default=0, help="which graph of a set, counted from 0")
    add("--out", default="explain.html", metavar="FILE.html")
    add("--columns", type=int, default=4, help="numbers shown of each row")
    add("--show-head", type=int, default=0, metavar="HEAD", help="the attention head shown first")

    add = parser.add_argument_group("model (default: the paper's)").add_argument
    add("--model", type=str.lower, choices=_models_with_layers(), default="gcn")
    add("--hidden", type=int, help="width of the hidden layers")
    add("--layers", type=int, help="rounds of message passing")
    add("--epochs", type=int, default=50, help="of training first (default: 50)")
    add("--seed", type=int, default=0)


def _models_with_layers() -> list[str]:
    specs = {name: model_spec(name) for name in experiment.model_names()}
    return [name for name, spec in specs.items() if spec.edges and spec.fit is None]


def run(args: argparse.Namespace) -> None:
    if Path(args.out).suffix.lower() not in (".html", ".htm"):  # nor is it the data, then
        raise ValueError(f"--out takes a file name that ends in .html, not {args.out}")
    check_writable(args.out)
    problem = load_problem(args)
    count = problem.graph.num_graphs
    if not 0 <= args.graph < count:
        raise ValueError(f"there is no graph {args.graph}: the {count} are numbered from 0")
    graphs = unbatch(problem.graph.replace(y=None)) if count > 1 else [problem.graph]
    graph = graphs[args.graph].replace(y=None)
    if not (ids := node_names(graph)):
        raise ValueError(f"graph {args.graph} of {problem.name} has no nodes")
    for name in args.node, args.to:
        if name not in (None, *ids):
            raise ValueError(f"there is no node {name}: the ids begin {', '.join(ids[:5])}")
    node, first = ids.index(args.node or ids[0]), int(problem.graph.ptr[args.graph])
    nodes = slice(first, first + graph.num_nodes)  # this graph's, in the problem
    pairs, row, classes = None, 0, None
    if experiment.TASKS[problem.task].takes_pairs:
        other = None if args.to is None else first + ids.index(args.to)
        pairs, y = _pair(problem, first + node, other)
        pairs = pairs - first
        graph = graph if problem.y is not None else _without(graph, pairs)
        subject = f"{ids[pairs[0, 0]]} and {ids[pairs[1, 0]]}"
        subject += ", with any edge between them hidden," * (problem.y is None)
    elif args.to is not None:
        raise ValueError(f"--to is for links and edges, but this is a {problem.task} task")
    elif len(y := np.asarray(problem.y)) == problem.graph.num_nodes:
        y, row, subject = y[nodes], node, f"node {ids[node]}"
        classes = y if problem.kind == "class" else None
    else:
        y, subject = y[[args.graph]], "this graph"

    changes = {name: getattr(args, name) for name in ("model", "hidden", "layers", "epochs")}
    changes = {name: value for name, value in changes.items() if value is not None}
    best = experiment.run(problem, runs=1, seed=args.seed, **changes).best
    types = _features.node_types(problem)
    if types is not None and graph.node_ids is None and problem.name in _features.ATOMS:
        graph = graph.replace(node_ids=[f"{types[1][k]}{v}" for v, k in enumerate(types[0][nodes])])
    seen = best.predictor.preparation(graph)
    x = Tensor(seen.x, requires_grad=True) if np.prod(seen.x.shape) <= MAX_DENSE else seen.x
    with Trace() as trace:
        output = best.model.eval()(x, seen, *([] if pairs is None else [pairs]))
    if not len(trace):
        raise ValueError(f"{args.model} passes no messages, so it has no steps to show")
    answer = _answer(best.predictor, output, y, row, pairs)
    answer.loss.backward()

    look: dict[str, Any] = {}
    if classes is not None and problem.label is not None:
        names = [f"{problem.label.name} {name}" for name in problem.label.classes]
        look = {"classes": classes, "class_names": names}
    elif types is not None:
        look = {"classes": types[0][nodes], "class_names": types[1]}
    if trace[0].input.shape == seen.x.shape:
        look["features"], look["feature_note"] = _features.describe(
            problem, best.predictor.preparation, seen.num_features
        )
    following = (args.graph + 1) % count
    pair: tuple[Graph, Graph] = graph, graphs[following].replace(y=None)
    if count > 1 and all(0 < g.num_nodes <= MAX_NODES for g in pair):
        look |= {"pair": pair, "pair_names": (f"graph {args.graph}", f"graph {following}")}
    score = f"Epoch {best.history.best_epoch}, validation {best.history.metric} {best.val:.2f}."
    Page(
        trace,
        node,
        answer=answer,
        title=f"{args.model.upper()} on {problem.name}" + f", graph {args.graph}" * (count > 1),
        about=f"{score} For {subject} it predicts {answer}. Gradients are of that one loss.",
        columns=args.columns,
        head=args.show_head,
        **look,
    ).save(args.out)
    print(f"wrote {args.out}: open it in a browser")


def _pair(problem: Problem, node: int, other: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The pair to ask about, (2, 1), and its label: for links, whether it is joined."""
    edges = problem.graph.edge_index[:, : None if problem.y is None else len(problem.y)]
    ends = [edges] if problem.directed and other is not None else [edges, edges[::-1]]
    fits = np.any([(u == node) & (u != v if other is None else v == other) for u, v in ends], 0)
    if not fits.any() and other is None:
        raise ValueError("this node has no edge to explain: choose another, or name one with --to")
    edge = int(fits.argmax())
    pair = edges[:, [edge]] if fits.any() else np.array([[node], [other]])
    if problem.y is None:
        return pair, np.array([float(fits.any())])
    unknown = -1 if problem.kind == "class" else np.nan
    return pair, problem.y[[edge]] if fits.any() else np.full(problem.y[:1].shape, unknown)


def _without(graph: Graph, pair: np.ndarray) -> Graph:
    """A model that is asked whether a link exists must not pass messages along it."""
    return graph.select_edges((np.sort(graph.edge_index, axis=0) != np.sort(pair, axis=0)).any(0))


def _answer(predictor: Predictor, output: Tensor, y: np.ndarray, row: int, pairs: Any) -> Answer:
    label, kind = predictor.label, predictor.kind
    names = ["link"] if label is None else label.classes or [label.name]
    if label is not None and label.kind == "log":
        names = [f"ln(1 + {name})" for name in names]
    scale = predictor.scale if kind == "value" else None
    return Answer(output, y, row, kind=kind, names=names, pairs=pairs, scale=scale)
