# %% [markdown]
# # 20. Label propagation, and when a graph helps
#
# A GNN reads features and edges, and its score does not say which of them earned it. **Did the
# graph help?** To find out, try each alone: an MLP reads only the features, and label propagation
# only the edges.
#
# ## Spreading labels
#
# Known nodes start with a one-hot row $y$, and the others with zeros. Then, again and again,
#
# $$h \leftarrow \alpha D^{-1/2} A D^{-1/2} h + (1 - \alpha) y$$
#
# Take the path 0 - 1 - 2 - 3, with classes 0 and 1 at its ends, and $\alpha = 1/2$. After one
# step, node 1 has $\frac12 \cdot 1 / \sqrt{1 \cdot 2} = 0.354$ of class 0, and none of class 1.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, experiment, features, shallow, viz

tg.manual_seed(0)
path = tg.Graph.from_edges([(0, 1), (1, 2), (2, 3)])
h = shallow.label_propagation(path, [0, -1, -1, 1], known=[0, 3], alpha=0.5, steps=1)
assert np.allclose(h[1], [0.354, 0], atol=1e-3)

club, leaders = datasets.karate().graph, [0, 33]
_, axes = plt.subplots(1, 3, figsize=(11, 3.5), layout="constrained")
for ax, steps in zip(axes, [0, 1, 50]):
    h = shallow.label_propagation(club, club.y, leaders, steps=steps)
    guess = np.where(h.any(axis=1), h.argmax(axis=1), 7)  # grey until a label arrives
    viz.draw_graph(club, guess, highlight=leaders, title=f"steps: {steps}", ax=ax)
plt.show()

assert (guess == club.y).mean() > 0.9

# %% [markdown]
# Two labels, no weights, and nearly every member is right. It works because friends take the same
# side: the graph has *homophily*.
#
# ## Measuring homophily
#
# Edge homophily is the share of edges within a class: on the path with classes 0, 0, 1, 1 it is
# 2/3. But random edges would get 1/2 there, and more if one class were larger. *Adjusted*
# homophily takes that chance out: (2/3 - 1/2) / (1 - 1/2) = 1/3.

# %%
assert np.isclose(features.edge_homophily(path, [0, 0, 1, 1]), 2 / 3)
assert np.isclose(features.adjusted_homophily(path, [0, 0, 1, 1]), 1 / 3)

# %% [markdown]
# ## From friendly edges to random ones
#
# Keep the features as they are, and move the edges from within the classes to between them.

# %%
names, homophily, scores = ["mlp", "label-propagation", "gcn", "sage"], [], []
x = datasets.block_model([100] * 3, noise=2.5, rng=0).graph.x
for share in 0.9, 0.6, 1 / 3, 0.1:
    p_in, p_out = 0.08 * share, 0.04 * (1 - share)
    graph = datasets.block_model([100] * 3, p_in, p_out, rng=0).graph.replace(x=x)
    data = datasets.NodeDataset("blocks", graph)
    table = experiment.compare(data, names, 3, epochs=40, hidden=16, progress=False)
    homophily.append(features.adjusted_homophily(graph))
    scores.append([row["test_mean"] for row in table.summary()["models"]])
print(table)

ax = viz.style.axes(size=(6, 3.5))
ax.plot(homophily, scores, marker="o", label=names)
ax.set(xlabel="adjusted homophily", ylabel="test accuracy")
ax.legend(frameon=False)
plt.show()

mlp, propagation, gcn, sage = np.transpose(scores)
assert gcn[0] > mlp[0] + 0.1 and gcn[2] < mlp[2] - 0.05 and sage[2] > gcn[2]
assert propagation[0] > 0.9 and propagation[2] < 0.45

# %% [markdown]
# At 0 the edges are noise, and **the GCN is worse than no graph at all**: it averages a node's own
# features away. GraphSAGE keeps separate weights for the node itself, so it loses less. Below 0 the
# edges say something again, though not "be like me", and label propagation cannot use that.
#
# In the printed table every model had the same splits. So the differences are taken run by run,
# which cancels the luck of the split. One of under two standard errors (se) shows nothing.
#
# ## Things to try
#
# 1. Add `"correct-and-smooth"`, which spreads an MLP's errors and then its guesses. Where does it
#    match the GCN?
# 2. With two classes and no edge within a class, is the graph useless? To which models?
# 3. Links have their own baselines. Run `tinygnn train karate --task link`, and read the last line.
#
# **Read next:** `tinygnn/shallow/propagation.py`, then `tinygnn/features/homophily.py`.
