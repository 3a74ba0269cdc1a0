"""No way of changing a value, a learning rate or a shared array gives a wrong number in silence."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinygnn as tg
from tinygnn import nn, optim
from tinygnn.autograd import record
from tinygnn.nn import functional as F


def leaf(values):
    return tg.Tensor(values, requires_grad=True)


def test_backward_after_loading_other_weights_is_refused():
    layer, x = nn.Linear(1, 1, bias=False), leaf([[1.0]])
    y = layer(x)
    layer.load_state_dict({"weight": [[100.0]]})
    with pytest.raises(RuntimeError, match="has changed since linear"):
        y.backward()
    assert x.grad is None and layer.weight.grad is None


def test_overwriting_a_constant_leaves_the_gradient_and_the_callers_array():
    array = np.array([3.0])
    w, x = leaf([2.0]), tg.Tensor(array)
    y = w * x
    x.copy_(100)
    y.backward()
    assert (w.grad, x.item(), array[0]) == (3, 100, 3)


def test_a_frozen_parameter_is_updated_and_stays_one():
    layer = nn.Linear(1, 1)
    layer.weight.requires_grad, before = False, layer.weight.item()
    with tg.no_grad():
        layer.weight *= 0.5
    assert layer.state_dict()["weight"] == np.float32(before / 2)


@pytest.mark.parametrize("make", [leaf, nn.Parameter, lambda a: requiring(tg.Tensor(a))])
def test_training_never_writes_into_the_callers_array(make):
    start = np.ones(2)
    w = make(start)
    w.sum().backward()
    optim.SGD([w], lr=1).step()
    w.data -= 1
    assert (start.tolist(), w.tolist()) == ([1, 1], [-1, -1])


def requiring(x):
    x.requires_grad = True
    return x


def test_a_layer_that_adds_in_place_leaves_the_graphs_features():
    class Residual(nn.MessagePassing):
        def update(self, aggregated, x):
            x += aggregated
            return x

    graph = tg.Graph([[0], [1]], x=np.ones((2, 1)))
    assert Residual()(graph.x, graph).tolist() == [[1], [2]] and (graph.x == 1).all()


def test_data_takes_a_tensor():
    layer = nn.Linear(3, 2)
    layer.weight.data = F.normalize(layer.weight.data)
    np.testing.assert_allclose(np.linalg.norm(layer.weight.data, axis=1), 1, rtol=1e-6)
    layer(np.ones((1, 3))).sum().backward()
    assert layer.weight.grad.shape == (2, 3)


def test_a_schedule_starts_from_a_rate_set_by_hand():
    optimizer = optim.SGD([leaf(1.0)], lr=1)
    schedule = optim.StepLR(optimizer, 1, 0.5)
    optimizer.param_groups[0]["lr"] = 0.01
    schedule.step()
    assert schedule.get_last_lr() == [0.005]


def test_every_name_of_a_tensor_sees_its_update():
    a = b = tg.Tensor([1.0, 2.0])
    row = a[1:]
    b += 1
    assert (a.tolist(), row.tolist()) == ([2, 3], [3])


def test_a_residual_sum_in_place_has_the_gradient_of_the_plain_one():
    def in_place(x):
        h = F.relu(x) * x
        h += h * h
        h[0] *= h[1]
        return h

    assert tg.gradcheck(in_place, np.array([0.5, 2.0, -1.0]))


def test_a_users_op_that_reads_a_tensor_after_its_update_is_refused():
    def square(x):
        return record(x.data**2, (x, lambda grad: grad * 2 * x.data))

    h = leaf([3.0]) * 1
    h += square(h)
    with pytest.raises(RuntimeError, match="since square used it"):
        h.backward()


def test_targets_and_conditions_may_be_reused_before_backward():
    x, classes, mask = leaf([[0.0, 0.0]]), np.array([0]), np.array([True, False])
    loss = F.cross_entropy(x, classes) + F.where(mask, x, 0).sum()
    classes[0], mask[:] = 1, False
    loss.backward()
    assert x.grad.tolist() == [[0.5, 0.5]]


def test_sizes_are_not_taken_for_values():
    with pytest.raises(TypeError, match="not sizes"):
        tg.Tensor(3, 4)


# Sequences of steps, each run word for word by both libraries.

STEPS = [
    "a = m.weight * c",
    "a = m(c)",
    "a = (b * b).exp() / 50",
    "b = a",
    "b = a.detach()",
    "b = a.T",
    "b = a.reshape(4).reshape(2, 2)",
    "b = m.weight.detach()",
    "b = c",
    "a += b * 1",
    "a *= m.weight",
    "b += 1",
    "b *= 0.5",
    "b[0] = a[1] * 2",
    "b[1] += m.bias",
    "a[:, 0] = 0.25",
    "c.copy_(c * 2 + 1)",
    "with lib.no_grad(): m.weight *= 0.5",
    "with lib.no_grad(): m.weight[0] = 0.125",
    "with lib.no_grad(): b -= 0.5",
    "m.weight.data = m.weight.data * 0.75",
    "m.load_state_dict({k: v * 0.5 + 1 for k, v in m.state_dict().items()})",
    "a.sum().backward(retain_graph=True)",
    "(a * b).sum().backward(retain_graph=True)",
    "opt.step()",
    "opt.zero_grad()",
    "schedule.step()",
    "opt.param_groups[0]['lr'] = 0.03",
]


def start(lib, layers, optimizers, schedules, tensor):
    m = layers.Linear(2, 2).double()
    m.load_state_dict({"weight": tensor([[0.5, -1], [0.25, 2]]), "bias": tensor([0.5, -0.5])})
    c, opt = tensor([[1, 0.5], [-0.5, 0.75]]), optimizers.Adam(m.parameters(), lr=0.1)
    schedule = schedules.CosineAnnealingLR(opt, 3)
    return {"lib": lib, "m": m, "c": c, "a": m(c), "b": c * 2, "opt": opt, "schedule": schedule}


def numbers(names):
    m = names["m"]
    tensors = [names["a"], names["b"], names["c"], m.weight, m.bias]
    grads = [[] if p.grad is None else p.grad.tolist() for p in (m.weight, m.bias)]
    return [*(x.tolist() for x in tensors), *grads, names["opt"].param_groups[0]["lr"]]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=600)
@given(st.lists(st.sampled_from(STEPS), min_size=3, max_size=12))
def test_any_sequence_of_updates_gives_pytorchs_numbers_or_an_error(steps):
    torch = pytest.importorskip("torch")
    ours = start(tg, nn, optim, optim, lambda x: tg.Tensor(np.array(x, float)))
    theirs = start(
        torch, torch.nn, torch.optim, torch.optim.lr_scheduler, lambda x: torch.tensor(x).double()
    )
    has_replaced_data = False
    for step in [*steps, "(a * b).sum().backward()"]:
        try:
            exec(step, theirs)
        except RuntimeError:
            return
        if has_replaced_data and "backward" in step:
            return  # PyTorch then uses the new weights for an old forward pass, which is wrong
        has_replaced_data |= ".data =" in step
        try:
            exec(step, ours)
        except RuntimeError:
            assert "backward" in step
            return
        for mine, other in zip(numbers(ours), numbers(theirs)):
            np.testing.assert_allclose(mine, other, rtol=1e-6, atol=1e-9, err_msg=step)
