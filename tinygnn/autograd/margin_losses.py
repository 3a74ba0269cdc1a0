"""Losses that want one score or distance to beat another by a margin, as for embeddings."""

from tinygnn.autograd._targets import matched, reduced
from tinygnn.autograd.activations import relu, softplus
from tinygnn.autograd.distances import pairwise_distance
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor


def margin_ranking_loss(
    input1: TensorLike,
    input2: TensorLike,
    target: TensorLike,
    margin: float = 0.0,
    *,
    reduction: str = "mean",
) -> Tensor:
    """loss = max(0, margin - target (input1 - input2)). target is 1 where input1 should be larger.

    It is -1 otherwise. Axes of size 1 broadcast, so (n, 1) positives can meet (n, k) negatives.

    >>> margin_ranking_loss([3.0, 1.0], [1.0, 1.0], [1, 1], margin=1).item()  # (0 + 1) / 2
    0.5
    """
    a = as_tensor(input1)
    b, sign = as_tensor(input2, a), as_tensor(target, a)
    if a.ndim != b.ndim or (sign.ndim != a.ndim and sign.numel() > 1):
        raise ValueError(f"the shapes {a.shape}, {b.shape}, {sign.shape} need equally many axes")
    return reduced(relu(margin - sign * (a - b)), reduction)


def triplet_margin_loss(
    anchor: TensorLike,
    positive: TensorLike,
    negative: TensorLike,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    *,
    reduction: str = "mean",
) -> Tensor:
    """loss = max(0, margin + |anchor - positive| - |anchor - negative|) for each row.

    p and eps are those of `pairwise_distance`.
    """
    near, far = (pairwise_distance(anchor, other, p, eps) for other in (positive, negative))
    return reduced(relu(margin + near - far), reduction)


def soft_margin_loss(score: TensorLike, target: TensorLike, *, reduction: str = "mean") -> Tensor:
    """loss = ln(1 + e^(-target score)), for a target of 1 or -1."""
    score, target = matched(score, target)
    return reduced(softplus(-target * score), reduction)
