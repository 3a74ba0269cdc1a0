# %% [markdown]
# # 22. Heterogeneous graphs
#
# Authors write papers, and papers cite papers. **What should a layer do when its edges mean
# different things?** A GCN would pour them all into one sum. Here each *relation* gets weights of
# its own, and then the relations are added up.
#
# ## By hand
#
# The *relational GCN* takes a mean within each relation $r$:
#
# $$h'_v = h_v W_0 + \sum_r \frac{1}{|N_r(v)|} \sum_{u \in N_r(v)} h_u W_r$$
#
# Ann (1) has the friends Bo (2) and Cy (4), and the rival Di (5). With $W_0 = 1$,
# $W_\text{friend} = 2$ and $W_\text{rival} = -1$, she gets $1 + 2 (2 + 4) / 2 - 5 = 2$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import models, nn, splits, train, viz

layer = nn.RGCNConv(1, 1, num_relations=2)
layer.load_state_dict({"weight": [[[2]], [[-1]]], "root": [[1]], "bias": [0]})
to_ann = tg.Graph([[1, 2, 3], [0, 0, 0]])
assert layer([[1], [2], [4], [5]], to_ann, edge_type=[0, 0, 1])[0].item() == 2

# %% [markdown]
# ## Types of node
#
# A `HeteroGraph` is a bipartite graph for each (sender type, relation, receiver type). Each type
# numbers its nodes from 0 and has its own features, or none.
#
# Our papers are in one of three fields, and their features say little. Authors mostly stay in their
# field. Reviewers are given papers at random.

# %%
tg.manual_seed(0)
rng, papers = np.random.default_rng(0), np.arange(300)
field = papers % 3
twice = papers.repeat(2)
author = 3 * rng.integers(15, size=600) + np.where(rng.random(600) < 0.95, field[twice], 0)
graph = tg.HeteroGraph(
    {
        ("author", "writes", "paper"): [author, twice],
        ("reviewer", "reviews", "paper"): [rng.integers(45, size=600), twice],
    },
    x={"paper": np.float32(np.eye(3)[field] + rng.normal(size=(300, 3)))},
    y={"paper": field},
).with_reverses()  # without these, no message could leave a paper
print(graph)

# %% [markdown]
# `HeteroConv` runs any layer on each relation. Between two types, a layer gets a pair of inputs:
# the senders' rows and the receivers'. `TypedInput` first gives every type a vector of one width,
# and learns one for each node that has no features.


# %%
class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.input = models.TypedInput(graph, 16)
        self.layers = nn.ModuleList(
            nn.HeteroConv({relation: nn.SAGEConv(16, width) for relation in graph.edge_types})
            for width in (16, 3)
        )

    def forward(self, x, graph):
        h = self.layers[0](self.input(x), graph)
        return self.layers[1]({kind: rows.relu() for kind, rows in h.items()}, graph)


task = train.TypedNodeTask(graph, "paper", splits.random_split(300, val=0.2, test=0.5))
model = Network()
train.fit(model, task, epochs=60, progress=False)
print("GraphSAGE on each relation:", train.evaluate(model, task).score)

# %% [markdown]
# ## Metapaths
#
# A *metapath* follows relations in turn: paper, author, paper joins the papers that share an
# author. HAN attends over the neighbours along each metapath, and then over the metapaths. A
# metapath has one weight for the whole graph, so we can read off which one mattered.

# %%
han = models.HAN(graph, "paper", 16, 3, heads=2)
train.fit(han, task, epochs=100, progress=False)
weights = {name: w.item() for name, w in han(graph.x, graph, return_weights=True).items()}
print("HAN:", train.evaluate(han, task).score, weights)

_, axes = plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")
for ax, step, weight in zip(axes, ("writes", "reviews"), weights.values()):
    shared = graph.metapath(f"rev_{step}", step)
    u, v = shared.edge_index[:, shared.senders != shared.receivers]
    place = field * 100 + papers // 3  # sorted by field
    ax.scatter(place[u], place[v], s=1, color=viz.style.colour(0))
    ax.set(xlabel="papers, by field", ylabel="papers, by field", aspect=1)
    ax.set_title(f"Someone {step} both: HAN's weight is {weight:.2f}", fontsize=11)
plt.show()

by_author, by_reviewer = weights.values()
assert by_author > by_reviewer and train.evaluate(han, task).score > 0.85

# %% [markdown]
# ## A leak that types bring
#
# To predict who writes what, we hide some "writes" edges. But each stands a second time, as
# "rev_writes". `typed_link_split` hides both, and `audit` notices if you hide only one.

# %%
split = splits.typed_link_split(graph, "writes")
assert splits.audit(split) == []

careless = [
    (
        graph.replace(relations={**graph.relations, s.relation: s.graph["writes"]}),
        "writes",
        s.positive,
    )
    for s in split
]
print(splits.audit(careless)[-1])

# %% [markdown]
# ## Things to try
#
# 1. Leave out `with_reverses()`. Which type is missing after the first layer, and why?
# 2. How many weights has `RGCNConv(64, 64, 200)`? With `num_bases=10`? With `num_blocks=8`?
# 3. Train `models.HeteroGNN("sage", graph, 16, 16)` on `train.TypedLinkTask(split)`.
# 4. In a terminal, run `tinygnn train dblp --model rgcn han`.
#
# **Read next:** `tinygnn/nn/rgcn.py`, then `tinygnn/nn/hetero.py` and `tinygnn/nn/han.py`.
