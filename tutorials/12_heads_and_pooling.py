# %% [markdown]
# # 12. Heads and pooling
#
# A GNN gives each node its embedding, a vector $h_v$. A question about a node can be answered
# from that vector alone. **How do we get an answer for a pair of nodes, or for a whole graph?** The
# last step of a model, which does that, is called its *head*.
#
# ## Pairs, by hand
#
# Take $h_0 = (1, 0)$, $h_1 = (1, 2)$ and $h_2 = (0, 3)$.
#
# | head | formula | for the pair (0, 1) | for (1, 0) |
# |---|---|---|---|
# | dot | $h_u \cdot h_v$ | 1 | 1 |
# | bilinear, with $W = [[0, 1], [0, 0]]$ | $h_u^T W h_v$ | 2 | 0 |
#
# A dot product gives one number, the same both ways. A bilinear head can tell direction, and with
# one $W$ for each class it can tell $k$ kinds of edge apart.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import models, nn, optim, splits, train, viz
from tinygnn.nn import functional as F

tg.manual_seed(0)
h = np.array([[1.0, 0], [1, 2], [0, 3]])
pairs = [[0, 1], [1, 0]]  # the first nodes of the pairs, then the second nodes

bilinear = nn.BilinearHead(2, 1)
bilinear.weights[0].data[:] = [[0, 1], [0, 0]]
assert nn.DotHead()(h, pairs).numpy().tolist() == [[1], [1]]
assert bilinear(h, pairs).numpy().tolist() == [[2], [0]]

# %% [markdown]
# A third head puts $h_u$ and $h_v$ end to end and applies a linear map. That is a number for $u$
# plus a number for $v$, so whatever the weights, every $u$ gets the same ranking of partners. It
# needs a hidden layer (`hidden_channels=`) before it can recommend anything personal.

# %%
every_pair = np.indices((3, 3)).reshape(2, -1)
rankings = nn.ConcatHead(2)(h, every_pair).numpy().reshape(3, 3).argsort(axis=1)
print(rankings)
assert (rankings == rankings[0]).all()

# %% [markdown]
# ## Graphs: one sum can lose too much
#
# For a graph, we *pool* its nodes' vectors into one, by their sum, mean or max (`nn.readout`). But
# $\{-1, -2, 0, 1, 2\}$ and $\{-10, -20, 0, 10, 20\}$ both sum to 0. So pool in two steps: take
# ReLU(sum) of the first two nodes and of the last three, and then of those two results.
#
# | graph | the two clusters | result |
# |---|---|---|
# | first | ReLU(-3) = 0 and ReLU(3) = 3 | **3** |
# | second | ReLU(-30) = 0 and ReLU(30) = 30 | **30** |
#
# To work on many graphs at once, `tg.batch` lays them side by side as one graph. No edge joins
# them, so no message does, and `.batch` says which graph each node came from.

# %%
path = tg.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)])
both = tg.batch([path, path])
x = np.array([-1, -2, 0, 1, 2, -10, -20, 0, 10, 20])
cluster = np.tile([0, 0, 1, 1, 1], 2)

sums, pooled = nn.cluster_pool(x, both, cluster)
assert nn.readout(x, both).numpy().tolist() == [0, 0]
assert F.relu(nn.readout(F.relu(sums), pooled)).numpy().tolist() == [3, 30]

rows = np.column_stack([np.tile(np.arange(5), 2), -both.batch])
viz.draw_graph(both, cluster, x, positions=rows, title="two clusters in each graph")
plt.show()

# %% [markdown]
# ## Who chooses the clusters?
#
# *DiffPool* learns them. A matrix $S$ has a row for each node, saying how much of it belongs to
# each cluster. The clusters get the features $S^T Z$ and the edges $S^T A S$. Products have
# gradients, so $S$ can be trained. Two extra losses guide it: the *link loss* $\|A - S S^T\|$ wants
# joined nodes to share a cluster, and the *entropy* of each row wants the node to make up its mind.
#
# Here those two losses alone, without any label, find three *cliques* (groups in which everyone
# is joined) in a ring.

# %%
cliques = [(5 * c + i, 5 * c + j) for c in range(3) for i in range(5) for j in range(i)]
ring = tg.Graph.from_edges([*cliques, (4, 5), (9, 10), (14, 0)])
scores = nn.Parameter(np.random.default_rng(0).normal(0, 0.1, (15, 3)))  # S = softmax(scores)
optimizer = optim.Adam([scores], lr=0.1)
for _ in range(100):
    optimizer.zero_grad()
    pooled = nn.diff_pool(np.ones((15, 1)), ring, scores, normalize=False)
    (pooled.link_loss + 0.1 * pooled.entropy_loss).backward()
    optimizer.step()

found = scores.argmax(1)
print("edges between the clusters:\n", pooled.graph.edge_count.numpy().reshape(3, 3).round())
viz.draw_graph(ring, found, title="the clusters that DiffPool's losses find")
plt.show()
assert len(set(found)) == 3 and (found == found[::5].repeat(5)).all()

# %% [markdown]
# Sharp clusters would give 20 on the diagonal (ten edges, in both directions) and 1 elsewhere. The
# printed matrix is a blur of that, because each node still belongs a little to the other clusters.
#
# In `models.DiffPool`, a second GNN computes the scores, so that they exist for graphs it has never
# seen. Here it learns to tell paths from cycles. A `GraphTask` has a label for each graph, and we
# keep a fifth of the graphs for validation and a fifth for the test.

# %%
graphs = []
for n in range(4, 34):
    for is_cycle in 0, 1:
        edges = [(i, (i + 1) % n) for i in range(n - 1 + is_cycle)]
        graph = tg.Graph.from_edges(edges, y=is_cycle)
        graphs.append(graph.replace(x=graph.in_degree[:, None]))

task = train.GraphTask(graphs, splits.random_split(60, 0.2, 0.2, stratify=np.arange(60) % 2))
model = models.DiffPool(1, 16, 2, clusters=3)
train.fit(model, task, epochs=30, progress=False)
accuracy = train.evaluate(model, task, "test").score
print("test accuracy:", accuracy)
assert accuracy > 0.9

# %% [markdown]
# ## Things to try
#
# 1. Change `cluster` to `[0, 1, 0, 1, 0]` in each graph. Are the two graphs still told apart?
# 2. Train the scores on the entropy alone. Why are the clusters now arbitrary?
# 3. Give `ConcatHead` a hidden layer, and look for weights with which the rankings differ.
#
# **Read next:** `tinygnn/nn/heads.py`, then `tinygnn/nn/pooling.py`.
