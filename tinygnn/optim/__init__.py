"""Optimisers, schedules and gradient clipping, with PyTorch's arguments. Read `methods` first."""

from tinygnn.optim.adamw import AdamW
from tinygnn.optim.adaptive import Adagrad, RMSprop
from tinygnn.optim.clipping import clip_grad_norm_, clip_grad_value_
from tinygnn.optim.methods import SGD, Adam, Optimizer
from tinygnn.optim.schedules import CosineAnnealingLR, LRScheduler, StepLR

__all__ = [
    "Adagrad",
    "Adam",
    "AdamW",
    "CosineAnnealingLR",
    "LRScheduler",
    "Optimizer",
    "RMSprop",
    "SGD",
    "StepLR",
    "clip_grad_norm_",
    "clip_grad_value_",
]
