"""Attention between all pairs of rows (Vaswani et al. 2017), https://arxiv.org/abs/1706.03762."""

import numpy as np

from tinygnn.autograd.activations import dropout, softmax
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor


def scaled_dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    attn_mask: TensorLike = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Tensor:
    """softmax(scale query key^T) value. (..., L, d), (..., S, d) and (..., S, f) -> (..., L, f)

    scale is 1 / sqrt(d) by default. A boolean attn_mask (L, S) says which keys each query may see;
    one of floats is added to the scores. With `is_causal`, query i sees the keys up to i. Weights
    are dropped with probability dropout_p.

    >>> scaled_dot_product_attention([[0.0]], [[1.0], [2.0]], [[10.0], [20.0]])
    Tensor([[15.]])
    """
    query, key = as_tensor(query), as_tensor(key)
    if is_causal:
        if attn_mask is not None:
            raise ValueError("give either attn_mask or is_causal")
        attn_mask = np.tri(query.shape[-2], key.shape[-2], dtype=bool)
    return dropout(attention_weights(query, key, attn_mask, scale), dropout_p) @ value


def attention_weights(
    query: Tensor, key: Tensor, mask: TensorLike = None, scale: float | None = None
) -> Tensor:
    """The softmax of the scores. A query that may see no key gets zeros."""
    scores = (query * (query.shape[-1] ** -0.5 if scale is None else scale)) @ key.mT
    if mask is None:
        return softmax(scores)
    scores = scores + additive(mask, scores)
    sees_nothing = np.isneginf(scores.data).all(-1, keepdims=True)
    return softmax(scores.masked_fill(sees_nothing, 0)) * ~sees_nothing


def additive(mask: TensorLike, like: Tensor, visible: bool = True) -> Tensor:
    """A mask as numbers to add to the scores: 0 where a boolean one equals `visible`, else -inf."""
    if not isinstance(mask, Tensor):
        if (mask := np.asarray(mask)).dtype.kind not in "bf":
            raise TypeError(f"a mask holds booleans or floats, not {mask.dtype}: use .bool()")
        mask = np.where(mask == visible, 0, -np.inf) if mask.dtype == bool else mask
    return as_tensor(mask).astype(like.dtype)
