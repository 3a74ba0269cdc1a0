"""AdamW (Loshchilov and Hutter 2019), https://arxiv.org/abs/1711.05101."""

from collections.abc import Iterable
from typing import Any

from tinygnn.optim.methods import Adam


class AdamW(Adam):
    """Adam whose weight decay shrinks w itself, by lr weight_decay w, and is not part of g.

    `params`, `betas` and `eps` are as for `Adam`.

    Loshchilov and Hutter 2019, https://arxiv.org/abs/1711.05101
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def update(self, w: Any, g: Any, m: Any, v: Any, t: int, **s: Any) -> tuple:
        shrunk = w * (1 - s["lr"] * s["weight_decay"])
        return super().update(shrunk, g, m, v, t, **s | {"weight_decay": 0})
