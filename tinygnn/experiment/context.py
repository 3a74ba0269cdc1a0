"""What to read a score against: how alike neighbours are, and what counting alone achieves."""

import numpy as np

from tinygnn import experiment, features, train
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.tasks.nodes import NodeLabels
from tinygnn.graph import Graph
from tinygnn.splits import LinkStage, Stages

MAX_WALKS = 10**7  # Katz's score is left out where it would follow more


def homophily_line(problem: Problem) -> str:
    """For classes of nodes; otherwise, or if no edge joins two labelled nodes, it is empty."""
    graph, y = problem.graph, problem.y
    is_for_nodes = isinstance(experiment.TASKS[problem.task], NodeLabels)
    if problem.kind != "class" or y is None or not is_for_nodes or not isinstance(graph, Graph):
        return ""
    edge, adjusted = features.edge_homophily(graph, y), features.adjusted_homophily(graph, y)
    if np.isnan(adjusted):
        return ""
    return (
        f"homophily: {edge:.0%} of edges stay within a class; adjusted for chance, {adjusted:.2f}"
    )


def best_heuristic(stages: Stages, objective: train.Objective) -> tuple[str, float]:
    """The link heuristic with the best validation score, and its test score.

    Each sees the edges that the model sees at that stage.
    """
    from tinygnn.shallow.heuristics import HEURISTICS, katz, katz_work

    def score(name: str, stage: LinkStage) -> float:
        return objective.score(stage.labels, HEURISTICS[name](stage.graph, stage.pairs))

    is_cheap = katz_work(stages.test.graph, stages.test.pairs).sum() <= MAX_WALKS
    names = [name for name, rule in HEURISTICS.items() if is_cheap or rule != katz]
    best = max(names, key=lambda name: score(name, stages.val))
    return best, score(best, stages.test)
