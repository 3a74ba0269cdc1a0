"""The figures of `tinygnn train --figures`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tinygnn.autograd import Tensor
from tinygnn.experiment import TASKS, Problem, Run
from tinygnn.experiment.tasks.molecules import MoleculeProblem
from tinygnn.nn import functional as F
from tinygnn.viz import results, style
from tinygnn.viz.molecules import draw_answers


def save_figures(run: Run, problem: Problem, folder: Path | str) -> list[Path]:
    """One PNG for each figure that fits the task. Scores and mistakes are the test set's."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for name, draw in _figures(run, problem).items():
        figure = Figure((6, 4.5), layout="constrained")
        draw(ax=figure.add_subplot())
        paths.append(Path(folder, f"{name}.png"))
        figure.savefig(paths[-1], dpi=150)
    return paths


def _figures(run: Run, problem: Problem) -> dict[str, Callable[..., Any]]:
    figures: dict[str, Callable[..., Any]] = {
        show: partial(results.draw_learning_curves, run.history, show) for show in ("loss", "score")
    }
    if run.evaluation is None:
        return figures
    output, target, kind = run.evaluation.output, run.evaluation.target, problem.kind
    names = problem.label.classes if problem.label and kind == "class" else None
    if names and len(names) <= results.MAX_CONFUSED:
        figures["confusion"] = partial(results.draw_confusion, target, output.argmax(axis=1), names)
    if kind == "value":
        mean, std = run.predictor.scale
        figures["fit"] = partial(_fit, target, output * np.array(std) + mean)
    elif kind == "class" and output.shape[1] > 2:  # every (item, class) is one yes or no
        is_own = target[:, None] == np.arange(output.shape[1])
        chances = F.softmax(Tensor(output), dim=1).data
        figures["roc"] = partial(results.draw_roc, is_own.ravel(), chances.ravel(), "all classes")
    elif len(np.unique(target[known := ~np.isnan(target)])) == 2:
        score = output[:, 1] - output[:, 0] if kind == "class" else output.reshape(target.shape)
        pooled = "all labels pooled" if kind == "multi-label" else ""
        figures["roc"] = partial(results.draw_roc, target[known], score[known], pooled)
    if isinstance(problem, MoleculeProblem):
        figures["molecules"] = partial(draw_answers, run, problem)

    y = problem.y if problem.y is not None and problem.y.ndim == 1 else None
    task = TASKS[problem.task]
    colours, z = None if task.takes_pairs else y, task.embeddings(run.predictor, problem.graph)
    names = None if colours is None else names
    figures["embeddings"] = partial(results.draw_embeddings, z, colours, names)
    return figures


def _fit(target: np.ndarray, predicted: np.ndarray, ax: Any) -> None:
    style.axes(ax).scatter(target.ravel(), predicted.ravel(), 10, style.colour(0), alpha=0.5, lw=0)
    ax.axline((np.nanmean(target),) * 2, slope=1, color=style.FAINT, linestyle="--")
    ax.set(xlabel="true", ylabel="predicted")
