"""The settings that a model gets unless the user says otherwise: mostly its paper's."""

import math
from typing import Any

from scipy.sparse import issparse

from tinygnn.datasets import Dataset
from tinygnn.experiment.networks import model_spec
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.settings import Settings
from tinygnn.experiment.tasks import TASKS
from tinygnn.models import layer_names

# The backbone of the GAug paper. A narrower one, or one with dropout on x, gains little from edits.
_FOR_AUGMENTING = {"hidden": 128, "decay_first_layer_only": False}

# Labels that take several hops to work out, from a few exact columns. For minesweeper it is the
# kind of network that Platonov et al. trained, but narrower; for ba-shapes, GNNExplainer's.
_DEEP = {"input_dropout": 0.0, "weight_decay": 0.0, "head_layers": 1, "attention_dropout": 0.0}
_FOR_DATA: dict[str, dict[str, Any]] = {
    "minesweeper": _DEEP
    | {"layers": 5, "hidden": 32, "skip": "sum", "norm": "batch_norm", "dropout": 0.2},
    "ba-shapes": _DEEP | {"layers": 3, "hidden": 24, "dropout": 0.0, "epochs": 600},
}


def default_settings(data: Dataset | Problem, model: str | None = None, **changes: Any) -> Settings:
    """The paper's settings for this model and kind of data, with `changes` on top."""
    problem = data if isinstance(data, Problem) else Problem.from_dataset(data)
    model = model or TASKS[problem.task].default_model
    name = layer_names().get(model, model)
    chosen: dict[str, Any] = {"hidden": 64, "heads": 4 if name == "gat" else 1}
    chosen |= TASKS[problem.task].defaults(problem, name)
    if problem.schema is None and problem.y is not None:
        chosen |= _FOR_DATA.get(problem.name, {})
    chosen["metric"] = problem.metric or chosen.get("metric")
    # A sparse data set is a bag of words, which has no units to scale away.
    chosen["scale_features"] = problem.schema is not None or not issparse(problem.graph.x)
    if changes.get("augment"):
        chosen |= _FOR_AUGMENTING | ({} if name == "gat" else {"input_dropout": 0.0})
    if changes.get("sampler"):
        chosen |= _for_sampling(problem, changes.get("batch_size", 512))
    chosen |= model_spec(model).defaults
    for option in model_spec(model).lacks:
        usual = chosen.get(option, getattr(Settings, option))
        if changes.get(option, usual) != usual:
            raise ValueError(f"--{option.replace('_', '-')} does not apply to {model}")
    return Settings(model, **(chosen | changes))


def _for_sampling(problem: Problem, batch_size: int) -> dict[str, Any]:
    """An epoch may now be many steps, so fewer are needed: about 1,000 steps in all."""
    count = len(problem.split.train) if problem.split else 0.6 * problem.known.sum()
    steps = math.ceil(count / max(batch_size, 1))
    if steps <= 1:
        return {"batch_size": batch_size}
    epochs = min(max(1000 // steps, 10), 200)
    return {"batch_size": batch_size, "epochs": epochs, "patience": max(epochs // 4, 3)}
