"""Several models on the same splits, in one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from tinygnn.datasets import Dataset
from tinygnn.experiment.defaults import default_settings
from tinygnn.experiment.networks import check_model, model_spec
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.repeats import Report, run
from tinygnn.experiment.runs import Run
from tinygnn.experiment.tasks import TASKS

RUNS = 5  # a standard error needs several


@dataclass(frozen=True, repr=False)
class Comparison:
    """`reports` has a `Report` for each model. Run i of every model had the same split."""

    reports: list[Report]

    @property
    def best(self) -> Run:
        """The run with the best validation score, of any model."""
        return max((report.best for report in self.reports), key=lambda run: run.validation_key)

    def summary(self) -> dict[str, Any]:
        """Each model's summary, with its mean `difference` from the first model in test score.

        Taking the differences run by run cancels the luck of the split, which the models share.
        """
        rows = [report.summary() for report in self.reports]
        for row in rows[1:]:
            gaps = np.subtract(row["test_scores"], rows[0]["test_scores"])
            error = float(gaps.std(ddof=1) / np.sqrt(len(gaps))) if len(gaps) > 1 else None
            row |= {"difference": float(gaps.mean()), "standard_error": error}
        return {key: rows[0][key] for key in ("dataset", "task", "metric", "runs")} | {
            "models": rows
        }

    def __repr__(self) -> str:
        summary = self.summary()
        rows = summary["models"]
        table = [["model", "validation", "test +- sd", f"minus {rows[0]['model']} +- se"]]
        for row in rows:
            gap = f"{row['difference']:+.4f}" if "difference" in row else ""
            if row.get("standard_error") is not None:
                gap += f" +- {row['standard_error']:.4f}"
            test = "{test_mean:.4f} +- {test_std:.4f}".format(**row)
            table.append([row["model"], f"{row['val_mean']:.4f}", test, gap])
        table.append([TASKS[summary["task"]].baseline_name, "", f"{rows[0]['baseline']:.4f}", ""])
        if heuristic := rows[0].get("heuristic"):
            table.append([heuristic["name"], "", f"{heuristic['test_mean']:.4f}", ""])
        widths = [max(map(len, column)) for column in zip(*table)]
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
        notes = [f"{r.settings.model}: {note}" for r in self.reports for note in r.notes()]
        if self._has_one_test_set():
            notes.append("Every run has the same test set, so sd and se show only the seeds' luck.")
        return "\n".join(["{metric} on {dataset}, runs: {runs}".format(**summary), *lines, *notes])

    def _has_one_test_set(self) -> bool:
        first, *others = (run.split for run in self.reports[0].runs)
        if first is None or not others:
            return False
        return all(split and np.array_equal(split.test, first.test) for split in others)


def compare(
    data: Dataset | Problem, models: Sequence[str], runs: int | None = None, **options: Any
) -> Comparison:
    """`run` for each of the `models`, with its own defaults and on the same splits.

    data     a data set or a problem
    models   their names. The first is the one that the others are compared with.
    runs     by default one for each fold or published split, or else 5
    options  as for `run`. One that only some of the models have, such as `p`, goes to those.

    >>> from tinygnn import datasets
    >>> table = compare(datasets.load("karate"), ["mlp", "label-propagation"], 2, epochs=5)
    >>> table.summary()["models"][1]["difference"] > 0.2  # its features are only ids
    True
    """
    if isinstance(models, str) or not models or len(set(models)) < len(models):
        raise ValueError(f"give a list of different models to compare, not {models!r}")
    problem = data if isinstance(data, Problem) else Problem.from_dataset(data, options.get("task"))
    task = TASKS[problem.task]
    how = {k: options.pop(k) for k in signature(run).parameters if k in options}
    changes = {model: _changes_for(model, models, options) for model in models}
    settings = [default_settings(problem, model, **changes[model]) for model in models]
    for s in settings:  # before any time is spent
        check_model(s, problem.task)
        task.check(problem, s)
    if len({s.metric for s in settings}) > 1:
        raise ValueError("these models are scored differently by default: choose one --metric")
    if runs is None:
        runs = task.num_folds(problem, settings[0]) or len(problem.splits) or RUNS
    return Comparison([run(problem, model, runs, **how, **changes[model]) for model in models])


def _changes_for(model: str, models: Sequence[str], changes: dict[str, Any]) -> dict[str, Any]:
    """Without those that it lacks and another has. One that all lack stays, to be refused."""
    lacks = set(model_spec(model).lacks)
    for_others = lacks - lacks.intersection(*(model_spec(other).lacks for other in models))
    return {name: value for name, value in changes.items() if name not in for_others}
