"""From data and a model's name to a score and predictions: `tinygnn train` and `predict`.

Read it in this order:

    request      a data set or a user's files, from which a task loads its `problem`
    settings     how to train; `networks` has the table of models
    tasks        the table of tasks: each splits a problem, and fits a `preparation` of the inputs
    runs         train, choose on validation, test once
    repeats      many runs, carried out by `executors`, and their mean
    comparison   several models in one table; `trials` fits those that are no GNN
    predictor    a trained model that can be saved; `answers` writes what it says as a table
"""

from tinygnn.experiment.answers import answers, load_for
from tinygnn.experiment.comparison import Comparison, compare
from tinygnn.experiment.defaults import default_settings
from tinygnn.experiment.networks import HEADS, MODELS, model_names
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import Preparation
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.repeats import Report, run
from tinygnn.experiment.request import Request, load
from tinygnn.experiment.runs import Run
from tinygnn.experiment.settings import Settings
from tinygnn.experiment.tasks import TASKS
from tinygnn.experiment.tasks.nodes import SAMPLERS

__all__ = [
    "HEADS",
    "MODELS",
    "SAMPLERS",
    "TASKS",
    "Comparison",
    "Predictor",
    "Preparation",
    "Problem",
    "Report",
    "Request",
    "Run",
    "Settings",
    "answers",
    "compare",
    "default_settings",
    "load",
    "load_for",
    "model_names",
    "run",
]
