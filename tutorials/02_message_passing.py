# %% [markdown]
# # 2. Message passing
#
# An ordinary network takes a row of fixed length. But one node of a graph has two neighbours and
# the next has two hundred, in no particular order. **How can one function serve them all?**
#
# A graph neural network (GNN) keeps a row of numbers $h_v$ for each node $v$, starting from the
# node's *features* $x_v$. Each *layer* renews all the rows in three steps:
#
# 1. **Message.** Each edge $u \to v$ carries something from its sender $u$, at its simplest $h_u$.
# 2. **Aggregate.** Each node reduces what arrived to one row: the sum, the mean or the maximum.
# 3. **Update.** Each node makes its new row from that, and perhaps from its old one.
#
# ## By hand
#
# Here are four nodes, each holding one number. Node 2 receives 10, 20 and 80: their sum is 110,
# their mean 36.7 and their maximum 80. Work out the sums of the other three before you go on.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import nn, viz

graph = tg.Graph.from_edges([(0, 1), (0, 2), (1, 2), (2, 3)])
x = np.array([[10.0], [20.0], [40.0], [80.0]])  # a row for each node

_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.6), layout="constrained")
viz.draw_graph(graph, labels=range(4), highlight=[2], title="node numbers", ax=left)
viz.draw_graph(graph, labels=[10, 20, 40, 80], highlight=[2], title="features x", ax=right)
plt.show()

# %% [markdown]
# A `Graph` is a list of senders and a list of receivers. Each of our four undirected edges is
# stored twice, once in each direction. With those two lists, message passing is a short loop.

# %%
print("senders  ", graph.senders)
print("receivers", graph.receivers)

sums = np.zeros_like(x)
for u, v in zip(graph.senders, graph.receivers):
    sums[v] += x[u]
assert sums.ravel().tolist() == [60, 50, 110, 40]

# %% [markdown]
# ## The same in tinygnn
#
# `source` turns a row for each node into a row for each edge, by copying the sender's (`target`
# copies the receiver's). `aggregate` turns a row for each edge back into a row for each node.
# `propagate` does both at once, and faster. All of them return a `Tensor`; `.numpy()` gives its
# array.

# %%
messages = nn.source(graph, x)
print("messages", messages.numpy().ravel())
for reduce in ("sum", "mean", "max"):
    print(f"{reduce:8}", nn.aggregate(graph, messages, reduce).numpy().ravel().round(2))

assert np.array_equal(nn.aggregate(graph, messages, "sum").numpy(), sums)
assert np.array_equal(nn.propagate(graph, x).numpy(), sums)

# %% [markdown]
# The sum is also a matrix product. The *adjacency matrix* has $A_{uv} = 1$ for each edge
# $u \to v$, so the sums are $A^\top x$. Large graphs have mostly zeros there, which is why tinygnn
# stores only the edges.

# %%
A = graph.to_scipy().toarray()
print(A)
assert np.array_equal(A.T @ x, sums)

# %% [markdown]
# ## The numbering does not matter
#
# A sum ignores order. So if we renumber the nodes, each gets the same result as before, under its
# new number. This is called *permutation equivariance*, and it is the reason for the whole design.

# %%
new = np.array([2, 0, 3, 1])  # node v is now called new[v]
renumbered = tg.Graph(new[graph.edge_index])
moved_x = np.empty_like(x)
moved_x[new] = x
assert np.array_equal(nn.propagate(renumbered, moved_x).numpy()[new], sums)

# %% [markdown]
# ## Each layer reaches one edge further
#
# Give a 1 to the first node of a path, and let each node add what it receives to what it has.
# After $k$ layers the news has gone exactly $k$ edges, or *hops*.

# %%
path = tg.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)])
in_a_row = np.array([[v, 0] for v in range(5)])
h = np.array([1.0, 0, 0, 0, 0])

_, axes = plt.subplots(4, figsize=(5, 3.6), layout="constrained")
for k, ax in enumerate(axes):
    reached = (h > 0).astype(int)
    viz.draw_graph(path, reached, h.astype(int), positions=in_a_row, title=f"k = {k}", ax=ax)
    assert reached.sum() == k + 1
    h = h + nn.propagate(path, h).numpy()
plt.show()

# %% [markdown]
# ## A layer of your own
#
# `nn.MessagePassing` has the three steps as methods; override those that you want to change. This
# layer moves each node halfway towards the mean of its neighbours. Node 3 holds 80 and receives 40,
# so it should end at 60.


# %%
class Agree(nn.MessagePassing):
    def message(self, x, graph):
        return nn.source(graph, x) - nn.target(graph, x)  # how far the sender is ahead

    def update(self, aggregated, x):
        return x + aggregated / 2


h = Agree(aggr="mean")(x, graph)
print(h)
assert h[3].item() == 60

# %% [markdown]
# ## Things to try
#
# 1. Build the first graph with `directed=True`. Which node now gets no message? What is its sum?
# 2. Set every feature to 1. What does the sum compute? What do the mean and the maximum?
# 3. Apply `Agree` twenty times. What is left of the differences? Tutorial 10 returns to this.
#
# **Read next:** `tinygnn/nn/message_passing.py`.
