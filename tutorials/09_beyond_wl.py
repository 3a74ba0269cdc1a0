# %% [markdown]
# # 9. Beyond WL
#
# **What does even GIN miss, and which extra features help?**
#
# Here are the carbon skeletons of two molecules. In each, two nodes have degree 3, four are next to
# those, and four are further out. Check that nodes of one colour have the same colours around them
# in both graphs. Then no further round can split a class, and WL has failed.

# %%
import matplotlib.pyplot as plt
import numpy as np

from tinygnn import features, theory, viz, wl
from tinygnn.models import GraphClassifier
from tinygnn.theory import gallery

hexagons, pentagons = both = gallery.pair("hexagons-pentagons").graphs
colours = wl.stable_colours(both).reshape(2, 10)

_, axes = plt.subplots(1, 2, figsize=(7, 2.5), layout="constrained")
for ax, graph, classes in zip(axes, both, colours):
    viz.draw_graph(graph, classes, range(10), ax=ax)
plt.suptitle("two different graphs with the same stable WL colours")
plt.show()

assert not wl.distinguishes(hexagons, pentagons)
assert theory.compare(hexagons, pentagons, "gin").verdict == "cannot"

# %% [markdown]
# ## Do not ask the floats
#
# A `GraphClassifier` runs a GNN and sums the nodes' rows into one for the graph. Run it on both
# molecules, and the outputs often differ all the same. The nodes are added up in another order,
# which rounds differently.
#
# Given your own model, `compare` also runs it on shuffled copies of each graph, and counts a
# difference only if it is far larger than what shuffling does.

# %%
models = [GraphClassifier("gin", 1, 32, 8, num_layers=4, rng=seed) for seed in range(10)]
gaps = [
    abs(m(hexagons.x, hexagons).numpy() - m(pentagons.x, pentagons).numpy()).max() for m in models
]
print(np.count_nonzero(gaps), "of 10 random networks give different floats, by up to", max(gaps))

assert all(theory.compare(hexagons, pentagons, model).verdict != "separates" for model in models)

# %% [markdown]
# ## PageRank does not get there
#
# A node's *PageRank* is the share of time that a walker spends there, who follows random edges and
# now and then jumps to any of the N nodes. That depends on the whole graph, so as a feature it may
# seem to know more. But it is computed by repeating
#
#     rank[v] = 0.15 / N + 0.85 * sum over neighbours u of rank[u] / degree[u]
#
# from equal ranks, and that is message passing. Nodes of one colour get one rank.

# %%
ranks = np.stack([features.pagerank(graph) for graph in both])
for colour in range(3):
    print("colour", colour, ranks[colours == colour].round(4))
    assert np.ptp(ranks[colours == colour]) < 1e-9

assert theory.compare(hexagons, pentagons, "gin", features="pagerank").verdict == "cannot"

# %% [markdown]
# ## Cycle counts do
#
# A feature helps only if message passing could not have computed it. A computation tree does not
# show when a walk has come back to its start, so tell each node how many cycles it lies on. Node 0
# is on two hexagons in one graph, and on one pentagon in the other.

# %%
assert features.cycle_counts(hexagons, 6)[0].tolist() == [0, 0, 0, 2]  # lengths 3, 4, 5, 6
assert features.cycle_counts(pentagons, 6)[0].tolist() == [0, 0, 1, 0]

verdict = theory.compare(hexagons, pentagons, "gin", features="cycles:6")
print(verdict)
assert verdict.verdict == "separates"

# %% [markdown]
# *Closed walks*, the diagonal of the powers of the adjacency matrix, are cheaper and are often
# called cycle counts too. They differ, because a walk may repeat nodes: a triangle has no cycle of
# length 4, but six closed walks of that length from each node.

# %%
assert features.closed_walks(gallery.cycle(3), 4)[0].tolist() == [0, 2, 2, 6]

# %% [markdown]
# ## A stronger test, and its limit
#
# A relative of WL, called 2-FWL, colours *pairs* of nodes: (u, v) gets the colours of (u, w) and
# (w, v) for every w, at a cost of N^3 for each round. It separates the molecules. It fails on the
# rook's graph (the squares of a 4 x 4 board, joined if a rook can move between them) and the
# Shrikhande graph. In both, 16 nodes have 6 neighbours each, and any two have 2 in common. Closed
# walks fail too. Cycles succeed, but only from length 8.

# %%
assert wl.distinguishes(hexagons, pentagons, test="2-fwl")

rook, shrikhande = gallery.pair("rook-shrikhande").graphs
assert not wl.distinguishes(rook, shrikhande, test="2-fwl")
for extra, expected in ("walks:12", "cannot"), ("cycles:7", "cannot"), ("cycles:8", "separates"):
    assert theory.compare(rook, shrikhande, "gin", features=extra).verdict == expected

# %% [markdown]
# ## Things to try
#
# 1. The data set `csl` has ten classes of rings with chords. Run `tinygnn train csl --model gin`,
#    and again with `--features cycles:8`. Predict the first accuracy from `tinygnn compare csl`.
# 2. One-hot ids make all nodes different. Why is `features="id"` still not called "separates"?
# 3. Draw `theory.smallest_graphs("gin", "gin+cycles:3", connected=True)`.
#
# **Read next:** `tinygnn/wl/tuples.py`, then `tinygnn/theory/numerical.py`.
