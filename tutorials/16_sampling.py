# %% [markdown]
# # 16. Sampling
#
# One training step on a whole graph holds every node's state in every layer. **How do you train
# when that does not fit, and what does the shortcut cost?**
#
# A two-layer GNN needs only the nodes within two hops of a node. But through *hubs*, nodes with
# very many neighbours, two hops reach most of a graph. So each node keeps only a few of its
# neighbours: its *fan-out*.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import datasets, models, nn, sampling, train, transforms, viz
from tinygnn.splits import Split

tg.manual_seed(0)
club = datasets.karate().graph
assert len(transforms.k_hop(club, 0, 2)) == 26  # of 34

samplers = {
    "neighbours, 3 then 2": sampling.NeighbourSampler(club, fanouts=[3, 2]),
    "one of 3 clusters": sampling.ClusterSampler(club, num_clusters=3),
    "a walk of 8 steps": sampling.RandomWalkSampler(club, walk_length=8),
}
_, axes = plt.subplots(1, 3, figsize=(11, 3.5), layout="constrained")
for ax, (name, sampler) in zip(axes, samplers.items()):
    nodes = sampler.sample([0]).nodes
    chosen = np.isin(np.arange(34), nodes)
    title = f"{name}: {len(nodes)} nodes"
    viz.draw_graph(club, np.where(chosen, 1, 7), highlight=[0], title=title, ax=ax)
plt.show()

assert len(samplers["neighbours, 3 then 2"].sample([0]).nodes) <= 1 + 3 + 3 * 2

# %% [markdown]
# The sample is orange. The ringed node is the *seed*, whose label the step learns from. The other
# two samplers keep every edge between their nodes, so their samples do not grow with the number of
# layers.
#
# ## What a sample gets right
#
# A node has four neighbours, which hold 0, 0, 0 and 8. Their mean is 2. Keep two of them: three of
# the six pairs give the mean 0, and three give 4. No sample is right, but they are right *on
# average*, which is all that gradient descent needs.
#
# Their sum is 8, but a pair sums to only 4 on average. So each of the 2 kept edges counts 4 / 2
# times, which the sample stores as its `edge_count`: every layer counts an edge that many times.

# %%
star = tg.Graph.from_edges([(0, 1), (0, 2), (0, 3), (0, 4)], x=[0.0, 0, 0, 0, 8])
sampler = sampling.NeighbourSampler(star, [2])
parts = [sampler.sample([0]).graph for _ in range(1000)]
assert parts[0].edge_count.tolist() == [2, 2]

means = np.array([nn.propagate(part, part.x, reduce="mean").numpy()[0] for part in parts])
sums = np.array([nn.propagate(part, part.x).numpy()[0] for part in parts])
print("on average:", means.mean(), sums.mean())
assert set(means) == {0, 4} and abs(means.mean() - 2) < 0.2 and abs(sums.mean() - 8) < 0.8

# %% [markdown]
# ## What it gets wrong
#
# Pass the mean through relu(mean - 2). The true result is relu(0) = 0. The samples give 0 or 2, so
# they average 1. **After a non-linearity, sampling is biased**, and no number of samples cures it.
# That is why tinygnn samples only to train, and uses every edge to validate and test.

# %%
assert abs(np.maximum(means - 2, 0).mean() - 1) < 0.1

# %% [markdown]
# ## Does it matter?
#
# Train one model on the whole graph and on each kind of sample. Only the task changes.

# %%
graph = datasets.block_model([400, 400, 400], p_in=0.02, p_out=0.004, noise=4).graph
split = Split(*np.random.default_rng(0).permutation(1200).reshape(3, 400))
tasks = {
    "whole graph": train.NodeTask(graph, split),
    "neighbours": train.SampledTask(sampling.NeighbourSampler(graph, [5, 5], 100), split),
    "clusters": train.SampledTask(sampling.ClusterSampler(graph, 12, 3), split),
    "walks": train.SampledTask(sampling.RandomWalkSampler(graph, 100, 4), split),
}
scores = {}
ax = viz.style.axes(size=(6, 3.5))
for name, task in tasks.items():
    model = models.GNN("sage", 16, 32, 3, dropout=0.5, rng=0)
    history = train.fit(model, task, epochs=30, progress=False)
    scores[name] = train.evaluate(model, task).score
    ax.plot(range(1, 31), history.val_score, label=f"{name} (test {scores[name]:.1%})")
ax.set(xlabel="epoch", ylabel="validation accuracy")
ax.legend(frameon=False)
plt.show()

assert min(scores.values()) > scores["whole graph"] - 0.05

# %% [markdown]
# The sampled runs rise sooner because they take four steps in each epoch, not one.
#
# ## Things to try
#
# 1. Set the fan-outs to `[1, 1]`, and to `[-1, -1]`, which keeps every edge.
# 2. Replace the mean by a max in the star. Is a sampled max right on average?
# 3. GCN divides each message by the root of its sender's degree. In a sample, the outermost nodes
#    have no edges in. What would go wrong if the sample did not remember their true degrees?
#
# **Read next:** `tinygnn/sampling/neighbours.py`, then `tinygnn/train/sampled.py`.
