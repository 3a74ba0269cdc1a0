# %% [markdown]
# # 7. Why mean and max fail
#
# Equal trees get equal embeddings. **Do different trees always get different ones?**
#
# That depends on the aggregator, which turns a node's messages into one vector. The messages are a
# *multiset*: their order means nothing, but their number does. Take two kinds of neighbour,
# a = (1, 0) and b = (0, 1), and three neighbourhoods.
#
# | neighbours | sum | mean | max |
# |---|---|---|---|
# | a, b | (1, 1) | (1/2, 1/2) | (1, 1) |
# | a, a, b, b | (2, 2) | (1/2, 1/2) | (1, 1) |
# | a, a, b | (2, 1) | (2/3, 1/3) | (1, 1) |

# %%
import matplotlib.pyplot as plt
import numpy as np

from tinygnn import nn, theory, viz
from tinygnn.theory import gallery

# Node 0 is the centre. It is of a third kind, c, so the features have a third column.
stars = {letters: gallery.neighbourhood("c", letters) for letters in ("ab", "aabb", "aab")}

_, axes = plt.subplots(1, 3, figsize=(9, 3), layout="constrained")
for ax, (letters, star) in zip(axes, stars.items()):
    viz.draw_graph(star, star.x.argmax(axis=1), "c" + letters, highlight=[0], ax=ax)
    ax.set_title("{" + ", ".join(letters) + "}")
plt.show()

for reduce, distinct in ("sum", 3), ("mean", 2), ("max", 1):
    rows = [nn.propagate(star, star.x, reduce=reduce).numpy()[0, :2] for star in stars.values()]
    print(reduce, *rows)
    assert len(np.unique(rows, axis=0)) == distinct

# %% [markdown]
# A sum keeps the multiset, a mean keeps the *proportions*, and a max keeps the *set*.
#
# ## No weights can repair it
#
# GraphSAGE is a layer that reduces its messages by a mean ("sage-mean") or a max ("sage-max"), and
# GIN is one that sums them. Could training make up for the difference?
#
# Put any function f before the aggregator. The mean of f(a), f(a), f(b), f(b) is still the mean of
# f(a), f(b). Put any function after it, and equal inputs still give equal outputs. `compare` makes
# this argument for all layers at once, in exact arithmetic, and answers "cannot". It answers
# "separates" only when it has found a network that does.

# %%
expected = {"sage-max": "cannot", "sage-mean": "cannot", "gin": "separates"}
for model, verdict in expected.items():
    found = theory.compare(stars["ab"], stars["aabb"], model, nodes=(0, 0))
    print(found, end="\n\n")
    assert found.verdict == verdict

assert theory.compare(stars["ab"], stars["aab"], "sage-mean", nodes=(0, 0)).verdict == "separates"

# %% [markdown]
# ## The smallest failures
#
# Let the computer search, first through multisets and then through all small graphs.

# %%
assert theory.smallest_multisets(confused_by="mean", separated_by="sum") == ("a", "aa")
assert theory.smallest_multisets(confused_by="max", separated_by="mean") == ("ab", "aab")
assert theory.smallest_multisets(confused_by="sum", separated_by="mean") is None

pair = theory.smallest_graphs(confused_by="sage-mean", separated_by="gin", connected=True)
_, axes = plt.subplots(1, 2, figsize=(6, 2.5), layout="constrained")
for ax, graph in zip(axes, pair.graphs):
    viz.draw_graph(graph, ax=ax)
plt.suptitle("the smallest pair that a mean confuses and a sum separates")
plt.show()

# %% [markdown]
# {a} against {a, a} is the case that matters in practice. When all nodes have the same feature, a
# mean cannot even count neighbours: to it, a path of three nodes is a triangle.
#
# ## GCN is not quite a mean
#
# GCN weighs the message from u to v by 1 / sqrt(degree[u] degree[v]), counting a loop at each node.
# The centre of a star with three leaves gets 1/4 + 3 / sqrt(8) = 1.31 times the feature, and a leaf
# gets 1/2 + 1 / sqrt(8) = 0.85 times. But where all degrees are equal the weights add up to 1, so a
# square ("c4", a cycle of four) looks like four nodes that are all joined ("k4"). "gcn-mean" is
# the GCN of many lectures, which takes a plain mean.

# %%
assert theory.compare("star3", "star3", "gcn", nodes=(0, 1)).verdict == "separates"
assert theory.compare("star3", "star3", "gcn-mean", nodes=(0, 1)).verdict == "cannot"
assert theory.compare("c4", "k4", "gcn", nodes=(0, 0)).verdict == "cannot"

# %% [markdown]
# ## Things to try
#
# 1. Add `features="degree"` to the last comparison. Does that also repair {a, b} and {a, a, b, b}?
# 2. Attention is a weighted mean, yet `"gat"` separates the first two stars. It also attends to the
#    node itself: write out the proportions.
# 3. A sum of plain numbers can fail too: 1 + 3 = 2 + 2. Why does that never happen to one-hot rows?
#
# **Read next:** `tinygnn/theory/aggregators.py`.
