"""The habits that need no PyTorch to check, and the advice for those that are left out."""

import copy
import io
import pickle

import numpy as np
import pytest
from scipy.sparse import eye_array

import tinygnn as tg
from tinygnn import datasets, interop, models, nn, optim, splits, train
from tinygnn.nn import functional as F

X, EDGES = np.ones((3, 2), np.float32), np.array([[0, 1], [1, 2]])


class Plain(interop.MessagePassing):
    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=x)


class Forgetful(Plain):
    def message(self, x_j, norm):
        return x_j * norm


@pytest.mark.parametrize(
    "mistake, advice",
    [
        (lambda: tg.zeros(2).cuda(), "CPU"),
        (lambda: tg.zeros(2).to("cuda"), "CPU"),
        (lambda: nn.Linear(2, 2).to("cuda:0"), "CPU"),
        (lambda: tg.arange(2).scatter_reduce, "interop.scatter"),
        (lambda: tg.Graph(EDGES).train_mask, "dataset.train_mask"),
        (lambda: tg.autograd.Function, "record"),
        (lambda: tg.linalg, "norm"),
        (lambda: tg.zeroes, "did you mean zeros"),
        (lambda: nn.global_add_pool, "interop"),
        (lambda: F.embedding, "nn.Embedding"),
        (lambda: optim.LBFGS, "Adam"),
        (lambda: nn.MessagePassing().propagate, "interop.MessagePassing"),
        (lambda: type("A", (nn.MessagePassing,), {"message": lambda s, x_i, x_j: 0}), "interop"),
        (lambda: tg.zeros(2).swapaxes, "transpose"),
        (lambda: tg.arange(2).repeat(2), "np.repeat.*tg.tile"),
        (lambda: tg.arange(2).mul_(0.5), "float"),
        (lambda: tg.Tensor(3), "tg.empty"),
        (lambda: tg.ones(2, 2) - tg.ones(2, 2).max(0), "amax"),
        (lambda: F.dropout(X, 0.5, True, 7), "rng="),
        (lambda: tg.gather(X, 1, [[-1]]), "index -1"),
        (lambda: nn.SAGEConv(2, 2)(X, EDGES, np.ones(2)), "no edge weights"),
        (lambda: nn.GCNConv(2, 2)(X, EDGES + 1), "names node 3"),
        (lambda: nn.GCNConv(2, 2)(X, tg.Tensor(EDGES)), "long"),
        (lambda: Forgetful()(X, EDGES), "pass norm="),
        (lambda: Plain()(X, tg.Graph(EDGES, edge_mask=[1, 0])), "edge_mask"),
        (lambda: tg.save(nn.Linear(2, 2), io.BytesIO()), "state_dict"),
        (lambda: tg.load(io.BytesIO(pickle.dumps({}))), "torch.load"),
        (lambda: tg.load(io.BytesIO()), "not a whole file"),
    ],
)
def test_what_is_refused_says_what_to_write(mistake, advice):
    with pytest.raises((AttributeError, TypeError, ValueError, IndexError), match=advice):
        mistake()


def test_dropout_draws_a_new_mask_when_inplace_is_given():
    first, second = (F.dropout(tg.ones(200), 0.5, True, False) for _ in range(2))
    assert not tg.equal(first, second)


@pytest.mark.parametrize("values", [[3, 0, 2], [[3, 0], [1, 2]], [[True, False, True]], [[0.5, 2]]])
@pytest.mark.parametrize(
    "name", ["max", "min", "repeat", "transpose", "squeeze", "sort", "nonzero", "std", "argsort"]
)
def test_a_call_that_numpy_takes_gives_numpys_result_or_asks(values, name):
    for args in [(), (0,), (1,), (2,), (-1,), (0, 1), (1, 0), (2, 0), (2, 1), (-1, -2)]:
        plain = np.array(values)
        ours = nn.Parameter(plain).data if plain.dtype == float else tg.tensor(values)
        try:
            expected = getattr(plain, name)(*args)
        except (TypeError, ValueError):
            continue
        try:
            np.testing.assert_equal(getattr(ours, name)(*args), expected)
            np.testing.assert_equal(ours, plain)
        except TypeError as error:
            assert "NumPy and PyTorch differ" in str(error) and plain.dtype != float


def test_comparisons_and_argmax_keep_numpys_meanings():
    x = tg.tensor([[1.0, 0.0], [0.0, 1.0]])
    assert (x.argmax(1)[:2] + 0).repeat(2).tolist() == [0, 0, 1, 1]
    assert (x != 0).max(0).tolist() == [True, True]
    rows, columns = (x > 0).nonzero()
    assert rows.tolist() == columns.tolist() == [0, 1]


def test_other_libraries_take_masks_and_indices():
    mask, pairs = tg.tensor([0.0, 1.0, 1.0]) > 0, tg.tensor(EDGES)
    assert np.flatnonzero(mask).tolist() == [1, 2]
    assert np.repeat(tg.arange(2), 2).tolist() == [0, 0, 1, 1]
    assert np.array_equal(np.tile(pairs, (2, 2)), np.tile(EDGES, (2, 2)))
    assert np.array_equal(np.kron(pairs, pairs), np.kron(EDGES, EDGES))
    assert eye_array(3, format="csr")[mask].toarray().tolist() == [[0, 1, 0], [0, 0, 1]]


def test_a_bare_integer_is_a_number_except_where_pytorch_reads_a_size():
    w = tg.Tensor(3, requires_grad=True)
    w.data = 4
    assert (w.item(), tg.autograd.as_tensor(3).item(), F.relu(2).item()) == (4, 3, 2)


@pytest.mark.parametrize("mode, validate", [("min", True), ("max", True), ("min", False)])
def test_fit_steps_a_plateau_schedule(mode, validate):
    karate = datasets.load("karate")
    task = train.NodeTask(karate.graph, splits.Split([0, 33], [1, 32], [2]))
    model, rates = models.GNN("gcn", 34, 4, 4, rng=0), []
    fitted, by_hand = (
        optim.ReduceLROnPlateau(optim.SGD(model.parameters(), lr=0.5), mode, 0.5, 1, 0.1)
        for _ in range(2)
    )

    def on_epoch(history):
        losses = history.val_loss if validate else history.train_loss
        by_hand.step((losses if mode == "min" else history.val_score)[-1])
        rates.append(by_hand.get_last_lr())
        assert fitted.get_last_lr() == rates[-1]

    options = {"scheduler": fitted, "validate": validate, "on_epoch": on_epoch}
    train.fit(model, task, fitted.optimizer, epochs=12, rng=0, **options)
    assert rates[-1] < rates[0]


def test_writing_through_data_is_seen_by_the_tape():
    layer, x = nn.Linear(2, 2), tg.ones(1, 2, requires_grad=True)
    out = layer(x).sum()
    layer.weight.data[0].fill_(5)
    assert layer.weight[0].tolist() == [5, 5]
    with pytest.raises(RuntimeError, match="has changed"):
        out.backward()


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.GATConv(2, 3, rng=5),
        lambda: nn.GINConv(nn.MLP([2, 3, 2]), train_eps=True),
        lambda: nn.GPSConv(2, nn.SAGEConv(2, 2)),
        lambda: models.GNN("sage", 2, 4, 2),
    ],
)
def test_reset_parameters_starts_afresh_in_the_same_tensors(build):
    model = copy.deepcopy(build())
    first, parameters = model.state_dict(), model.parameters()
    model.load_state_dict({name: np.full_like(value, 9) for name, value in first.items()})
    model.reset_parameters()
    assert list(map(id, model.parameters())) == list(map(id, parameters))
    for name, value in model.state_dict().items():
        was_drawn = len(np.unique(first[name])) > 1
        assert np.abs(value).max() < 9 and np.array_equal(value, first[name]) != was_drawn


def test_a_checkpoint_keeps_its_structure_and_survives_a_failed_save(tmp_path):
    saved = {1: (None, "é", 2.5), "mask": [np.array([True]), np.float32(2)], "best": float("inf")}
    tg.save(saved, tmp_path / "best.pt")
    with pytest.raises(TypeError):
        tg.save({"f": print}, tmp_path / "best.pt")
    assert repr(tg.load(tmp_path / "best.pt")) == repr(saved)
    assert [path.name for path in tmp_path.iterdir()] == ["best.pt"]


def test_a_tensor_buffer_is_saved_and_not_trained():
    model = nn.Linear(2, 2)
    model.register_buffer("scale", tg.ones(2))
    assert len(model.double().parameters()) == 2
    assert model.state_dict()["scale"].dtype == np.float64


def test_data_sets_offer_masks():
    data = datasets.NodeDataset("three", tg.Graph(EDGES), splits.Split([2], [0], [1]))
    assert (data.train_mask.tolist(), data.test_mask.long().tolist()) == ([0, 0, 1], [0, 1, 0])
