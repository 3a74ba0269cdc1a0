# %% [markdown]
# # 29. The WL hierarchy
#
# **What must a network keep track of to see more than GIN, and what does that cost?**
#
# 1-WL gives each node a colour. Every stronger test colours something larger, and has a kind of
# network that goes with it.
#
# | Test | In a round | Network | Work |
# |---|---|---|---|
# | `1-wl` | a node sees its neighbours | GIN | edges |
# | `distance` | a node sees every node, with its distance | a distance-biased transformer | N^2 |
# | `subgraph` | 1-WL, once for each choice of a marked node | a subgraph GNN | N x edges |
# | `2-fwl` | a pair (u, v) sees (u, w) and (w, v), for every w | PPGN | N^3 |
# | `3-fwl` | a triple sees three triples, for every w | | N^4 |
#
# Start with marking. In a hexagon and in two triangles all nodes get one colour. Mark one node, and
# count the colours by hand: in a triangle, the marked node's two neighbours also see each other.

# %%
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import tinygnn as tg
from tinygnn import features, models, splits, theory, train, viz, wl
from tinygnn.theory import gallery

marked = [g.replace(x=np.arange(6) == 0) for g in gallery.pair("hexagon-triangles").graphs]
colours = wl.refine(marked, 2)[-1].reshape(2, 6)

_, axes = plt.subplots(1, 2, figsize=(7, 2.5), layout="constrained")
for ax, graph, classes in zip(axes, marked, colours):
    viz.draw_graph(graph, classes, range(6), highlight=[0], ax=ax)
plt.suptitle("WL colours after two rounds, with node 0 marked")
plt.show()

assert [len(set(classes)) for classes in colours] == [4, 3]

# %% [markdown]
# ## A pair for each rung
#
# `theory.ladder` tries the tests in turn until one succeeds. Each of these pairs needs one rung
# more than the pair before. There is no top rung: Cai, Fürer and Immerman (CFI) built a pair that
# defeats k-FWL for every k.

# %%
weakest = {}
for name in "hexagon-triangles", "prism-utility", "cfi-two-triangles", "rook-shrikhande", "cfi-k5":
    rungs = theory.ladder(*gallery.pair(name).graphs)
    weakest[name] = next((test for test in rungs if rungs[test].verdict == "separates"), None)
    print(f"{name:18} {weakest[name]}")

assert list(weakest.values()) == ["distance", "subgraph", "2-fwl", "3-fwl", None]

# %% [markdown]
# Two rungs stand side by side. On this pair distances succeed, and marking fails, because the
# copies with different marks never exchange what they found.

# %%
g, h = gallery.pair("cfi-dumbbell").graphs
assert wl.distinguishes(g, h, "distance") and not wl.distinguishes(g, h, "subgraph")

# %% [markdown]
# ## Why a matrix product?
#
# In 2-FWL, (u, v) collects something from (u, w) and (w, v) for every w. Multiply the two and sum
# over w, and that is entry (u, v) of a matrix product. With the adjacency matrix on both sides it
# counts the common neighbours of u and v, and on an edge those are its triangles. PPGN learns which
# matrices to multiply.

# %%
for name, triangles in ("prism", 2), ("utility", 0):
    a = gallery.graph(name).to_scipy().toarray()
    assert (a * (a @ a)).sum() / 6 == triangles

# %% [markdown]
# ## Does training find it?
#
# A proof says what some weights can do. Here each node of a random graph must name its number of
# triangles. All degrees are 3, so GIN gives every node the same answer.

# %%
cubic = [tg.Graph.from_networkx(nx.random_regular_graph(3, 10, seed=seed)) for seed in range(80)]
graph = tg.batch(cubic).replace(x=np.ones((800, 1), np.float32))
graph = graph.replace(y=features.subgraph_counts(graph, "triangle", root=0), y_level="node")
task = train.NodeTask(graph, splits.Split(*np.split(np.arange(800), [400, 600])))  # whole graphs

networks = {
    "gin": models.GNN("gin", 1, 16, 4, num_layers=3, rng=0),
    "subgraph-gnn": models.SubgraphGNN(1, 16, 4, num_layers=2, readout=None, act="elu", rng=0),
    "ppgn": models.PPGN(1, 16, 4, num_layers=1, readout=None, rng=0),
}
accuracy = {}
for name, network in networks.items():
    train.fit(network, task, epochs=120, progress=False)
    accuracy[name] = train.evaluate(network, task).score
    print(f"{name:13} {accuracy[name]:.2f}")

assert accuracy["gin"] < 0.7 and min(accuracy["subgraph-gnn"], accuracy["ppgn"]) > 0.9

# %% [markdown]
# ## A transformer needs something to average
#
# A distance bias changes only the *weights* of attention. If all rows are equal, every weighted
# mean is that same row, and the distances are lost. One node with other features, such as an extra
# token, gives the weights something to act on.

# %%
hexagon, triangles = gallery.pair("hexagon-triangles").graphs
assert theory.compare(hexagon, triangles, "transformer").verdict == "cannot"

token = tg.Graph([], 1, x=[[0.0]])
with_token = [tg.batch([graph, token]) for graph in (hexagon, triangles)]
assert theory.compare(*with_token, "transformer").verdict == "separates"

# %% [markdown]
# ## Things to try
#
# 1. Run `tinygnn compare cfi-house`, and with other patterns after `cfi-`. Predict the rung from
#    `tinygnn count house --homomorphisms`.
# 2. Give the subgraph GNN one layer. Why is that too few for triangles?
# 3. Train GIN on `features.Featurizer.fit(graph, "cliques:3")(graph)`. Compare the times. When is
#    a feature the better choice, and when a stronger model?
#
# **Read next:** `tinygnn/wl/stronger.py`, then `tinygnn/models/higher_order.py`.
