# %% [markdown]
# # 10. Over-smoothing
#
# **More layers see further. Why not use fifty?**
#
# Each layer of a GCN averages a node with its neighbours. Take a path of three nodes with the
# features 7, 0, 0, and average by hand, each node with itself included:
#
# | layers | left | middle | right |
# |---|---|---|---|
# | 0 | 7 | 0 | 0 |
# | 1 | 7/2 | 7/3 | 0 |
# | 2 | 35/12 | 35/18 | 7/6 |
#
# The values close in on each other. One thing never changes: their sum, weighted by the degrees
# 2, 3, 2 (loops included), is 14. So they must all end at 14 / 7 = 2.

# %%
import matplotlib.pyplot as plt
import numpy as np

from tinygnn import datasets, splits, theory, train, viz
from tinygnn.models import GNN
from tinygnn.theory import gallery

path, x = gallery.path(3), [7, 0, 0]
assert np.allclose(theory.smooth(x, path, 2, normalize="mean").ravel(), [35 / 12, 35 / 18, 7 / 6])
assert np.allclose(theory.smooth(x, path, 50, normalize="mean"), 2)

# %% [markdown]
# ## What is left in the end
#
# With GCN's own weights, 1 / sqrt(degree[u] degree[v]), the limit is not quite constant: each node
# ends at sqrt(degree) times one row, shared by its connected part of the graph (*component*). Watch
# the karate club, with two random features for each member. On the same axes (top), the members
# collapse into a dot. Magnified (bottom), the two factions first move apart, and then all members
# fall onto one line, in order of degree.

# %%
club = datasets.karate().graph
x = np.random.default_rng(0).normal(size=(34, 2))

_, axes = plt.subplots(2, 4, figsize=(11, 5.4), layout="constrained")
for (whole, magnified), depth in zip(axes.T, (0, 3, 15, 100)):
    h = theory.smooth(x, club, depth)
    for faction in 0, 1:
        for ax in whole, magnified:
            viz.style.axes(ax).scatter(*h[club.y == faction].T, s=16)
            ax.locator_params(nbins=4)
    whole.set(title=f"{depth} layers", xlim=(-2.6, 2.6), ylim=(-2.6, 2.6))
axes[0, 0].set_ylabel("the same axes")
axes[1, 0].set_ylabel("magnified")
plt.show()

limit = theory.smoothing_limit(x, club)
assert np.allclose(theory.smooth(x, club, 300), limit)
assert np.ptp(limit / np.sqrt(club.in_degree + 1)[:, None], axis=0).max() < 1e-12

# %% [markdown]
# ## How fast?
#
# The *Dirichlet energy* measures what is left to lose. It sums, over the edges, the squared
# difference between the two ends, each divided by its sqrt(degree). It is 0 at the limit.
#
# A layer multiplies x by a matrix. Some patterns over the nodes are only scaled by that, each by
# a factor called its *eigenvalue*, and any x is a sum of such patterns. The largest factor is 1,
# and belongs to the limit. Every other part of x shrinks.
#
# So each layer multiplies the energy by at most the square of the next largest: a straight line on
# a log scale.

# %%
energy, rate = theory.energy_by_depth(x, club, depth=30), theory.smoothing_rate(club)
bound = energy[0] * rate ** np.arange(31)
print(f"each layer leaves at most {rate:.1%} of the energy")

assert (energy <= bound).all()
assert np.isclose(energy[-1] / energy[-2], rate, rtol=1e-3)

# %% [markdown]
# ## With weights and ReLU
#
# ReLU never raises the energy. Weights can scale it up or down, so divide by the size of the rows
# to see how alike they are. An untrained GCN smooths just as badly. One remedy is *jumping
# knowledge* (`jk="cat"`): predict from all the layers side by side, so the early ones are not lost.

# %%
model = GNN("gcn", 2, 32, num_layers=30, rng=0).double()
layers = [x, *(h.numpy() for h in model.states(x, club))]


def relative_energy(h):
    return theory.dirichlet_energy(h, club) / (h**2).sum()


last = [relative_energy(h) for h in layers]
joined = [last[0]] + [relative_energy(np.hstack(layers[1 : k + 1])) for k in range(1, 31)]

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
viz.draw_energy({"averaging alone": energy, "the bound": bound}, ax=left)
viz.draw_energy({"a GCN's last layer": last, "all its layers": joined}, ax=right)
right.set_ylabel("energy / size")
plt.show()

assert last[-1] < last[0] / 1000 and joined[-1] > last[0] / 10

# %% [markdown]
# ## Does training cure it?
#
# Take three communities of 100 nodes, with noisy features, and train GCNs of several depths to tell
# them apart. A few layers average the noise away. Many layers average the communities away too.

# %%
data = datasets.block_model(rng=0)
task = train.NodeTask(data.graph, splits.random_split(300, val=0.2, test=0.5, rng=0))
depths = [1, 2, 4, 8, 16, 32]


def accuracy(depth, jk):
    model = GNN("gcn", data.num_features, 16, data.num_classes, num_layers=depth, jk=jk, rng=0)
    train.fit(model, task, epochs=50, progress=False, rng=0)
    return train.evaluate(model, task, "test").score


plain, jumping = ([accuracy(depth, jk) for depth in depths] for jk in (None, "cat"))

ax = viz.style.axes()
ax.plot(depths, plain, "o-", label="from the last layer")
ax.plot(depths, jumping, "s-", label="from all layers")
ax.axhline(1 / 3, color="grey", linestyle=":", label="guessing")
ax.set_xscale("log")
ax.minorticks_off()
ax.set_xticks(depths, depths)
ax.set(xlabel="layers", ylabel="test accuracy", ylim=(0, 1.02))
ax.legend(frameon=False)
plt.show()

assert plain[-1] < plain[1] - 0.2 and jumping[-1] > plain[-1] + 0.2

# %% [markdown]
# This is one short run for each depth. Smoothing is not the only cause of the fall: gradients also
# shrink on their way back through many layers, and jumping knowledge shortens that way too.
#
# ## Things to try
#
# 1. Compare `theory.smoothing_rate` for `gallery.cycle(30)` and `gallery.complete(30)`. Which kind
#    of graph can take a deep network?
# 2. What is the limit on `gallery.graph("2c3")`, which has two components?
# 3. Train `tinygnn train cora --layers 2`, then 4, 8 and 16, with and without `--jk cat`.
#
# **Read next:** `tinygnn/theory/smoothing.py`.
