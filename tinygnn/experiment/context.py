"""What to read a score against: how alike neighbours are, and what counting alone achieves."""

import numpy as np

from tinygnn import features, shallow, train
from tinygnn.experiment.problem import Problem
from tinygnn.shallow.heuristics import katz_work
from tinygnn.splits import LinkStage, Stages

MAX_WALKS = 10**7  # Katz's score is left out where it would follow more


def homophily_line(problem: Problem) -> str:
    """For classes of nodes; otherwise, or if no edge joins two labelled nodes, it is empty."""
    graph, y = problem.graph, problem.y
    if problem.kind != "class" or y is None or getattr(graph, "y_level", None) != "node":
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

    def score(name: str, stage: LinkStage) -> float:
        return objective.score(stage.labels, shallow.HEURISTICS[name](stage.graph, stage.pairs))

    is_cheap = katz_work(stages.test.graph, stages.test.pairs).sum() <= MAX_WALKS
    names = [name for name, rule in shallow.HEURISTICS.items() if is_cheap or rule != shallow.katz]
    best = max(names, key=lambda name: score(name, stages.val))
    return best, score(best, stages.test)
