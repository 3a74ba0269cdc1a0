"""Reverse-mode differentiation. Read `tape`, `tensor` and `ops`, in that order.

An op is one function that computes its value with NumPy, and gives `record` a backward function
for each input. That turns the gradient of the output into the gradient of the input:

>>> import numpy as np
>>> def sin(x):
...     return record(np.sin(x.data), (x, lambda grad: grad * np.cos(x.data)), op="sin")
>>> gradcheck(sin, Tensor([0.5, 2.0], requires_grad=True))
True
"""

from tinygnn.autograd import functions, ops, shapes
from tinygnn.autograd._left_out import AUTOGRAD, missing
from tinygnn.autograd.check import GradcheckError, gradcheck
from tinygnn.autograd.tape import no_grad
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record

__all__ = [
    "GradcheckError",
    "Tensor",
    "TensorLike",
    "as_tensor",
    "functions",
    "gradcheck",
    "no_grad",
    "ops",
    "record",
    "shapes",
]
__getattr__ = missing("tinygnn.autograd", AUTOGRAD, __all__)
