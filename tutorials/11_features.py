# %% [markdown]
# # 11. Features and virtual structure
#
# A GNN starts from a vector for each node. **What do you give it when the graph has none?** And
# what do you do when the nodes that must exchange messages are too far apart?
#
# Here are two triangles, joined through node 3.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import features, nn, transforms, viz

graph = tg.Graph.from_edges([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6)])
xy = np.array([[0, 1], [0, -1], [1.2, 0], [2.5, 0], [3.8, 0], [5, 1], [5, -1]])
viz.draw_graph(graph, labels=range(7), positions=xy, ax=viz.style.axes(size=(4.5, 2.2)))
plt.show()

# %% [markdown]
# ## The same number for everyone
#
# Give every node a 1. The sum of a node's messages is then its degree. But the mean of any number
# of ones is 1, and so is their maximum: with those, all nodes stay alike however deep the network.

# %%
ones = features.constant(graph)
for reduce in ("sum", "mean", "max"):
    print(f"{reduce:>4}", nn.propagate(graph, ones, reduce=reduce).numpy())

assert nn.propagate(graph, ones).numpy().tolist() == [2, 2, 3, 2, 3, 2, 2]
assert (nn.propagate(graph, ones, reduce="mean").numpy() == 1).all()

# %% [markdown]
# A one-hot id for each node goes to the other extreme. It tells all nodes apart, but what a model
# learns about "node 5" says nothing about node 5 of another graph.
#
# ## Numbers that describe a node's place
#
# Nodes 0 and 3 both have two neighbours. Work out two more features for them:
#
# - **Clustering** is the share of a node's pairs of neighbours that are linked. Node 0's one pair
#   is linked, so it has 1. Node 3's is not, so it has 0.
# - **Betweenness** is the share of shortest paths between other nodes that pass through it. Six
#   other nodes make 15 pairs. The 3 x 3 pairs from left to right all pass node 3: 9 / 15 = 0.6.
#
# PageRank and cycle counts, from tutorial 9, are features of the same kind.

# %%
names = ["degree", "clustering", "betweenness", "pagerank"]
x = features.compute(graph, ",".join(names))
assert np.allclose(x[[0, 3], :3], [[2, 1, 0], [2, 0, 0.6]])

_, axes = plt.subplots(2, 2, figsize=(8, 4.5), layout="constrained")
for ax, name, values in zip(axes.flat, names, x.T):
    kinds = np.unique(values.round(4), return_inverse=True)[1]  # equal values, equal colours
    labels = [f"{value:.3g}" for value in values]
    viz.draw_graph(graph, kinds, labels, positions=xy, title=name, node_size=900, ax=ax)
plt.show()

# %% [markdown]
# ## The same columns on a new graph
#
# These features have very different scales, and a one-hot degree has as many columns as the largest
# degree. A `Featurizer` fixes both on the training graph and reuses them on any other. Taking them
# from the test graph would *leak* test data into the model (tutorial 14), and would change what
# each column means.

# %%
featurizer = features.Featurizer.fit(graph, "onehot-degree,pagerank")
star = tg.Graph.from_edges([(0, leaf) for leaf in range(1, 10)])
print(featurizer.spec, featurizer(star).x[0], sep="\n")

assert featurizer(star).x.shape[1] == featurizer(graph).x.shape[1] == 5
assert featurizer(star).x[0, :4].tolist() == [0, 0, 0, 1]  # degree 9 counts as "3 or more"

# %% [markdown]
# ## Shortening the way
#
# A message moves one edge in each layer, so node 0's takes four layers to reach node 6. **Virtual
# edges** join the nodes that are two steps apart (in matrices, $A + A^2$), which halves that. A
# **virtual node** is joined to everyone, so no two nodes are more than two steps apart.

# %%
versions = {
    "as given": (graph, xy),
    "virtual edges": (
        transforms.add_virtual_edges(graph),
        xy + np.outer([0, 0, 0, 1, 0, 0, 0], [0, 2.4]),
    ),
    "virtual node": (transforms.add_virtual_node(graph), np.vstack([xy, [2.5, 3]])),
}
needed = []
_, axes = plt.subplots(1, 3, figsize=(10, 2.6), layout="constrained")
for ax, (name, (version, positions)) in zip(axes, versions.items()):
    needed.append(next(k for k in range(9) if 0 in transforms.k_hop(version, 6, k)))
    nodes, title = np.arange(version.num_nodes), f"{name}: {needed[-1]} layers from 0 to 6"
    viz.draw_graph(version, nodes // 7, nodes, positions=positions, title=title, ax=ax)
plt.show()

assert needed == [4, 2, 2]

# %% [markdown]
# ## Things to try
#
# 1. Compute all four features on a ring. Why can none of them tell its nodes apart? Can the
#    feature `laplacian`?
# 2. Add virtual edges to `star`. How many are there for d leaves? What does that mean for a social
#    network with a celebrity in it?
# 3. In a graph of authors and papers, whom does `add_virtual_edges(graph, among=authors)` join?
# 4. Run `tinygnn train air-usa --model sage --runs 5`, then add `--features degree,pagerank`.
#
# **Read next:** `tinygnn/features/ranking.py`, then `tinygnn/transforms/virtual.py`.
