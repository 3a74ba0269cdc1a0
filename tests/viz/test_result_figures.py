"""The figures draw the numbers that they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from tinygnn import train
from tinygnn.viz import results

HISTORY = train.History("accuracy", [3, 2, 1], [4, 3, 5], [0.1, 0.6, 0.5], best_epoch=1)


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_learning_curves():
    training, validation, kept = results.draw_learning_curves(HISTORY).lines
    assert (list(training.get_ydata()), list(validation.get_ydata())) == ([3, 2, 1], [4, 3, 5])
    assert kept.get_xdata()[0] == 1
    ax = results.draw_learning_curves(HISTORY, "score")
    assert (ax.get_ylabel(), list(ax.lines[0].get_ydata())) == ("accuracy", [0.1, 0.6, 0.5])


def test_roc_curves_share_a_plot():
    ax = results.draw_roc([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9], "tied")
    results.draw_roc(["a", "b", "c"], np.eye(3), ax=ax)
    assert legend(ax) == ["tied: AUC 0.875", "a: AUC 1.000", "b: AUC 1.000", "c: AUC 1.000"]
    assert np.trapezoid(*ax.lines[1].get_data()[::-1]) == 0.875


def test_a_long_legend_stands_beside_the_curves():
    ax = results.draw_roc(np.arange(11), np.eye(11))
    ax.figure.canvas.draw()
    assert ax.get_legend().get_window_extent().x0 >= ax.get_window_extent().x1


def test_confusion_keeps_names_as_text():
    ax = results.draw_confusion([0, 0, 2], [0, 2, 2], [r"$\broken{$", "absent", "other"])
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["1", "1", "0", "1"]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [r"$\broken{$", "other"]


def test_embeddings_are_the_principal_components():
    decomposition = pytest.importorskip("sklearn.decomposition")
    z, classes = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) // 10 - 1
    ax = results.draw_embeddings(z, classes, [r"$\broken{$", "b"])
    ax.figure.canvas.draw()
    drawn = np.vstack([cloud.get_offsets() for cloud in ax.collections])
    np.testing.assert_allclose(abs(drawn), abs(decomposition.PCA(2).fit_transform(z)))
    assert legend(ax)[::2] == ["unlabelled", "b"]
    with threadpool_limits(1):  # on so few points, its threads only wait for each other
        assert results.project(z, "tsne").shape == (30, 2)
    assert len(results.draw_embeddings(z[:1, :1], [0.5]).figure.axes) == 2  # a colour scale


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: results.draw_learning_curves(train.History("rmse", [1.0]), "score"), "no score"),
        (lambda: results.draw_confusion([0, 5], [0, 1], ["a", "b"]), "class numbers"),
        (lambda: results.draw_confusion(np.arange(3000), np.arange(3000)), "3000 classes"),
        (lambda: results.draw_embeddings(np.eye(3), [0]), "each of 3 rows"),
        (lambda: results.draw_embeddings([[np.nan]]), "NaN"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("shape", [(40, 5), (5, 40)], ids=["tall", "wide"])
def test_the_projection_is_scikit_learns_pca_also_of_sparse_rows(shape):
    z = np.random.default_rng(0).normal(size=shape)
    expected = pytest.importorskip("sklearn.decomposition").PCA(2).fit_transform(z)
    assert np.allclose(abs(results.project(csr_array(z))), abs(expected))
