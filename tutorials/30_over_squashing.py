# %% [markdown]
# # 30. Over-squashing
#
# **Why can a node be within reach of a deep GNN, and still have no effect?**
#
# With k layers, a node depends on all nodes within k steps. But how much? The *influence* of u on v
# is the size of the derivative of v's output with respect to u's features, and autograd gives it.
#
# Take layers that only average a node with its neighbours. On the path 0-1-2, node 2 gives node 1 a
# weight of 1/2, and node 1 gives node 0 a weight of 1/3. After two layers the influence of 0 on 2
# is their product.

# %%
import matplotlib.pyplot as plt
import numpy as np

from tinygnn import models, nn, theory, train, transforms, viz
from tinygnn.theory import gallery


def averaging(x, graph, depth=2):
    for _ in range(depth):
        x = nn.propagate(transforms.add_self_loops(graph), x, reduce="mean")
    return x


assert np.isclose(theory.influence(averaging, gallery.path(3), 2)[0], 1 / 6)

# %% [markdown]
# ## A bottleneck
#
# A *barbell* is two cliques and a bridge. All information from one clique must cross the bridge in
# one row of fixed width, and is averaged with ten other rows at each end. That is *over-squashing*.
#
# Two repairs shorten the way: a virtual node that is joined to all others, and *rewiring*, which
# adds a few well-chosen edges. Here is the influence on the ringed node in one five-layer GCN.

# %%
barbell, source, target = theory.barbell(10, 3), 8, 21  # five steps apart
graphs = {
    "barbell": barbell,
    "virtual node": transforms.add_virtual_node(barbell),
    "ten new edges": theory.rewire(barbell, 10),
}
gcn, share = models.GNN("gcn", 1, 16, 4, num_layers=5, act="tanh", rng=0), {}

ring = np.exp(2j * np.pi * (np.arange(10) + 1) / 10)
points = np.concatenate([ring - 3, [-0.7, 0.7], 3 - ring[::-1], [2j]])  # the last: the virtual node
xy = np.column_stack([points.real, points.imag])

_, axes = plt.subplots(3, figsize=(7, 7), layout="constrained")
for ax, (name, graph) in zip(axes, graphs.items()):
    influence = theory.influence(gcn, graph, target)
    viz.draw_influence(graph, influence, target, positions=xy[: graph.num_nodes], title=name, ax=ax)
    share[name] = influence[source] / influence.sum()
plt.show()

assert 0 < 10 * share["barbell"] < min(share["virtual node"], share["ten new edges"])

# %% [markdown]
# ## Seeing it in the graph alone
#
# Let each edge be a resistor of 1 ohm. Resistances in a row add up, and parallel paths lower the
# total, so the *effective resistance* is high where two nodes are joined by few, long paths. The
# bridge has 3. Between two nodes of a clique of n it is 2 / n. That makes 0.2 + 3 + 0.2.
#
# The *spectral gap* is one number for the whole graph, near 0 if there is a bottleneck anywhere.
# `rewire` chose each edge so that it most lowers the resistance summed over all pairs.

# %%
for name, graph in graphs.items():
    resistance, gap = theory.effective_resistance(graph)[source, target], theory.spectral_gap(graph)
    print(f"{name:13} resistance {resistance:.2f}   gap {gap:.3f}   influence {share[name]:.0e}")

assert np.isclose(theory.effective_resistance(barbell)[source, target], 3.4)

# %% [markdown]
# ## Depth does not help
#
# Now a task. In many copies of the graph, every node gets one of four classes at random, and the
# target must name the class of the source. A guess scores 0.25. Two layers cannot reach the source
# across the bridge. Five can, and so can eight, but they do no better here. (With more data and
# epochs, eight recover part of the signal for some seeds.)


# %%
def accuracy(graph, depth):
    data = theory.transfer_task(graph, source, target, copies=400, rng=0)
    model = models.GNN("gin", 8, 16, 4, num_layers=depth, rng=0)
    task = train.NodeTask(data.graph, data.split)
    train.fit(model, task, epochs=100, progress=False, rng=0)
    return train.evaluate(model, task).score


deep = {depth: accuracy(barbell, depth) for depth in (2, 5, 8)}
repaired = {name: accuracy(graphs[name], 3) for name in ("virtual node", "ten new edges")}
print("barbell, by depth:", deep, "\nthree layers:", repaired)

assert max(deep.values()) < 0.45 and min(repaired.values()) > 0.6

# %% [markdown]
# This is not the over-smoothing of tutorial 10, and the cures pull against each other: a larger
# spectral gap lets messages through, and also makes all nodes alike in fewer layers.

# %%
assert theory.smoothing_rate(graphs["virtual node"]) < theory.smoothing_rate(barbell)

# %% [markdown]
# ## Things to try
#
# 1. `theory.barbell(2, 3)` is a path with the same five steps from node 0 to node 5. Train on it.
#    How much of the failure was the distance, and how much the cliques?
# 2. Rewire with 1, 2, 4 and 8 edges, and plot the spectral gap.
# 3. Draw the influence in a trained model. Does the source stand out from its clique?
#
# **Read next:** `tinygnn/theory/squashing.py`, then `tinygnn/theory/bottleneck.py`.
