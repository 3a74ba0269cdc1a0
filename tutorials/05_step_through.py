# %% [markdown]
# # 5. Stepping through a network
#
# A network that runs without an error can still compute the wrong thing. **What exactly happened
# at this node, in this layer?** This tutorial is about the tools that answer that, and you can use
# them in all the others.
#
# ## By hand
#
# Take the path 0 - 1 - 2 of tutorial 4 again, with $x = [1, 2, 3]$, $W = 1$ and $b = 0$. Node 0
# gets the message $2 / \sqrt{3 \cdot 2} = 0.816$ from node 1, and $1 / \sqrt{2 \cdot 2} = 0.5$ from
# itself. If the loss is $10 h'_0$, the gradient 10 goes back along the same two edges, times the
# same coefficients: 4.08 to node 1 and 5 to node 0.
#
# Whatever runs inside `with Trace()` is recorded, and `explain` writes out one node's share. It
# calls the layer's input `h`, the messages `m`, their aggregate `a` and the output `h'`; a `d` in
# front means a gradient.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, models, nn, train, viz
from tinygnn.trace import Answer, Tape, Trace, detect_nan

path = tg.Graph.from_edges([(0, 1), (1, 2)])
x = tg.Tensor([[1], [2], [3]], requires_grad=True)
layer = nn.GCNConv(1, 1)
layer.weight.data[:] = 1

with Trace() as t:
    h = layer(x, path)
(10 * h[0]).backward()
t.explain(node=0, layer=0)

# %% [markdown]
# The same numbers are there as arrays, with a row for each edge of `t[0].graph`: the path, with
# the loops that the layer added.

# %%
into = t[0].edges_into(0)
assert t[0].graph.senders[into].tolist() == [1, 0]
assert np.allclose(t[0].messages[into].ravel(), [2 / np.sqrt(6), 1 / 2])
assert np.allclose(x.grad.ravel(), [5, 10 / np.sqrt(6), 0])

# %% [markdown]
# ## The tape of a layer
#
# Under the layer lie the operations of tutorial 1. Here the backward pass has been stopped at the
# sum over neighbours, so the weight is still waiting for its gradient. (`linear` is the product
# with $W$, and `index` is the `[0]`.)

# %%
tape = Tape((10 * layer(x, path)[0]).sum(), layer, x=x)
for step in tape:
    if step.op == "neighbour_sum":
        break
viz.draw_tape(tape)
plt.show()

# %% [markdown]
# ## Attention
#
# A graph attention network (GAT) does not take its coefficients from the degrees. It gives each
# edge a score, computed from the rows at its two ends, and a softmax turns the scores into each
# node into weights that sum to 1. `models.GNN` stacks layers as our `Net` did, and `train.fit` is
# the training loop of tutorial 4.

# %%
karate = datasets.load("karate")
graph = karate.graph
model = models.GNN("gat", in_channels=34, hidden_channels=4, out_channels=2, rng=0)
train.fit(model, train.NodeTask(graph, karate.split), epochs=30, progress=False)

with Trace() as t:
    logits = model(graph.x, graph)
answer = Answer(logits, graph.y, row=8)
answer.loss.backward()  # the cross-entropy of member 8 alone
print(t)
t.explain(node=8, layer=1)
assert np.isclose(t[1].attention[t[1].edges_into(8)].sum(), 1)

# %% [markdown]
# A `Page` shows all of that for every node. In a notebook it appears below; from a script, call
# `page.save("gat.html")` and open the file in a browser. Click on a node, and use the arrow keys.

# %%
sides = ["instructor's side", "officer's side"]
page = viz.Page(t, node=8, answer=answer, classes=graph.y, class_names=sides)
page

# %% [markdown]
# ## When it goes wrong
#
# This layer takes a mean by hand, and forgets that a node may have no neighbours. The 0 / 0 gives
# NaN, "not a number", which spreads to every weight in one step of training and hides where it
# began. `detect_nan` stops at the operation that made it, and gives the row, which is the node.


# %%
class Mean(nn.Module):
    def forward(self, x, graph):
        return nn.propagate(graph, x) / graph.in_degree[:, None]


try:
    with detect_nan():
        Mean()(x, tg.Graph.from_edges([(0, 1)], num_nodes=3))
except FloatingPointError as error:
    print(error)

# %% [markdown]
# Sizes that do not fit need no tool. Read the error's last two lines.

# %%
model.layers[1] = nn.GATConv(16, 2)
try:
    model(graph.x, graph)
except ValueError as error:
    print(error)

# %% [markdown]
# ## Things to try
#
# 1. Trace the `Agree` layer of tutorial 2. `explain` works out its equations from what it ran.
# 2. On the page, go to a backward step and click on members. Which get no gradient, and why? Then
#    go to the last step: which friendships decided member 8's side?
# 3. From a shell, run `tinygnn explain karate --model gin --node 8`. What does GIN's update do that
#    GAT's does not?
#
# **Read next:** `tinygnn/nn/gat.py`, beside the page. How a trace is recorded is in
# `tinygnn/trace/recorder.py`.
