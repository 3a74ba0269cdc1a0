"""Losses that compare each entry with its own target. They refuse shapes that would broadcast."""

from tinygnn.autograd._targets import matched, reduced
from tinygnn.autograd.activations import softplus
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor


def binary_cross_entropy_with_logits(
    logits: TensorLike, target: TensorLike, *, reduction: str = "mean", pos_weight: TensorLike = 1
) -> Tensor:
    """loss = -pos_weight t ln sigmoid(z) - (1 - t) ln(1 - sigmoid(z)), finite for any logit z.

    z is `logits` and t is `target`, of one shape. It uses -ln sigmoid(z) = softplus(-z), and -ln(1
    - sigmoid(z)) = softplus(-z) + z.

    >>> binary_cross_entropy_with_logits([1000.0, -1000.0], [0, 0]).item()
    500.0
    """
    z, t = matched(logits, target, probabilities=True)
    positive, negative = t * as_tensor(pos_weight, z).astype(z.dtype), 1 - t
    if positive.shape != t.shape:
        raise ValueError(f"pos_weight is a number, or one for each column of the logits {z.shape}")
    return reduced((positive + negative) * softplus(-z) + negative * z, reduction)


def binary_cross_entropy(
    probability: TensorLike, target: TensorLike, *, reduction: str = "mean"
) -> Tensor:
    """loss = -t ln p - (1 - t) ln(1 - p). Prefer the form with logits: p = 0 has no gradient.

    p is `probability` and t is `target`, of one shape and between 0 and 1.
    """
    p, t = matched(probability, target, probabilities=True)
    if ((p < 0) | (p > 1)).any():
        raise ValueError("probabilities must lie in [0, 1]; use binary_cross_entropy_with_logits")
    ln_p, ln_q = p.clamp(min=1e-30).log(), (1 - p).clamp(min=1e-30).log()
    return reduced(-t * ln_p - (1 - t) * ln_q, reduction)


def mse_loss(prediction: TensorLike, target: TensorLike, reduction: str = "mean") -> Tensor:
    """loss = (prediction - target)^2."""
    prediction, target = matched(prediction, target)
    return reduced((prediction - target) ** 2, reduction)


def l1_loss(prediction: TensorLike, target: TensorLike, reduction: str = "mean") -> Tensor:
    """loss = |prediction - target|."""
    prediction, target = matched(prediction, target)
    return reduced(abs(prediction - target), reduction)
