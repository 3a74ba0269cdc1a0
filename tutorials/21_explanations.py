# %% [markdown]
# # 21. Explanations
#
# A trained GNN says that a node has class 3. **Which edges made it say so?**
#
# Put a *gate* on each edge: at 1 the edge is there, and at 0 it is gone. The prediction is then a
# function of the gates, and autograd can differentiate it. Take a layer that adds up a node's own
# value and its neighbours'. Node 0 gets $0 + 2 g_1 + 5 g_2$, so the gradients are 2 and 5.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, explain, metrics, models, nn, splits, train, transforms, viz

tg.manual_seed(0)
star = tg.Graph([[1, 2], [0, 0]], x=[[0.0], [2.0], [5.0]])
add_up = nn.GINConv(nn.Identity())
gates = tg.Tensor([1.0, 1.0], requires_grad=True)
add_up(star.x, star.replace(edge_mask=gates))[0].sum().backward()

assert gates.grad.tolist() == [2, 5]
assert explain.edge_gradients(add_up, star, node=0).importance.tolist() == [2, 5]

# %% [markdown]
# ## A graph in which we know the answer
#
# BA-Shapes hangs five-node houses on a random graph. A node's class is its place: outside (0), or
# the middle (1), bottom (2) or roof (3) of a house. There are no features. So a house node ought
# to be explained by the six edges of its house.

# %%
graph = datasets.ba_shapes(base_nodes=60, houses=20).graph
task = train.NodeTask(graph, splits.random_split(graph.num_nodes))
model = models.GNN("gin", 1, 20, 4, num_layers=3, head_layers=1)
train.fit(model, task, epochs=300, progress=False)
assert train.evaluate(model, task).score > 0.85

# %% [markdown]
# A gradient knows only about tiny changes. GNNExplainer asks for more: which few edges are enough?
# It freezes the weights and *trains the gates*, to keep the answer while paying for each open gate:
#
# $$\text{loss} = \text{how far the output has moved} + \lambda \sum_e g_e$$
#
# The paper measures the first term by the cross-entropy of the predicted class, and also pushes
# each gate towards 0 or 1. `**explain.PAPER` does that. The default is the squared distance.

# %%
methods = {"gradients": explain.edge_gradients, "GNNExplainer": explain.gnn_explainer}
roof = 64
_, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for ax, (name, method) in zip(axes, methods.items()):
    viz.draw_explanation(method(model, graph, roof), top=6, classes=graph.y, title=name, ax=ax)
plt.show()

# %% [markdown]
# One picture proves little. Rank the edges within the model's reach by importance, and ask how
# often one of the house comes before one outside it: the AUC. Guessing gets 0.5.

# %%
house = np.r_[np.full(60, -1), np.arange(100) // 5]
for name, method in methods.items():
    areas = []
    for node in range(60, 70):
        in_reach = np.isin(graph.receivers, transforms.k_hop(graph, node, 2))
        is_wall = (house[graph.edge_index] == house[node]).all(axis=0)
        importance = method(model, graph, node).importance
        areas.append(metrics.roc_auc(is_wall[in_reach], importance[in_reach]))
    print(f"{name}: AUC {np.mean(areas):.2f}")
    assert np.mean(areas) > 0.7

# %% [markdown]
# ## What an explanation is not
#
# It describes the model, not the world. This model may know a house by the edge that joins it to a
# hub; an explainer that marks that edge is right, and loses AUC for it. And a graph with half-open
# gates is unlike any that the model was trained on.
#
# ## Things to try
#
# 1. Explain an *untrained* model. What AUC does it get merely because near edges matter more?
# 2. Remove the edges `explanation.top(3)` in both directions. Does the class change? And after
#    removing three others?
# 3. Train a `models.GraphClassifier`, and explain one graph by leaving out `node`.
#
# **Read next:** `tinygnn/explain/gnn_explainer.py`, then `tinygnn/explain/gradients.py`.
