# %% [markdown]
# # 4. A graph convolutional network
#
# In the 1970s a karate club of 34 members split in two, and Wayne Zachary had recorded who met whom
# outside it. **Told only the sides of the two leaders, can a network work out everybody else's?**
#
# ## One layer, by hand
#
# So far our layers had nothing to learn. A layer of a graph convolutional network (GCN; Kipf and
# Welling 2017) multiplies each message by a matrix $W$, the same for all nodes, and adds a *bias*
# $b$. These are its *parameters*.
#
# $$h'_v = b + \sum_{u} \frac{1}{\sqrt{d_u d_v}} \, W h_u$$
#
# Each node first gets a *loop*, an edge to itself, so that it does not forget its own row. The sum
# runs over the edges into $v$, and the *degree* $d_v$ counts them. Dividing by the degrees keeps
# the numbers of well-connected nodes from growing with each layer.
#
# On the path 0 - 1 - 2 the degrees, with loops, are 2, 3 and 2. With $x = [1, 2, 3]$, $W = 1$ and
# $b = 0$, node 0 gets $1 / \sqrt{2 \cdot 2} + 2 / \sqrt{3 \cdot 2} = 1.316$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, nn, optim, viz
from tinygnn.nn import functional as F

path = tg.Graph.from_edges([(0, 1), (1, 2)])
layer = nn.GCNConv(1, 1)  # rows of one number in, rows of one number out
layer.weight.data[:] = 1
h = layer([[1], [2], [3]], path)
print(h)
assert np.isclose(h[0].item(), 1 / 2 + 2 / np.sqrt(6))

# %% [markdown]
# ## The club
#
# We know nothing about the members themselves, so the features are the identity matrix: member
# $v$ has a 1 in column $v$, and zeros elsewhere (a *one-hot* row). `graph.y` holds each member's
# side, the *label*, but training may look only at those in `split.train`. We will score the
# network on those in `split.test`.

# %%
karate = datasets.load("karate")
graph, split = karate.graph, karate.split
print(graph)
viz.draw_graph(graph, graph.y, range(34), highlight=split.train, title="ring: a label we may use")
plt.show()

# %% [markdown]
# ## The network
#
# A `Module` is an object that finds the parameters in its attributes; calling it runs `forward`.
# Between the two layers stands `relu`, which is `max(h, 0)`. Without it, their two matrices would
# collapse into one. The last layer gives each node two scores, or *logits*, one for each side.


# %%
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.GCNConv(34, 16)
        self.second = nn.GCNConv(16, 2)

    def embed(self, x, graph):
        return F.relu(self.first(x, graph))

    def forward(self, x, graph):
        return self.second(self.embed(x, graph), graph)


tg.manual_seed(0)  # the parameters start at random
model = Net()
before = model(graph.x, graph).numpy()
embedded_before = model.embed(graph.x, graph).numpy()
print(model)

# %% [markdown]
# ## Training
#
# The *softmax*, $e^{z_k} / \sum_j e^{z_j}$, turns a node's logits $z$ into probabilities. The loss,
# *cross-entropy*, is minus the logarithm of the probability of the true side: 0.69 for a coin toss,
# and 0 for a sure and right answer. `Adam` is the gradient descent of tutorial 1, with a step size
# that adapts to each parameter. One pass over the training data is an *epoch*.

# %%
optimizer = optim.Adam(model.parameters(), lr=0.01)
losses = []
for _ in range(100):
    optimizer.zero_grad()  # forget the last gradients
    logits = model(graph.x, graph)  # all the nodes take part,
    loss = F.cross_entropy(logits[split.train], graph.y[split.train])  # but only two are scored
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

after = model(graph.x, graph).numpy()
predicted = after.argmax(axis=1)
accuracy = np.mean(predicted[split.test] == graph.y[split.test])
print(f"loss {losses[0]:.2f} -> {losses[-1]:.4f}; right for {accuracy:.0%} of the test members")
assert accuracy > 0.9

# %%
_, axes = plt.subplots(1, 3, figsize=(12, 4), width_ratios=[2, 3, 3], layout="constrained")
viz.style.axes(axes[0]).plot(losses, color=viz.style.colour(0))
axes[0].set(xlabel="epoch", ylabel="loss on the two leaders")
for ax, logits, when in zip(axes[1:], (before, after), ("before", "after")):
    guess = logits.argmax(axis=1)
    marks = np.where(guess == graph.y, "", "x")
    title = f"predictions {when} training\nring: labelled; x: wrong"
    viz.draw_graph(graph, guess, marks, highlight=split.train, title=title, ax=ax)
plt.show()

# %% [markdown]
# ## What it learnt
#
# The 16 numbers that the first layer gives a member are that member's *embedding*. To draw them, we
# keep the two directions in which they vary most (their *principal components*). The colours are
# the true sides. Training has pulled the sides apart, though it saw only the two ringed labels.

# %%
embedded_after = model.embed(graph.x, graph).numpy()
_, axes = plt.subplots(1, 2, figsize=(9, 4), sharex=True, sharey=True, layout="constrained")
for ax, h, when in zip(axes, (embedded_before, embedded_after), ("before", "after")):
    centred = h - h.mean(axis=0)
    points = centred @ np.linalg.svd(centred)[2][:2].T
    for side in 0, 1:
        viz.style.axes(ax).scatter(*points[graph.y == side].T, color=viz.style.colour(side))
    ax.scatter(*points[split.train].T, s=160, facecolors="none", edgecolors="black")
    ax.set(title=f"embeddings {when} training", xlabel="first component")
axes[0].set_ylabel("second component")
plt.show()

# The first component alone now gives nearly every member's side.
agreement = np.mean((points[:, 0] > 0) == graph.y)
assert max(agreement, 1 - agreement) > 0.85

# %% [markdown]
# ## Was it the graph?
#
# Two labels taught it about 32 other members. The gradient of each leader's loss flowed two hops
# back along the edges (tutorial 3), and changed the columns of $W$ that belong to those members.
# Take the edges away, and no gradient reaches any column but the leaders' own.

# %%
model.zero_grad()
no_edges = tg.Graph([], num_nodes=34)
F.cross_entropy(model(graph.x, no_edges)[split.train], graph.y[split.train]).backward()
reached = np.flatnonzero(np.abs(model.first.weight.grad).sum(axis=0))
assert reached.tolist() == [0, 33]

# %% [markdown]
# ## Things to try
#
# 1. Look at the neighbours of a member whom the network gets wrong. Would you have done better?
# 2. Use one layer, `nn.GCNConv(34, 2)`. Which members can no label reach?
# 3. Replace `GCNConv` by `nn.SAGEConv`, which averages the neighbours and gives the node's own row
#    a second matrix, or by `nn.GATConv`, which learns the edge weights.
# 4. `train.fit` is this loop, ready made, and `tinygnn train karate` runs it from a shell. It keeps
#    the epoch that did best on a third set of labels, `split.val`, so that the test labels
#    influence nothing.
#
# **Read next:** `tinygnn/nn/gcn.py`, then `tinygnn/train/loop.py`.
