# %% [markdown]
# # 17. Graph augmentation
#
# A GNN mixes each node with its neighbours. That helps where the neighbours share its class, and
# hurts where they do not. Real graphs have both kinds of edge, and lack many that would help.
#
# **Can we edit a graph, without knowing the labels, so that a GNN does better on it?**

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import augment, datasets, models, nn, splits, train, viz

tg.manual_seed(0)

# %% [markdown]
# ## The best graph there is
#
# Six nodes on a path, in two classes. Give ourselves the labels for a moment, and make each class a
# clique, joined within and not to the other. Every node then has degree 3, its loop included, so a
# GCN weighs every edge by 1/3 and takes a plain mean: (1 + 5 + 3) / 3 = 3 for one class, and
# (4 + 9 + 8) / 3 = 7 for the other.

# %%
x = np.array([[1.0], [5.0], [3.0], [4.0], [9.0], [8.0]])
path = tg.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], x=x, y=[0, 0, 0, 1, 1, 1])
ideal = augment.ideal_graph(path)

gcn = nn.GCNConv(1, 1)
gcn.weight.data[:] = 1
print("on the path:", gcn(x, path).numpy().ravel().round(2))
print("on the ideal graph:", gcn(x, ideal).numpy().ravel().round(2))
assert np.allclose(gcn(x, ideal).numpy().ravel(), [3, 3, 3, 7, 7, 7])

# %% [markdown]
# That is the theorem of Zhao et al. (2021): on the ideal graph, one layer gives a whole class one
# embedding, and different classes different ones. It has two caveats.
#
# 1. The layer must treat a node like any of its neighbours. GraphSAGE has a separate weight for
#    the node itself, so the nodes of a class stay apart.
# 2. The layer must not lose the difference between the classes. A weight can be blind to it, and
#    a ReLU can send both to 0.

# %%
assert len(np.unique(nn.SAGEConv(1, 1)(x, ideal).numpy().round(5))) == 6
gcn.weight.data[:] = -1
assert (nn.functional.relu(gcn(x, ideal)).numpy() == 0).all()

# %% [markdown]
# ## Towards it, without the labels
#
# An edge predictor, the auto-encoder of tutorial 15, learns a vector z for each node, so that
# $z_u \cdot z_v$ is high where there is an edge. Its vectors cannot tell every detail, and the
# detail that they lose is mostly noise: the missing edges that it finds likely tend to lie within a
# class, and the edges that it finds unlikely tend to lie between classes. **GAug-M** adds the first
# kind and removes the second.
#
# Here is Zachary's karate club, with the same budget of edits spent in three ways: at random, as
# the predictor says, and with the labels in hand. *Intra* edges lie within a class, and *inter*
# edges between classes.

# %%
club = datasets.karate()
graph = club.graph
z = augment.edge_embedding(graph, hidden=16, channels=2)
graphs = {
    "original": graph,
    "random": augment.random_edits(graph, remove=0.1, add=0.3),
    "learned": augment.learned_edits(graph, z, remove=0.1, add=0.3),
    "ideal": augment.class_edits(graph, graph.y, remove=0.1, add=0.3),
}


def mean_f1(edited, runs=5):
    """Micro-F1, which for one label a node is the accuracy. Only the two leaders are labelled."""
    task, scores = train.NodeTask(edited, club.split), []
    for seed in range(runs):
        model = models.GNN("gcn", 34, 16, 2, rng=seed)
        train.fit(model, task, epochs=30, validate=False, progress=False)
        scores.append(train.evaluate(model, task, "test").score)
    return np.mean(scores)


f1 = {name: mean_f1(edited) for name, edited in graphs.items()}
counts = {name: augment.count_edits(graph, edited) for name, edited in graphs.items()}
_, panels = plt.subplots(2, 2, figsize=(9, 6.5), layout="constrained")
for ax, (name, edited) in zip(panels.flat, graphs.items()):
    viz.draw_edits(graph, edited, title=f"{name}: F1 {f1[name]:.2f}", node_size=90, ax=ax)
    print(f"{name:9}", counts[name])
plt.show()

assert counts["learned"].intra_added > counts["random"].intra_added
assert counts["learned"].inter_removed > counts["random"].inter_removed
assert f1["ideal"] >= f1["learned"] > f1["random"]

# %% [markdown]
# ## How much to edit?
#
# The club is nearly solved as it is. Take a harder graph, three noisy blocks with 30 labels, and
# train once for each amount of editing. Learned additions mostly stay within a class. Random ones
# do so a third of the time, and the score falls.

# %%
blocks = datasets.block_model([100, 100, 100], p_in=0.06, p_out=0.01, noise=8, rng=0).graph
task = train.NodeTask(blocks, splits.random_split(300, val=0.4, test=0.5, stratify=blocks.y))


def new_model():
    return models.GNN("gcn", 16, 16, 3, dropout=0.5)


trainer = augment.Trainer(new_model, task, epochs=60, progress=False)
points = augment.edit_curves(trainer, shares=[-0.4, -0.2, 0, 0.5, 1, 2])
viz.draw_edit_curves(points, "validation F1")
plt.show()

learned, blind = points[-2:]
assert learned.counts.intra_added > 1.5 * blind.counts.intra_added and learned.score > blind.score

# %% [markdown]
# An auto-encoder has a weakness: it learns the edges that the GCN has already, so its new ones tell
# the GCN little. tinygnn adds a second way to score pairs, which is not in the paper. A node's
# *profile* holds its features, smoothed over the graph, and the classes that a plain GCN guesses
# for it. `"neighbours": 8` joins each node to the eight whose profiles score highest with its own.
#
# The best edit differs from graph to graph, and may be none. So `augment.fit` tries several and
# keeps the best on the validation nodes. The test nodes play no part.

# %%
choices = [{}, {"add": 0.5}, {"remove": 0.1, "add": 1.0}, {"neighbours": 8}]
result = augment.fit("gaug-m", new_model, task, choices=choices, epochs=60, progress=False)
for choice, val in result.trials:
    print(f"validation {val:.3f}  {choice or 'no edit'}")
print(f"test {result.score('test'):.3f}")
assert result.val == max(val for _, val in result.trials)

# %% [markdown]
# ## Letting the classifier ask for edges
#
# GAug-M's predictor is fitted before the classifier. **GAug-O** trains the two together: each step
# draws a graph, tossing a coin for each edge with the predictor's probability `p`, and the
# classification loss flows back through the sample.
#
# An edge is on or off: its `edge_gate` jumps from 0 to 1, and a jump has no slope. The
# *straight-through* trick uses the jump going forwards, and the slope of a smooth ramp going
# backwards. Below, node 0 averages its neighbours and wants to get 1. Node 1 holds 1 and node 2
# holds -1, and both edges happen to be on, so it gets 0. The gradient asks for more of the first
# edge and less of the second.

# %%
p = tg.Tensor([0.6, 0.6], requires_grad=True)
on = augment.relaxed_bernoulli(p, noise=np.array([0.5, 0.5]))
star = tg.Graph([[1, 2], [0, 0]], edge_gate=on)
mean = nn.propagate(star, [0, 1, -1], reduce="mean")[0]
((mean - 1) ** 2).backward()
print("gates", on.numpy(), "gradient", p.grad)
assert on.numpy().tolist() == [1, 1] and np.allclose(p.grad, [-1, 1])

# %% [markdown]
# ## Things to try
#
# 1. Give the club's predictor `channels=64`. It can now memorise the edges. Are its edits better?
# 2. Raise `p_out` to 0.06, so that edges say nothing about classes. What does `augment.fit` choose?
# 3. Run `"gaug-o"`, `"dropedge"`, `"adaedge"` and `"bgcn"` on the blocks, without `choices`.
# 4. `tinygnn train flickr --augment gaug-m` gains much by removing edges. Use `count_edits` and
#    `result.graph.in_degree` to find out whether that is because the graph became more ideal.
#
# **Read next:** `tinygnn/augment/gaug_m.py`, then `gaug_o.py` and `sampler.py` beside it.
