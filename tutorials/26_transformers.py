# %% [markdown]
# # 26. Graph transformers
#
# **Is a transformer a GNN?**
#
# In self-attention, each node v makes a *query*, and each node u a *key* and a *value*:
#
#     score[u, v] = query[v] . key[u] / sqrt(width)
#     h'[v] = sum over all u of softmax(score)[u, v] value[u]
#
# That is a weighted sum over neighbours, as in GAT, if every node is a neighbour. Write it with the
# message-passing functions on the complete graph, and compare it with the library's layer.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import features, nn, transforms, viz
from tinygnn.nn import functional as F
from tinygnn.theory import gallery

ring = gallery.cycle(6)
x = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)
layer = nn.SelfAttention(4, rng=0)

complete = transforms.complete_graph(ring)  # 36 edges, loops included
qkv = F.linear(x, layer.in_proj_weight, layer.in_proj_bias)
query, key, value = qkv[:, :4], qkv[:, 4:8], qkv[:, 8:]
score = nn.edge_dot(complete, key, query) / 4**0.5
by_messages = layer.out_proj(nn.propagate(complete, value, nn.edge_softmax(complete, score)))

assert np.allclose(by_messages.numpy(), layer(x, ring).numpy(), atol=1e-6)

# %% [markdown]
# ## It does not see the graph
#
# Any two nodes now talk in one layer, at a cost of N^2 for each graph. But the edges were never
# read: a ring, a path and six loose nodes all give one output. Structure has to be put back.

# %%
assert np.array_equal(layer(x, ring).numpy(), layer(x, tg.Graph([], 6)).numpy())

# %% [markdown]
# ## 1. In the scores: a distance bias
#
# Add a learnt number to each score, one for each length of the shortest path from u to v. With a
# very low bias beyond distance 1, this is attention over neighbours again. So the layer can learn
# how local to be. Below, all queries are 0, and the bias alone shapes the attention.

# %%
path = gallery.path(8)
pairs, distance = transforms.complete_graph(path), transforms.pair_distances(path, 7)
biases = {
    "no bias": 0.0 * distance,
    "bias = -distance": -1.0 * distance,
    "neighbours only": np.where(distance > 1, -100.0, 0),
}
_, axes = plt.subplots(1, 3, figsize=(8, 2.9), layout="constrained")
for ax, (name, bias) in zip(axes, biases.items()):
    attention = nn.edge_softmax(pairs, bias).numpy().reshape(8, 8)
    image = ax.imshow(attention, cmap="Blues", vmin=0, vmax=0.65)
    ax.set(title=name, xlabel="sender", ylabel="receiver")
plt.colorbar(image, ax=axes, label="attention", shrink=0.7)
plt.show()

# %% [markdown]
# ## 2. In the inputs: encodings
#
# A sentence's words get their position as a feature. A graph has no first node, so it uses:
#
# - the *random-walk encoding*: the chance that a walk from v is back after 1, 2, ... steps;
# - the *Laplacian encoding*: v's entries in the smoothest eigenvectors. On a path these are waves,
#   like the sines of a text transformer.
#
# The negative of an eigenvector is just as good an answer, so training flips the signs at random
# (`transforms.flip_signs`), and the model learns not to rely on them.

# %%
waves = features.laplacian_encoding(gallery.path(30), 3)
_, axes = plt.subplots(1, 2, figsize=(9, 2.8), layout="constrained")
viz.style.axes(axes[0]).plot(waves, label=["1st", "2nd", "3rd"])
axes[0].legend(title="eigenvector", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
viz.style.axes(axes[1])
axes[0].set(xlabel="node of a path", title="Laplacian encoding")

hexagons, pentagons = gallery.pair("hexagons-pentagons").graphs
for name, graph in ("two hexagons", hexagons), ("two pentagons", pentagons):
    axes[1].plot(range(1, 11), features.random_walk_encoding(graph, 10)[0], "o-", label=name)
axes[1].set(xlabel="steps", ylabel="chance of being back", title="random-walk encoding of node 0")
axes[1].legend(frameon=False)
plt.show()

assert not features.random_walk_encoding(hexagons, 5)[:, 4].any()  # it has no odd cycle

# %% [markdown]
# ## 3. Beside it: a local layer
#
# A GPS layer runs a message-passing layer and attention side by side, and adds the two. Try each
# idea on the pair from tutorial 9, which no message passing tells apart. Attention alone adds
# nothing, as a mean over all nodes is blind to their order. Distances and encodings do.


# %%
def gap(spec, max_distance=None):
    """How far apart a random GPS layer puts the two graphs."""
    both = tg.batch([hexagons, pentagons])
    inputs = features.compute(both, spec, np.float64)
    encoder, local = nn.Linear(inputs.shape[1], 8, rng=0), nn.GINConv(nn.Linear(8, 8, rng=1))
    gps = nn.GPSConv(8, local, heads=2, norm=None, max_distance=max_distance, rng=2)
    first, second = nn.readout(gps.double()(encoder.double()(inputs), both), both).numpy()
    return np.abs(first - second).max()


gaps = {
    "attention": gap("degree"),
    "distance bias": gap("degree", max_distance=5),
    "random walks": gap("degree,random-walk:6"),
}
print({name: f"{size:.0e}" for name, size in gaps.items()})
assert gaps["attention"] < 1e-10 < 1e-4 < min(gaps["distance bias"], gaps["random walks"])

# %% [markdown]
# ## Things to try
#
# 1. Put `ring` and `path` in one `tg.batch`. Count the edges of its `complete_graph`. Why must a
#    node not attend to the other graph?
# 2. Call `gap("constant", max_distance=5)` with `local = None`. Why do the distances not show?
# 3. Compare `tinygnn train csl --model gin` with `--model gps`.
#
# **Read next:** `tinygnn/nn/self_attention.py`, then `tinygnn/nn/gps.py`.
