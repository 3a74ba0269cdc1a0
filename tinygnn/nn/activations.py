"""The activations of `functional` as modules, and other modules that only call a function."""

from collections.abc import Callable
from typing import Any

from tinygnn.autograd import Tensor, TensorLike, layout
from tinygnn.nn import functional as F
from tinygnn.nn.module import Module


class Calling(Module):
    """Remembers the options of a function, such as `dim`, and passes them after the inputs."""

    function: Callable[..., Tensor]

    def __init__(self, *args: Any, **options: Any) -> None:
        self.args, self.options = args, options

    def forward(self, *inputs: TensorLike, **named: TensorLike) -> Tensor:
        return type(self).function(*inputs, *self.args, **named, **self.options)

    def extra_repr(self) -> str:
        options = (f"{name}={value!r}" for name, value in self.options.items())
        return ", ".join([*map(repr, self.args), *options])


class Softmax(Calling):
    function = F.softmax


class LogSoftmax(Calling):
    function = F.log_softmax


class GELU(Calling):
    function = F.gelu


class SiLU(Calling):
    function = F.silu


class Softplus(Calling):
    function = F.softplus


class LogSigmoid(Calling):
    function = F.logsigmoid


class CosineSimilarity(Calling):
    function = F.cosine_similarity


class PairwiseDistance(Calling):
    function = F.pairwise_distance


class Flatten(Calling):
    function = layout.flatten

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__(start_dim, end_dim)
