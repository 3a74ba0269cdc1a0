"""tinygnn explain DATA --model M --node V --out FILE.html"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from tinygnn import experiment, wl
from tinygnn.autograd import Tensor
from tinygnn.cli.arguments import add_data_arguments, load_problem
from tinygnn.experiment.preparation import node_names
from tinygnn.graph import Graph, unbatch
from tinygnn.io.writing import check_writable
from tinygnn.nn import functional as F
from tinygnn.trace import Trace
from tinygnn.viz.page import Page
from tinygnn.viz.page.model_view import MAX_NODES

MAX_DENSE = 2**24  # features up to which they get a gradient too, which needs them dense


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument_group("page").add_argument
    add("--node", help="the id of the node to start at (default: the first)")
    add("--graph", type=int, default=0, help="which graph of a set, counted from 0")
    add("--out", default="explain.html", metavar="FILE.html")
    add("--columns", type=int, default=4, help="numbers shown of each row")
    add("--show-head", type=int, default=0, metavar="HEAD", help="the attention head shown")

    add = parser.add_argument_group("model (default: the paper's)").add_argument
    add("--model", type=str.lower, choices=experiment.model_names(), default="gcn")
    add("--hidden", type=int, help="width of the hidden layers")
    add("--layers", type=int, help="rounds of message passing")
    add("--epochs", type=int, default=50, help="of training first (default: 50)")
    add("--seed", type=int, default=0)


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
    if args.node not in (None, *ids):
        raise ValueError(f"there is no node {args.node}: the ids begin {', '.join(ids[:5])}")
    node = 0 if args.node is None else ids.index(args.node)

    changes = {name: getattr(args, name) for name in ("model", "hidden", "layers", "epochs")}
    changes = {name: value for name, value in changes.items() if value is not None}
    best = experiment.run(problem, runs=1, seed=args.seed, **changes).best
    seen = best.predictor.preparation(graph)
    x = Tensor(seen.x, requires_grad=True) if np.prod(seen.x.shape) <= MAX_DENSE else seen.x
    first = int(problem.graph.ptr[args.graph])  # of this graph's nodes in the problem
    with Trace() as trace:
        if problem.task in ("node", "graph"):
            is_node = problem.task == "node"
            output = best.model.eval()(x, seen)[[node if is_node else 0]]
            item = first + node if is_node else args.graph
            subject = f"node {ids[node]}" if is_node else "this graph"
        else:
            pairs = graph.edge_index[:, graph.senders == node]
            output, item, subject = best.model.eval()(x, seen, pairs), None, f"{ids[node]}'s edges"
    score = f"Epoch {best.history.best_epoch}, validation {best.history.metric} {best.val:.2f}."
    story = _backward(problem, output, item, subject)

    look: dict[str, Any] = {}
    if problem.task == "node" and problem.kind == "class":
        assert problem.y is not None and problem.label is not None
        names = [f"{problem.label.name} {name}" for name in problem.label.classes]
        look = {"classes": problem.y[first : first + graph.num_nodes], "class_names": names}
    elif (kinds := wl.refine(graph, 0)[0]).max() < graph.num_nodes - 1:  # such as atoms
        look = {"classes": kinds, "class_names": [f"features {k}" for k in range(kinds.max() + 1)]}
    pair: tuple[Graph, Graph] = graph, graphs[(args.graph + 1) % count].replace(y=None)
    if count > 1 and all(0 < g.num_nodes <= MAX_NODES for g in pair):
        look["pair"] = pair
    Page(
        trace,
        node,
        title=f"{args.model.upper()} on {problem.name}" + f", graph {args.graph}" * (count > 1),
        about=f"{score} {story}",
        columns=args.columns,
        head=args.show_head,
        **look,
    ).save(args.out)
    print(f"wrote {args.out}: open it in a browser")


def _backward(problem: experiment.Problem, output: Tensor, item: int | None, subject: str) -> str:
    """Send a gradient back from one answer alone, so that its way can be followed. Says which."""
    if problem.kind != "class" or item is None or problem.y is None or problem.label is None:
        output.sum().backward()
        return f"Gradients are of the sum of the outputs for {subject}."
    best, true = int(output.argmax()), int(problem.y[item])
    F.cross_entropy(output, [best if true < 0 else true]).backward()
    names, chance = problem.label.classes, F.softmax(output).data.max()
    truth = "unlabelled" if true < 0 else f"truly {names[true]}"
    return (
        f"It puts {subject} ({truth}) in class {names[best]} at {chance:.0%}. "
        "Gradients are of that one loss."
    )
