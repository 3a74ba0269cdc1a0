# %% [markdown]
# # 14. Splits and leaks
#
# We fit on a *training* set, choose settings on a *validation* set, and report on a *test* set.
# With photographs, that is easy: a test photograph is simply not there in training. In a graph,
# every node sends messages to others. **What must be hidden, for a test score to be honest?**
#
# ## Nodes
#
# In the *transductive* setting, only the test nodes' labels are hidden. Their features and edges
# are used, and that is no leak: the question is about these very nodes. In the *inductive* setting,
# the question is about nodes yet to come, so they are cut out, edges and all. Here nodes 0 to 2 are
# for training, 3 and 4 for validation, and 5 and 6 for the test.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, metrics, splits, viz

tg.manual_seed(0)
edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 6), (6, 0), (1, 4), (3, 6)]
graph = tg.Graph.from_edges(edges, y=[0, 0, 0, 1, 1, 1, 1])
inductive = splits.inductive_node_split(graph, splits.Split([0, 1, 2], [3, 4], [5, 6]))
assert [stage.graph.num_edges // 2 for stage in inductive] == [3, 1, 1]  # 5 of the 10 are cut

xy, sets = viz.layout(graph), np.array([0, 0, 0, 1, 1, 2, 2])
kept = graph.select_edges(sets[graph.senders] == sets[graph.receivers])
_, axes = plt.subplots(1, 2, figsize=(7, 2.8), layout="constrained")
viz.draw_graph(graph, sets, range(7), positions=xy, title="transductive", ax=axes[0])
viz.draw_graph(kept, sets, range(7), positions=xy, title="inductive", ax=axes[1])
axes[0].figure.supxlabel("blue: training; orange: validation; green: test", fontsize=10)
plt.show()

# %% [markdown]
# ## Links, by hand
#
# To predict links is to guess which pairs of nodes are joined, so edges are both the input and the
# answer. A model that is shown the edge it must predict learns only to look it up. So there are
# four types of edge. Of our ten, take 4 message edges, 2 supervision edges, 2 for validation and 2
# for the test:
#
# | stage | messages pass along | predicts |
# |---|---|---|
# | train | the 4 message edges | the 2 supervision edges |
# | val | those 6 | the 2 validation edges |
# | test | those 8 | the 2 test edges |
#
# Each stage also asks about as many *negatives*, pairs without an edge. `stage.pairs` lists all its
# questions, and `stage.labels` says which are edges.

# %%
split = splits.link_split(graph, val=0.2, test=0.2, supervision=1 / 3)
assert [stage.graph.num_edges // 2 for stage in split] == [4, 6, 8]

_, axes = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
for name, stage, ax in zip(split._fields, split, axes):
    viz.draw_graph(stage.graph, labels=range(7), positions=xy, title=name, ax=ax)
    ends = xy[stage.positive]  # (two ends, edges, x and y)
    hidden = ax.plot(ends[..., 0], ends[..., 1], "--", color=viz.style.colour(5), zorder=1)
axes[0].figure.legend(hidden[:1], ["to predict"], loc="outside lower center", frameon=False)
plt.show()

# %% [markdown]
# ## A leak that looks like success
#
# In a graph whose edges were drawn by tossing coins, there is nothing to learn: any honest AUC is
# about a half (tutorial 13). An undirected edge is stored twice, as u → v and v → u. Watch what
# happens if we split the *stored* edges at random, and let the "model" just look for the way back.

# %%
random = datasets.block_model([300], p_in=0.03).graph


def auc_of_looking_back(stage):
    u, v = stage.pairs
    return metrics.roc_auc(stage.labels, stage.graph.to_scipy()[v, u])


parts = splits.random_split(random.num_edges)
seen = random.select_edges(parts.train)
negatives = np.array_split(splits.negative_edges(random, 600), 3, axis=1)
careless = splits.Stages(
    *(splits.LinkStage(seen, random.edge_index[:, p], n) for p, n in zip(parts, negatives))
)
careful = splits.link_split(random)

print("careless:", auc_of_looking_back(careless.test))
print("careful: ", auc_of_looking_back(careful.test))
assert auc_of_looking_back(careless.test) > 0.85 and auc_of_looking_back(careful.test) == 0.5

# %% [markdown]
# `splits.audit` names such mistakes, in any split.

# %%
print(*splits.audit(careless)[:2], sep="\n")  # the other stages have the same two
assert "reverse-edge" in {leak.kind for leak in splits.audit(careless)}
assert splits.audit(careful) == []

# %% [markdown]
# ## A quieter leak
#
# Give each node its degree as a feature, and *then* split. A node whose feature says 9, but which
# has 8 visible edges, is one end of a hidden edge. Compute features for each stage from its own
# graph, with `transformed`.


# %%
def with_degree(graph):
    return graph.replace(x=graph.in_degree[:, None])


def auc_of_counting(stage):
    missing = stage.graph.x[:, 0] - stage.graph.in_degree
    return metrics.roc_auc(stage.labels, missing[stage.pairs].prod(axis=0))


before = splits.link_split(with_degree(random))
after = splits.link_split(random).transformed(with_degree)
print("degrees before the split:", auc_of_counting(before.test))
print(splits.audit(before)[-1])
assert auc_of_counting(before.test) > 0.8 and auc_of_counting(after.test) == 0.5
assert splits.audit(after) == []

# %% [markdown]
# ## Things to try
#
# 1. Hide a half of the stored edges in the careless split, not a fifth. Predict the AUC first.
# 2. Use `features.pagerank` in place of the degree. Does the audit still notice?
# 3. Three epochs score 0.6, 0.8 and 0.7 on validation, and 0.9, 0.7 and 0.8 on the test set. Which
#    number do you report, and why is it not 0.9?
#
# **Read next:** `tinygnn/splits/links.py`, then `tinygnn/splits/leaks.py`.
