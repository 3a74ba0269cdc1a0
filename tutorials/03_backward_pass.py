# %% [markdown]
# # 3. The backward pass of message passing
#
# Tutorial 1 showed that each operation needs a backward function. Tutorial 2 added a new
# operation, the sum over neighbours. **What is its backward function?**
#
# ## By hand
#
# Take three directed edges, each with a weight $w$ that multiplies its message:
#
# $$h_2 = 2 x_0 + 3 x_1 \qquad h_3 = 4 x_1 \qquad \text{loss} = h_2 + 10 h_3$$
#
# The gradient of $h_2$ is 1 and that of $h_3$ is 10. Node 0 reached the loss only through node 2,
# so its gradient is 2 · 1 = 2. Node 1 reached it through both, so it gets 3 · 1 + 4 · 10 = 43.
#
# Look at what we just did: each receiver sent its gradient back along the edge, times the edge's
# weight, and each sender summed what arrived. **The backward pass is message passing along the
# reversed edges.**

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import nn, viz

graph = tg.Graph.from_edges([(0, 2), (1, 2), (1, 3)], directed=True)
x = tg.Tensor([5, 7, 0, 0], requires_grad=True)
w = tg.Tensor([2, 3, 4], requires_grad=True)

h = nn.propagate(graph, x, weight=w)
loss = h[2] + 10 * h[3]
loss.backward()
assert x.grad.tolist() == [2, 43, 0, 0]

reversed_graph = tg.Graph(graph.edge_index[::-1])  # senders and receivers change places
h_grad = np.array([0, 0, 1, 10])
assert np.array_equal(nn.propagate(reversed_graph, h_grad, weight=w).numpy(), x.grad)

# %%
places = np.array([[0, 1], [0, 0], [1.5, 1], [1.5, 0]])  # nodes 0 and 1 left, 2 and 3 right
sides = [0, 0, 1, 1]
_, axes = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
for ax, drawn, numbers, title in [
    (axes[0], graph, x.numpy() + h.numpy(), "forward: x (left) makes h (right)"),
    (axes[1], reversed_graph, x.grad + h_grad, "backward: h's gradient makes x's"),
]:
    viz.draw_graph(drawn, sides, numbers.astype(int), positions=places, title=title, ax=ax)
    for ends, weight in zip(graph.edge_index.T, w.numpy()):
        ax.text(*places[ends].mean(axis=0) + [-0.1, 0.06], f"× {weight:g}")
plt.show()

# %% [markdown]
# In matrix terms, the forward pass is $h = A^\top x$, with the weights in $A$, and the backward
# pass is $dx = A \, dh$. Here and in the source, $dh$ is short for the gradient of the loss with
# respect to $h$.
#
# ## The weights have gradients too
#
# Weight $w_{uv}$ multiplied $x_u$ on the way into $h_v$, so $dw_{uv} = x_u \cdot dh_v$: what the
# sender sent, times how much the receiver mattered. We gave the senders $x_0 = 5$ and $x_1 = 7$, so
# that is 5 · 1, 7 · 1 and 7 · 10. This is how a network can learn how to weigh its neighbours,
# which is called *attention*.

# %%
print(w.grad)
assert w.grad.tolist() == [5, 7, 70]

# %% [markdown]
# ## Write the operation yourself
#
# `record` takes a result and a backward function for each input, as `Value` did in tutorial 1.
# These work on plain arrays, which a tensor keeps in `.data`. `tg.gradcheck` nudges for us.

# %%
from tinygnn.autograd import record


def send(senders, receivers, weights, rows):
    out = np.zeros_like(rows)
    for u, v, weight in zip(senders, receivers, weights):
        out[v] += weight * rows[u]
    return out


def my_propagate(x, w):
    u, v = graph.senders, graph.receivers
    return record(
        send(u, v, w.data, x.data),
        (x, lambda grad: send(v, u, w.data, grad)),  # the same function, the other way
        (w, lambda grad: x.data[u] * grad[v]),
    )


assert tg.gradcheck(my_propagate, [x, w])

# %% [markdown]
# ## Mean and maximum
#
# Node 2 gets 5 and 7. A sum gives both senders its whole gradient, and a mean gives each a half.
# A maximum gives everything to the winner: changing the 5 a little would change nothing.

# %%
for reduce, expected in [("sum", [1, 1]), ("mean", [0.5, 0.5]), ("max", [0, 1])]:
    x.grad = None
    nn.propagate(graph, x, reduce=reduce)[2].backward()
    print(f"{reduce:5} gives nodes 0 and 1 the gradients", x.grad[:2])
    assert x.grad[:2].tolist() == expected

# %% [markdown]
# ## Things to try
#
# 1. Forget to reverse the edges in `my_propagate`, and read what `gradcheck` says. Why would the
#    mistake go unnoticed on an undirected graph without weights?
# 2. Set both features to 7. Who wins the maximum now?
# 3. Propagate twice along a path, and call `backward` on one node. Which nodes get a gradient?
#
# **Read next:** `tinygnn/autograd/edge_ops.py`, which holds these backward functions, then
# `tinygnn/sparse/edges.py`, which replaces the loop in `send` by a sparse matrix product.
