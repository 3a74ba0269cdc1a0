"""Figures of a trained model: how it learnt, what it gets wrong, and its embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from tinygnn import metrics
from tinygnn.metrics.inputs import as_array
from tinygnn.train import History
from tinygnn.viz import style
from tinygnn.viz.style import MAX_NAMED

MAX_CONFUSED = 2000  # classes in a confusion matrix
_BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}


def draw_learning_curves(history: History, show: str = "loss", *, ax: Any = None) -> Any:
    """The training and validation "loss", or the validation "score", with the kept epoch marked.

    `history` comes from `train.fit`, and `show` chooses between the two.
    """
    if show not in ("loss", "score"):
        raise ValueError(f"show must be 'loss' or 'score', not {show!r}")
    curves = [history.train_loss, history.val_loss] if show == "loss" else [[], history.val_score]
    if not any(curves):
        raise ValueError(f"this history holds no {show}")
    ax = style.axes(ax)
    for i, (name, values) in enumerate(zip(("training", "validation"), curves)):
        if values:
            ax.plot(values, "-" if len(values) > 1 else "o", color=style.colour(i), label=name)
    kept = f"kept: epoch {history.best_epoch}"
    ax.axvline(history.best_epoch, color=style.INK, linestyle=":", linewidth=1, label=kept)
    ax.set(xlabel="epoch", ylabel="loss" if show == "loss" else history.metric)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.legend(frameon=False)
    return ax


def draw_roc(y_true: ArrayLike, y_score: ArrayLike, label: str = "", *, ax: Any = None) -> Any:
    """The ROC curve and its area. Pass `ax` again to compare models.

    With a column of scores for each class or label, each is drawn against the rest.
    """
    true, score = as_array(y_true, "y_true"), as_array(y_score, "y_score")
    areas = np.atleast_1d(metrics.roc_auc(true, score, average=None))
    names = [label]
    if score.ndim == 2:
        classes = np.unique(true) if true.ndim == 1 else np.arange(score.shape[1])
        true = true[:, None] == classes if true.ndim == 1 else true
        names = [f"{label} {name}" for name in classes]
    ax = style.axes(ax, (5.5 if len(names) > 8 else 4, 4))
    if not ax.lines:
        ax.plot([0, 1], [0, 1], "--", color=style.FAINT, linewidth=1)  # guessing
    for t, s, name, area in zip(*np.atleast_2d(true.T, score.T), names, areas):
        fpr, tpr, _ = metrics.roc_curve(t, s)
        text = f"{name}: AUC {area:.3f}".strip(": ")
        ax.plot(fpr, tpr, label=text, **style.line(len(ax.lines) - 1))
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    curves = list(ax.lines)[1:]
    style.legend(ax, curves, **(_BESIDE if len(curves) > 8 else {"loc": "lower right"}))
    return ax


def draw_confusion(
    y_true: ArrayLike, y_pred: ArrayLike, names: Sequence[str] | None = None, *, ax: Any = None
) -> Any:
    """The confusion matrix, each count shaded by its share of the row. Class c is `names[c]`."""
    classes = np.union1d(as_array(y_true, "y_true"), as_array(y_pred, "y_pred"))
    if len(classes) > MAX_CONFUSED:
        raise ValueError(f"cannot draw {len(classes)} classes; the most is {MAX_CONFUSED}")
    counts, ticks = metrics.confusion_matrix(y_true, y_pred), _named(classes, names)
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax = style.axes(ax, (max(4, 0.4 * min(len(classes), MAX_NAMED)),) * 2)
    image = ax.imshow(share, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= MAX_NAMED:
        for (row, column), count in np.ndenumerate(counts):
            ink = style.ink_on(image.cmap(share[row, column])) if count else style.FAINT
            ax.text(column, row, count, ha="center", va="center", color=ink, fontsize=9)
        slant = {"rotation": 45, "ha": "right"} if max(map(len, ticks)) > 3 else {}
        ax.set_xticks(range(len(ticks)), ticks, parse_math=False, rotation_mode="anchor", **slant)
        ax.set_yticks(range(len(ticks)), ticks, parse_math=False)
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def draw_embeddings(
    z: ArrayLike,
    classes: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    *,
    method: str = "pca",
    ax: Any = None,
) -> Any:
    """The rows of z as points, coloured by class; floats get a colour scale.

    z is (N, d) and `classes` (N,); the legend calls class c `names[c]`. More than two columns are
    reduced by the `method` "pca", or by "tsne", which needs scikit-learn.
    """
    xy = project(z, method)
    kinds = np.zeros(len(xy), int) if classes is None else np.asarray(classes)
    if kinds.shape != (len(xy),):
        raise ValueError(f"classes needs one entry for each of {len(xy)} rows, not {kinds.shape}")
    ax = style.axes(ax, (5, 4))
    look = {"s": np.clip(20_000 / len(xy), 1, 40), "linewidths": 0, "rasterized": len(xy) > 5000}
    if kinds.dtype.kind == "f":
        ax.figure.colorbar(ax.scatter(*xy.T, c=kinds, **look), ax=ax)
    else:
        found, clouds = np.unique(kinds), []
        for i, (kind, name) in enumerate(zip(found, _named(found, names))):
            own = {"color": style.colour(i), "marker": style.marker(i), "label": name}
            clouds.append(ax.scatter(*xy[kinds == kind].T, **own, **look))
        if classes is not None:
            scale = (40 / look["s"]) ** 0.5
            style.legend(ax, clouds, markerscale=scale, **_BESIDE)
    ax.set(xticks=[], yticks=[])
    return ax


def project(z: Any, method: str = "pca") -> np.ndarray:
    """(N, 2) positions for the rows of z. Rows with one or two columns are left as they are.

    >>> abs(project([[0, 0, 0], [0, 6, 8]])).round(6).tolist()
    [[5.0, 0.0], [5.0, 0.0]]
    """
    if method not in ("pca", "tsne"):
        raise ValueError(f"method must be 'pca' or 'tsne', not {method!r}")
    rows = as_array(z.toarray() if issparse(z) else z, "z").astype(np.float64)
    rows = rows.reshape(len(rows), -1)
    if rows.shape[1] > 2 and method == "tsne":
        from sklearn.manifold import TSNE

        return TSNE(perplexity=min(30, len(rows) / 3), random_state=0).fit_transform(rows)
    if rows.shape[1] > 2:
        rows -= rows.mean(axis=0)
        # Z^T Z has the same principal axes as Z, and is far smaller if Z is tall.
        smaller = rows.T @ rows if len(rows) > rows.shape[1] else rows
        rows = rows @ np.linalg.svd(smaller, full_matrices=False).Vh[:2].T
    return np.pad(rows, [(0, 0), (0, 2 - rows.shape[1])])


def _named(classes: np.ndarray, names: Sequence[str] | None) -> list[str]:
    if names is None:
        return [str(c) for c in classes]
    if classes.dtype.kind not in "biu" or classes.max() >= len(names):
        raise ValueError(f"names needs the class numbers 0 to {len(names) - 1}, not {classes}")
    return [str(names[c]) if c >= 0 else "unlabelled" for c in classes.tolist()]
