"""Where does dropout act in training, and at what rate?

The layer runs on many copies of the edge 1 -> 0. Node 0 of each copy must give one of the few
outputs that dropout in the stated place allows, and each about as often as the rate says.
"""

from itertools import product

import numpy as np

from tinygnn.course.checks.exact import Weights
from tinygnn.course.checks.probe import Probe
from tinygnn.course.checks.report import Mistake
from tinygnn.graph import Graph

PLACES = "attention", "input", "output"
COPIES = 2000
EDGE = Graph([[1], [0]])
MANY = Graph(np.arange(2 * COPIES).reshape(-1, 2).T[::-1])
KEPT = np.array(list(product([0, 1], repeat=2)))  # the ways to keep or drop two things


def check(probe: Probe, p: float, place: str, weights: Weights | None) -> Mistake | None:
    """`weights` are needed for dropout on the attention."""
    x = probe.features(2) / 2
    if place == "input":
        x = np.outer([1, 0.5], np.eye(1, probe.in_channels))
    with probe.training():
        drawn = probe(np.tile(x, (COPIES, 1)), MANY)[::2]
    plain = probe(x, EDGE)[0]
    tolerance = 1e-3 * np.abs(plain).max()
    if np.abs(drawn - plain).max() < tolerance:
        advice = f"in training, the {place} should be dropped with probability {p:g}."
        return Mistake("dropout missing", advice) if p else None
    if not p:
        return Mistake("wrong dropout", "training and evaluation should agree, but they differ.")

    # allowed[k, block] is what a block of channels holds after the k-th way of dropping.
    kept = KEPT[:2, 1:] if place == "output" else KEPT
    if place == "output":
        allowed = (kept * plain / (1 - p))[:, :, None]
    elif place == "input":
        allowed = np.array([probe(x * k[:, None] / (1 - p), EDGE)[:1] for k in kept])
    else:
        assert weights is not None
        terms = weights.attention(x, EDGE)[0, :, :, None] * weights.by_head(x @ weights.matrix)
        y = np.einsum("ku,uhc->khc", kept / (1 - p), terms)
        allowed = weights.after(y + weights.by_head(weights.bias[None]))
    chance = np.where(kept, 1 - p, p).prod(1)
    fits = np.abs(drawn.reshape(COPIES, 1, *allowed.shape[1:]) - allowed).max(3) < tolerance
    alike = np.abs(allowed[:, None] - allowed).max(3) < tolerance  # ways that give one output
    rates_fit = np.abs(fits.mean(0) - np.einsum("k,kjb->jb", chance, alike)).max() < 0.05
    in_step = fits.shape[2] > 1 and (fits == fits[:, :, :1]).all()
    if fits.any(1).all() and rates_fit and not in_step:
        return None
    advice = (
        f"in training, each entry of the {place}, and nothing else, should be dropped by itself "
        f"with probability {p:g}. The place or the rate differs."
    )
    return Mistake("wrong dropout", advice, EDGE)
