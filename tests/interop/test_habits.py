"""Each line of habits.txt gives PyTorch's values, kinds and gradients, or fails with advice."""

from pathlib import Path

import numpy as np
import pytest

import tinygnn
from tinygnn import nn, optim

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LINES = Path(__file__).with_name("habits.txt").read_text().splitlines()[1:]
REFUSED = {
    "F.softmax(b)": "needs dim=",
    "F.normalize(b)": "needs dim=",
    "F.mse_loss(x[:,:1],x[:,0].detach())": "broadcasting",
    "F.prelu(b-1,mk([.1,.2,.3]))": "rows, columns",
    "F.cross_entropy(b.transpose(1,2),e[:,:3])": r"\(n, classes\)",
    "nn.BatchNorm1d(3)(b)": "rows, 3",
    "e.max(1)[1]": r"max\(dim=",
    "e.transpose(0,1)": "x.T",
    "y.repeat(2)": "tg.tile",
    "tg.randperm(5).sort()[0]": "NoneType",  # NumPy sorts in place
    "(x>1).nonzero().flatten()": "tg.nonzero",
}


def run(line, tg):
    def mk(values, requires_grad=True):
        return tg.tensor(np.array(values, np.float32), requires_grad=requires_grad)

    names = {"tg": tg, "nn": tg.nn, "F": tg.nn.functional, "optim": tg.optim, "mk": mk, "np": np}
    x, b = mk([[1, 5, 2, 0], [3, 1, 0, 2], [0, 1, 4, 2]]), mk(np.arange(24).reshape(2, 3, 4) / 10)
    y, e = tg.tensor([1, 0, 2]), tg.tensor([[0, 1, 1, 1], [1, 2, 1, 2]])
    result = eval(line, names | {"x": x, "b": b, "y": y, "e": e})
    found, loss = [], 0
    for part in result if isinstance(result, tuple | list) else [result]:
        if getattr(part, "requires_grad", False):
            loss = loss + (part * mk(np.cos(np.arange(part.numel())).reshape(part.shape))).sum()
        found.append(np.array(part.detach().numpy() if hasattr(part, "detach") else part))
    if not isinstance(loss, int):
        loss.backward()
    return found, [
        np.zeros(t.shape) if t.grad is None else np.array(t.grad.tolist()) for t in (x, b)
    ]


@pytest.mark.parametrize("line", LINES)
def test_habit(line):
    theirs, their_gradients = run(line, torch)
    if line in REFUSED:
        with pytest.raises((AttributeError, TypeError, ValueError), match=REFUSED[line]):
            run(line, tinygnn)
        return
    with np.errstate(all="ignore"):  # rsqrt meets a 0
        ours, our_gradients = run(line, tinygnn)
    assert [(a.shape, a.dtype) for a in ours] == [(a.shape, a.dtype) for a in theirs]
    for a, b in zip(ours + our_gradients, theirs + their_gradients):
        if a.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5)
        else:
            np.testing.assert_array_equal(a, b)


def twins(name, *args, **options):
    ours, theirs = getattr(nn, name)(*args, **options), getattr(torch.nn, name)(*args, **options)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    ours.load_state_dict(theirs.state_dict())
    return ours.double(), theirs.double()


def agree(ours, theirs, *arrays, **options):
    outputs = ours(*arrays, **options)
    given = {k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
    wanted = theirs(*map(torch.tensor, arrays), **given)
    for out in outputs, wanted:
        ((out[0] if isinstance(out, tuple) else out) ** 2).sum().backward()
    for a, b in zip(outputs, wanted):
        np.testing.assert_allclose(a.numpy(), b.detach(), atol=1e-9)
    for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
        np.testing.assert_allclose(a.grad, b.grad, atol=1e-9)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"attn_mask": ~np.tri(3, 5, dtype=bool), "key_padding_mask": np.eye(2, 5, 3, bool)},
        {"attn_mask": np.arange(60.0).reshape(4, 3, 5) % 7, "average_attn_weights": False},
    ],
)
def test_multihead_attention(batch_first, options):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=(2, n, 4) if batch_first else (n, 2, 4)) for n in (3, 5, 5)]
    agree(*twins("MultiheadAttention", 4, 2, batch_first=batch_first), *inputs, **options)


def test_gru_cell_and_embedding():
    rng = np.random.default_rng(0)
    agree(*twins("GRUCell", 3, 2), rng.normal(size=(4, 3)), rng.normal(size=(4, 2)))
    agree(*twins("GRUCell", 3, 2, False), rng.normal(size=(4, 3)))
    agree(*twins("Embedding", 5, 3, 1, 1.5), np.array([[0, 1], [4, 0]]))


@pytest.mark.parametrize(
    "name",
    ["xavier_uniform_", "xavier_normal_", "kaiming_uniform_", "kaiming_normal_", "orthogonal_"],
)
def test_initial_spread(name):
    tinygnn.manual_seed(0), torch.manual_seed(0)
    ours, theirs = (getattr(tg.nn.init, name)(tg.empty(60, 30, 5)) for tg in (tinygnn, torch))
    assert ours.std().item() == pytest.approx(theirs.std().item(), rel=0.05)


@pytest.mark.parametrize(
    "method, settings, schedule, arguments",
    [
        (
            "Adagrad",
            {"lr_decay": 0.1, "weight_decay": 0.1, "initial_accumulator_value": 1},
            "ExponentialLR",
            [0.9],
        ),
        ("RMSprop", {"momentum": 0.5, "weight_decay": 0.1}, "MultiStepLR", [[0, 3, 9], 0.5]),
        ("Adam", {}, "LambdaLR", [lambda epoch: min(1, (epoch + 1) / 8)]),
        ("SGD", {"momentum": 0.9}, "ReduceLROnPlateau", ["min", 0.5, 1, 0.2, "rel", 1]),
        ("AdamW", {}, "ReduceLROnPlateau", ["max", 0.5, 0, 0.1, "abs", 0, 0.01]),
    ],
)
def test_training_resumed_from_a_checkpoint(method, settings, schedule, arguments, tmp_path):
    def train(tg, stop):
        for epoch in range(14):
            if epoch in (0, stop):
                w = tg.tensor([1.0, -2.0, 3.0], dtype=tg.float64, requires_grad=True)
                optimizer = getattr(tg.optim, method)([w], lr=0.1, **settings)
                rates = getattr(tg.optim.lr_scheduler, schedule)(optimizer, *arguments)
            if epoch == stop:
                saved = tg.load(tmp_path / "run.pt", map_location="cpu")
                w.copy_(saved[0])
                optimizer.load_state_dict(saved[1])
                rates.load_state_dict(saved[2])
            optimizer.zero_grad(set_to_none=epoch % 2 == 0)
            (loss := (w.sin() + w * w).sum() + 5).backward()
            optimizer.step()
            rates.step(*[loss.item()] * (schedule == "ReduceLROnPlateau"))
            if stop:
                tg.save([w, optimizer.state_dict(), rates.state_dict()], tmp_path / "run.pt")
        return w.tolist()

    assert train(tinygnn, 6) == pytest.approx(train(torch, None), rel=1e-9)
    assert issubclass(getattr(optim, method), optim.Optimizer)
