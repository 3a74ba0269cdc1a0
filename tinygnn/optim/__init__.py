"""Optimisers, schedules and gradient clipping, with PyTorch's arguments. Read `methods` first."""

from tinygnn.autograd._left_out import by_name, missing
from tinygnn.optim import lr_scheduler
from tinygnn.optim.adamw import AdamW
from tinygnn.optim.adaptive import Adagrad, RMSprop
from tinygnn.optim.clipping import clip_grad_norm_, clip_grad_value_
from tinygnn.optim.methods import SGD, Adam, Optimizer
from tinygnn.optim.plateau import ReduceLROnPlateau
from tinygnn.optim.schedules import (
    CosineAnnealingLR,
    ExponentialLR,
    LambdaLR,
    LRScheduler,
    MultiStepLR,
    StepLR,
)

__all__ = [
    "Adagrad",
    "Adam",
    "AdamW",
    "CosineAnnealingLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "MultiStepLR",
    "Optimizer",
    "RMSprop",
    "ReduceLROnPlateau",
    "SGD",
    "StepLR",
    "clip_grad_norm_",
    "clip_grad_value_",
    "lr_scheduler",
]
_OTHERS = "SparseAdam Adamax NAdam RAdam Adadelta ASGD Rprop LBFGS"
_HINT = "use Adam, or subclass Optimizer and write its `update`"
__getattr__ = missing("tinygnn.optim", by_name({_OTHERS: _HINT}), __all__)
