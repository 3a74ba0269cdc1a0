# %% [markdown]
# # 1. Autograd in 40 lines
#
# A network learns by nudging each of its weights in the direction that lowers a *loss*: one number
# that says how wrong it is. That direction comes from the *gradient*, the slope of the loss with
# respect to each weight. **How can a program find all those slopes, when all we wrote is the
# computation itself?**
#
# ## By hand
#
# Take $x = 2$, $h = x \cdot x$ and $y = h + h \cdot h$. Forwards, $h = 4$ and $y = 20$. Now go
# backwards, and ask of each value: if it grew a little, how many times as much would $y$ grow?
#
# | value | how it reaches $y$ | its gradient |
# |---|---|---|
# | $y$ | it is $y$ | 1 |
# | $h$ | directly, and as each factor of $h \cdot h$ | 1 + 4 + 4 = 9 |
# | $x$ | as each factor of $h$ | 9 · 2 + 9 · 2 = 36 |
#
# That is the chain rule, and it has only two parts. *Each operation passes the gradient of its
# result back to its inputs. A value that was used several times adds up what comes back.*
#
# ## The 40 lines
#
# Each value remembers its inputs, and for each input a *backward function*, which turns the
# result's gradient into that input's share. The list of all values, in the order in which they were
# made, is called the *tape*.

# %%
import numpy as np

TAPE = []


class Value:
    def __init__(self, data, *inputs):
        self.data = np.asarray(data, float)
        self.grad = np.zeros_like(self.data)
        self.inputs = inputs  # pairs of (an input, its backward function)
        TAPE.append(self)

    def __add__(a, b):
        return Value(a.data + b.data, (a, lambda grad: grad), (b, lambda grad: grad))

    def __mul__(a, b):
        to_a, to_b = (lambda grad: grad * b.data), (lambda grad: grad * a.data)
        return Value(a.data * b.data, (a, to_a), (b, to_b))

    def __matmul__(a, b):
        to_a, to_b = (lambda grad: grad @ b.data.T), (lambda grad: a.data.T @ grad)
        return Value(a.data @ b.data, (a, to_a), (b, to_b))

    def relu(a):  # max(a, 0): the gradient passes only where a was positive
        return Value(np.maximum(a.data, 0), (a, lambda grad: grad * (a.data > 0)))

    def sum(a):
        return Value(a.data.sum(), (a, lambda grad: grad * np.ones_like(a.data)))

    def backward(self):
        self.grad = np.ones_like(self.data)
        # Whatever used a value was made after it. So, going from the newest to the oldest, each
        # gradient is complete by the time that it is passed on.
        while TAPE:
            value = TAPE.pop()
            for parent, backward_function in value.inputs:
                parent.grad = parent.grad + backward_function(value.grad)


# %%
x = Value(2)
h = x * x
y = h + h * h
y.backward()
print("gradient of h:", h.grad, " gradient of x:", x.grad)
assert (h.grad, x.grad) == (9, 36)

# %% [markdown]
# ## Is it right for matrices too?
#
# There is a slow way to find a slope that needs no calculus: move one weight a little, and see how
# far the loss moves. It costs two whole computations for *each* weight, where `backward` finds all
# the slopes in one. But it makes a good check.

# %%
rng = np.random.default_rng(0)
inputs, weights = rng.normal(size=(5, 3)), rng.normal(size=(3, 2))

w = Value(weights)
(Value(inputs) @ w).relu().sum().backward()


def loss_with(weights):
    return np.maximum(inputs @ weights, 0).sum()


for entry in np.ndindex(weights.shape):
    nudge = np.zeros_like(weights)
    nudge[entry] = 1e-6
    slope = (loss_with(weights + nudge) - loss_with(weights - nudge)) / 2e-6
    assert np.isclose(slope, w.grad[entry])

# %% [markdown]
# ## The same in tinygnn
#
# `tg.Tensor` is our `Value` with more operations and with broadcasting. Only tensors marked
# `requires_grad=True`, and what is computed from them, go on its tape. `y.backward()` runs the
# whole backward pass; a `Tape` lets us take it one step at a time.

# %%
import matplotlib.pyplot as plt

import tinygnn as tg
from tinygnn import viz
from tinygnn.trace import Tape

x = tg.Tensor(2.0, requires_grad=True)
h = x * x
y = h + h * h

tape = Tape(y, x=x, h=h, y=y)  # the keywords are names for the picture
_, axes = plt.subplots(1, 4, figsize=(10, 3), layout="constrained")
for number, ax in enumerate(axes, 1):
    print(tape.step())
    viz.draw_tape(tape, title=f"step {number}", ax=ax)
plt.show()
assert x.grad == 36

# %% [markdown]
# ## Learning is a loop around that
#
# Which $w$ makes $w \cdot [1, 2, 3]$ equal to $[3, 6, 9]$? Start anywhere, and keep taking a small
# step against the gradient. This is *gradient descent*, and the size of the step is the *learning
# rate*.

# %%
w = tg.Tensor(0.0, requires_grad=True)
for _ in range(30):
    loss = ((w * [1, 2, 3] - [3, 6, 9]) ** 2).mean()
    w.grad = None  # gradients add up, so forget the last one
    loss.backward()
    w.data -= 0.05 * w.grad
print(w)
assert abs(w.item() - 3) < 1e-3

# %% [markdown]
# ## Things to try
#
# 1. Give `Value` an `exp` method, and check it against a nudge.
# 2. In `Value.backward`, overwrite `parent.grad` instead of adding to it. Predict `x.grad` first.
# 3. Raise the learning rate from 0.05 to 0.25. Then put it back, and remove `w.grad = None`.
#
# **Read next:** `tinygnn/autograd/tape.py`, whose `backward` is the loop above, then
# `tinygnn/autograd/ops.py`, where each operation stands beside its backward functions.
