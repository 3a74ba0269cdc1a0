"""The gated recurrent unit (Cho et al. 2014), https://arxiv.org/abs/1406.1078."""

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.nn import functional as F
from tinygnn.nn.module import Module, uniform
from tinygnn.randomness import Seed, generator


class GRUCell(Module):
    """h' = (1 - z) n + z h, with the candidate n = tanh(W_n x + r (U_n h)).

    The reset gate r and the update gate z are sigmoids of linear maps of x and h. x has
    `input_size` features and h `hidden_size`. Each map has a bias if `bias`; `rng` draws them all.
    A gated graph network updates each node so, with its aggregated messages as x.

    Cho et al. 2014, https://arxiv.org/abs/1406.1078

    >>> cell = GRUCell(1, 1, bias=False)
    >>> cell.weight_ih.data[:] = cell.weight_hh.data[:] = 0  # z = 1/2 and n = 0
    >>> cell([[5.0]], [[8.0]]).item()
    4.0
    """

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, *, rng: Seed = None
    ) -> None:
        self.input_size, self.hidden_size = input_size, hidden_size
        bound, rng = 1 / np.sqrt(hidden_size), generator(rng)
        self.weight_ih = uniform(bound, 3 * hidden_size, input_size, rng=rng)
        self.weight_hh = uniform(bound, 3 * hidden_size, hidden_size, rng=rng)
        self.bias_ih = uniform(bound, 3 * hidden_size, rng=rng) if bias else None
        self.bias_hh = uniform(bound, 3 * hidden_size, rng=rng) if bias else None

    def forward(self, x: TensorLike, hx: TensorLike = None) -> Tensor:
        """x (rows, input_size) and the state hx, zero at first -> (rows, hidden_size)."""
        x_r, x_z, x_n = F.linear(x, self.weight_ih, self.bias_ih).chunk(3, -1)
        h = x_n.new_zeros(x_n.shape) if hx is None else as_tensor(hx, x_n)
        if h.shape != x_n.shape:
            raise ValueError(f"the state needs the shape {x_n.shape}, not {h.shape}")
        h_r, h_z, h_n = F.linear(h, self.weight_hh, self.bias_hh).chunk(3, -1)
        r, z = F.sigmoid(x_r + h_r), F.sigmoid(x_z + h_z)
        return (1 - z) * F.tanh(x_n + r * h_n) + z * h

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"
