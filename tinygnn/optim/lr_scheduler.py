"""The schedules, where PyTorch keeps them."""

from tinygnn.autograd._left_out import by_name, missing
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
    "CosineAnnealingLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "MultiStepLR",
    "ReduceLROnPlateau",
    "StepLR",
]
_OTHERS = "LinearLR ConstantLR PolynomialLR OneCycleLR CyclicLR CosineAnnealingWarmRestarts"
__getattr__ = missing("lr_scheduler", by_name({_OTHERS: "write it as a LambdaLR"}), __all__)
