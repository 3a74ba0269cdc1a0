"""The metrics against scikit-learn, and the ranks against counting."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

import tinygnn as tg
from tinygnn import metrics

sk = pytest.importorskip("sklearn.metrics")

RATIOS = [
    (metrics.precision, sk.precision_score),
    (metrics.recall, sk.recall_score),
    (metrics.f1, sk.f1_score),
]
AREAS = [
    (metrics.roc_auc, sk.roc_auc_score),
    (metrics.average_precision, sk.average_precision_score),
]
CLASSES = [[0, 1, 2], [1, 3, 4], [-1, 0, 7], [0, 10**12, 5], ["b", "a", "c"], [0.0, 1.0, 2.0]]
AVERAGES = st.sampled_from(["micro", "macro", "weighted", None])


def scored(seed, shape=(20,)):
    """Both classes in every column, and many ties."""
    rng = np.random.default_rng(seed)
    true = rng.integers(2, size=shape)
    true[0], true[1] = 0, 1
    return true, rng.integers(6, size=shape) / 5


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(seeds, st.sampled_from(CLASSES), st.integers(1, 30), AVERAGES)
def test_classes(seed, classes, size, average):
    true, pred = np.random.default_rng(seed).choice(classes, (2, size))
    assert metrics.accuracy(true, pred) == pytest.approx(sk.accuracy_score(true, pred))
    assert np.array_equal(metrics.confusion_matrix(true, pred), sk.confusion_matrix(true, pred))
    for ours, theirs in RATIOS:
        expected = theirs(true, pred, average=average, zero_division=0)
        assert ours(true, pred, average) == pytest.approx(expected)


@given(seeds, st.sampled_from([[0, 1], [-1, 1], [False, True], ["no", "yes"]]), st.integers(0, 1))
def test_two_classes(seed, classes, positive):
    true, pred = np.random.default_rng(seed).choice(classes, (2, 6))
    for ours, theirs in RATIOS:
        expected = theirs(true, pred, pos_label=classes[positive], zero_division=0)
        assert ours(true, pred, pos_label=classes[positive]) == pytest.approx(expected)


@given(seeds, AVERAGES | st.just("samples"))
def test_several_labels(seed, average):
    true, pred = np.random.default_rng(seed).random((2, 6, 3)) < 0.4
    assert metrics.accuracy(true, pred) == pytest.approx(sk.accuracy_score(true, pred))
    for ours, theirs in RATIOS:
        expected = theirs(true, pred, average=average, zero_division=0)
        assert ours(true, pred, average) == pytest.approx(expected)


@given(seeds, st.booleans())
def test_roc_curve(seed, drop):
    true, score = scored(seed)
    expected = sk.roc_curve(true, score, drop_intermediate=drop)
    np.testing.assert_allclose(metrics.roc_curve(true, score, drop), expected)


@given(seeds, st.sampled_from([(20,), (12, 3)]), AVERAGES)
def test_areas(seed, shape, average):
    true, score = scored(seed, shape)
    for ours, theirs in AREAS:
        assert ours(true, score, average) == pytest.approx(theirs(true, score, average=average))


@given(seeds, AVERAGES)
def test_auc_of_each_class_against_the_rest(seed, average):
    true, score = np.arange(15) % 4 % 3, np.random.default_rng(seed).dirichlet([1, 1, 1], 15)
    expected = sk.roc_auc_score(true, score, average=average, multi_class="ovr")
    assert metrics.roc_auc(true, score, average) == pytest.approx(expected)


@given(seeds, st.sampled_from([(9,), (9, 1), (9, 3)]), st.sampled_from(["f4", "f8", "u1", "i8"]))
def test_errors(seed, shape, dtype):
    true, pred = (200 * np.random.default_rng(seed).random((2, *shape))).astype(dtype)
    exact = true.astype(float), pred.astype(float)
    assert metrics.rmse(true, pred) == pytest.approx(sk.root_mean_squared_error(*exact))
    assert metrics.mae(true, pred) == pytest.approx(sk.mean_absolute_error(*exact))


def test_long_float32_columns_are_summed_accurately():
    true = np.full((2_000_000, 2), 0.1, np.float32)
    assert metrics.mae(true, 0 * true) == pytest.approx(0.1, rel=1e-5)


@given(seeds, st.sampled_from([(20,), (5, 6)]), st.booleans())
def test_ranks_equal_counting(seed, shape, one_each):
    true, score = scored(seed, shape)
    if one_each and len(shape) == 2:
        true = np.eye(6, dtype=int)[np.random.default_rng(seed).integers(6, size=5)]
    expected = np.array(
        [
            1 + sum((rival > own) + (rival == own) / 2 for rival in s[t == 0])
            for t, s in zip(*np.atleast_2d(true, score))
            for own in s[t == 1]
        ]
    )
    assert metrics.ranks(true, score).tolist() == expected.tolist()
    assert metrics.mrr(true, score) == pytest.approx(np.mean(1 / expected))
    assert metrics.hits_at_k(true, score, 3) == pytest.approx(np.mean(expected <= 3))


def test_tied_scores_count_half():
    assert metrics.roc_auc([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9]) == 0.875
    true, score = [1] + [0] * 9, [0.5] * 10
    assert metrics.ranks(true, score).tolist() == [5.5]
    assert metrics.mrr(true, score) == pytest.approx(0.1818, abs=1e-4)
    assert metrics.hits_at_k(true, score, 1) == 0


def test_a_tensor_or_a_column_is_taken_as_it_is():
    assert metrics.roc_auc([0, 1], tg.Tensor([[0.1], [0.9]], requires_grad=True)) == 1
    assert metrics.rmse([1, 2], [[1], [2]]) == 0


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: metrics.roc_auc([1, 1], [0.1, 0.9]), "undefined"),
        (lambda: metrics.average_precision([0, 0], [0.1, 0.9]), "undefined"),
        (lambda: metrics.mrr([1, 1], [0.1, 0.9]), "undefined"),
        (lambda: metrics.roc_auc([0, 2], [0.1, 0.9]), "0 and 1"),
        (lambda: metrics.roc_auc([0, 1], [0.1, np.nan]), "NaN"),
        (lambda: metrics.roc_auc([0, 1], ["a", "b"]), "numbers"),
        (lambda: metrics.hits_at_k([0, 1], [0.1, 0.9], 0), "at least 1"),
        (lambda: metrics.accuracy([], []), "non-empty"),
        (lambda: metrics.accuracy([0, 1], [[0.2, 0.8], [0.6, 0.4]]), "argmax"),
        (lambda: metrics.accuracy([0, 1], [0.2, 0.8]), "scores"),
        (lambda: metrics.accuracy([0, 1], ["0", "1"]), "text"),
        (lambda: metrics.f1([0, 1, 2], [0, 1, 2]), "average"),
        (lambda: metrics.f1([0, 1], [0, 1], "mean"), "unknown average"),
        (lambda: metrics.mae(["a"], ["b"]), "numbers"),
        (lambda: metrics.rmse([1, 2, 3], [1, 2]), "shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
