"""Jumping knowledge (Xu et al. 2018): each node draws on every layer, not only on the last."""

from collections.abc import Sequence

from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F
from tinygnn.nn.basic import Linear
from tinygnn.nn.lstm import LSTMCell
from tinygnn.nn.module import Module
from tinygnn.randomness import Seed, generator


class JumpingKnowledge(Module):
    """Joins the layers' outputs h1 ... hL, each (N, channels), by `mode`:

        "cat"   h1 || ... || hL
        "max"   the largest of each feature
        "lstm"  sum over l of softmax(score)[l] hl, where two LSTMs read a node's layers, upwards
                and downwards, and score[l] = attention(up[l] || down[l])

    Only "lstm" needs `channels` and `num_layers`, which is L.

    Xu et al. 2018, https://arxiv.org/abs/1806.03536

    >>> JumpingKnowledge("max")([Tensor([[1, 5]]), Tensor([[3, 2]])])
    Tensor([[3., 5.]])
    """

    def __init__(
        self,
        mode: str,
        channels: int | None = None,
        num_layers: int | None = None,
        *,
        rng: Seed = None,
    ) -> None:
        if mode not in ("cat", "max", "lstm"):
            raise ValueError(f"unknown jumping knowledge {mode!r}: choose from cat, max, lstm")
        self.mode = mode
        if mode == "lstm":
            if not channels or not num_layers:
                raise ValueError("mode='lstm' needs channels and num_layers")
            rng, size = generator(rng), max(num_layers * channels // 2, 1)  # as in PyG
            self.up, self.down = (LSTMCell(channels, size, rng=rng) for _ in range(2))
            self.attention = Linear(2 * size, 1, rng=rng)

    def forward(self, states: Sequence[Tensor]) -> Tensor:
        """`states` is h1 ... hL. The result is (N, channels), or (N, L channels) for "cat"."""
        if self.mode == "cat":
            return F.cat(states, dim=1)
        if self.mode == "max":
            return F.stack(states).amax(0)
        up, down = _read(self.up, states), _read(self.down, states[::-1])[::-1]
        scores = F.stack([self.attention(F.cat(both, dim=1)) for both in zip(up, down)])
        return (F.softmax(scores, dim=0) * F.stack(states)).sum(0)

    def extra_repr(self) -> str:
        return repr(self.mode)


def _read(cell: LSTMCell, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The LSTM's output after each input."""
    state, outputs = None, []
    for x in inputs:
        state = cell(x, state)
        outputs.append(state[0])
    return outputs
