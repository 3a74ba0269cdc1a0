# %% [markdown]
# # 28. What a model can count
#
# **Can a GNN count the triangles in a graph, and if not, what can it count?**
#
# A chemist counts rings, and a sociologist triangles of friends. Say that a model *can count* a
# pattern if any two graphs that it confuses hold equally many copies. Then one pair of graphs is
# enough to prove that it cannot, whatever its weights.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import features, nn, theory, viz
from tinygnn.features import patterns
from tinygnn.theory import gallery

found = theory.can_count("gin", "triangle")
viz.draw_counterexample(found)
plt.show()

assert found.verdict == "cannot" and found.counts == (2, 0)
assert theory.compare(*found.pair.graphs, "gin").verdict == "cannot"

# %% [markdown]
# ## Message passing counts maps of trees
#
# A *homomorphism* sends the nodes of a pattern to nodes of a graph so that edges land on edges.
# Unlike a copy, it may use a node twice. For the path a-b-c, these are the walks of two steps, and
# two rounds of summing ones count those that start at each node.
#
# Any tree can be counted that way: sum from the leaves towards the root, and multiply where
# branches meet. A cycle cannot, because a message does not remember where it set out.

# %%
graph = gallery.graph("lecture")  # the triangle 0-1-4, and the tail 4-3-2
walks = nn.propagate(graph, nn.propagate(graph, np.ones(5))).numpy()

assert walks.tolist() == [5, 5, 2, 4, 6]
assert features.homomorphism_counts(graph, "p3", root=0).tolist() == walks.tolist()

# %% [markdown]
# ## From maps to copies
#
# A walk a-b-c is a path unless c is a. Merging those two nodes leaves one edge, an *image* of the
# pattern. So take the maps of the edge away: 22 walks - 10 = 12, which is 6 paths, each in two
# directions.
#
# Every pattern has such a formula, and a model can count its copies exactly when it can count the
# maps of *all* its images. The path of four nodes is a tree, but merging its ends makes a triangle.
# So GIN cannot count even that. Only stars are left.

# %%
for pattern in "p3", "p4":
    terms = patterns.images(patterns.parse(pattern)).items()
    print(pattern, "=", " ".join(f"{k:+d} {patterns.name(image)}" for image, k in terms))

assert features.subgraph_counts(graph, "p3", root=1).sum() == (22 - 10) / 2
assert theory.can_count("gin", "p4", homomorphisms=True).verdict == "can"
assert theory.can_count("gin", "p4").verdict == "cannot"
assert theory.can_count("gin", "star4").verdict == "can"

# %% [markdown]
# ## Stronger models
#
# The next tutorial builds two stronger networks. Both count the cycles of up to 7 nodes in a graph.
# They differ when asked how many pass through one given node.

# %%
for model in "gin", "subgraph-gnn", "ppgn":
    for root, where in (None, "in a graph"), (0, "at a node"):
        lengths = [
            k for k in range(3, 9) if theory.can_count(model, f"c{k}", root=root).verdict == "can"
        ]
        print(f"{model:13} {where:11} {lengths}")

# %% [markdown]
# Why not 8? Merging nodes of an 8-cycle can give four nodes that are all joined, K4, and that is
# beyond both. *Fürer's construction* turns any such obstacle into two graphs that look alike from
# everywhere, and differ by one twisted edge. On a triangle it gave the first figure. On K4 it gives
# the rook's graph and the Shrikhande graph of tutorial 9.

# %%
found = theory.can_count("ppgn", "c8")
print(found)
viz.draw_counterexample(found)
plt.show()

assert found.counts == (11952, 11688)

# %% [markdown]
# ## Add what is missing
#
# What a model cannot count, it can be told. One column with the number of K4s at each node lets a
# plain GIN separate those two graphs. A pattern of your own is written as walks along its edges.

# %%
rook, shrikhande = found.pair.graphs
assert features.clique_counts(tg.batch([rook, shrikhande]), 4)[[0, 16]].tolist() == [[6, 2], [6, 0]]

for extra, expected in ("cliques:3", "cannot"), ("subgraphs:0-1-2-3-0-2+1-3", "separates"):
    assert theory.compare(rook, shrikhande, "gin", features=extra).verdict == expected

# %% [markdown]
# ## Things to try
#
# 1. Run `tinygnn count paw`. Why does the subgraph GNN fail at just one of the paw's nodes?
# 2. `theory.can_count("gcn", "edge")` says "cannot". Look at its `pair`. Which feature helps?
# 3. Write the number of squares in a graph in terms of maps, and check it with `patterns.images`.
#
# **Read next:** `tinygnn/theory/counting.py`, then `tinygnn/features/patterns.py`.
