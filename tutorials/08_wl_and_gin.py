# %% [markdown]
# # 8. The WL test and GIN
#
# **Is there a network that loses nothing of the computation tree?**
#
# The colour refinement of tutorial 6 loses nothing. In each round, two nodes keep a common colour
# only if they had one before and their neighbours' colours are the same multiset. Used on two
# graphs, it is the Weisfeiler-Leman (WL) test: if they end with different numbers of some colour,
# they cannot be one graph numbered in two ways (*isomorphic*). We will follow it on this graph.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import nn, theory, viz, wl
from tinygnn.models import GNN
from tinygnn.theory import gallery

graph = gallery.graph("lecture")
viz.draw_graph(graph, labels=range(5), title="five nodes with equal features")
plt.show()

# %% [markdown]
# All nodes start with colour 0, so the first round can only sort them by degree: 2, 2, 1, 2, 3. In
# the second, node 3 parts from nodes 0 and 1, because it alone has a neighbour of degree 1. A
# `palette` gives each new combination of colours the next free number.


# %%
def one_round(colours):
    palette, new = {}, []
    for v in range(graph.num_nodes):
        neighbours = sorted(colours[u] for u in graph.senders[graph.receivers == v])
        new.append(palette.setdefault((colours[v], *neighbours), len(palette)))
    return new


first = one_round([0, 0, 0, 0, 0])
second = one_round(first)
assert [first, second] == [[0, 0, 1, 0, 2], [0, 0, 1, 2, 3]] == wl.refine(graph)[1:].tolist()

# %% [markdown]
# ## GIN does the same with vectors
#
# A layer of the graph isomorphism network (GIN) sums, and then applies an *MLP* to each row: a
# small ordinary network, such as matrix, ReLU, matrix. `eps`, or epsilon, is one number.
#
#     h'[v] = MLP((1 + eps) h[v] + sum of h[u] over the neighbours u)
#
# Let each h be the one-hot row of a colour. The sum then counts the neighbours of each colour, and
# with eps = 1/2 the one entry that is not whole marks the node's own. After the first round, node 0
# has colour 0 and its neighbours have 0 and 2. It gets 1.5 (1, 0, 0) + (1, 0, 0) + (0, 0, 1), which
# is (2.5, 0, 1).

# %%
h = np.eye(3, dtype=np.float32)[first]
sums = nn.GINConv(nn.Identity(), eps=0.5)(h, graph).numpy()
print(sums)
assert sums[0].tolist() == [2.5, 0, 1]

# %% [markdown]
# ## An MLP as the palette
#
# The MLP has to give each distinct row a new one-hot row. We can write its weights down.
#
# 1. Read a row as the digits of one integer $t$: double it, and weigh its entries by 1, 10 and 100.
#    So (2.5, 0, 1) becomes 205. Here no doubled entry reaches 10, so distinct rows stay distinct.
# 2. Detect each integer $c$ that occurs, with three ReLUs. This sum is 1 at $t = c$, and 0 at every
#    other integer:
#
# $$\mathrm{relu}(t - c + 1) - 2\,\mathrm{relu}(t - c) + \mathrm{relu}(t - c - 1)$$

# %%
digits = np.array([2, 20, 200])
codes = np.array(list(dict.fromkeys(sums @ digits)))  # each integer c, in order of appearance
print("codes:", codes)

hidden, output = nn.Linear(3, 3 * len(codes)), nn.Linear(3 * len(codes), len(codes), bias=False)
with tg.no_grad():
    hidden.weight[:] = digits  # every hidden unit computes t,
    hidden.bias[:] = ([1, 0, -1] - codes[:, None]).ravel()  # and adds 1 - c, -c or -1 - c
    output.weight[:] = np.kron(np.eye(len(codes)), [1, -2, 1])  # 1, -2, 1 for each c's three units
layer = nn.GINConv(nn.Sequential(hidden, nn.ReLU(), output), eps=0.5)
print(layer(h, graph).numpy())
assert np.array_equal(layer(h, graph).numpy(), np.eye(4)[second])

# %% [markdown]
# That is WL's second round, exactly. `theory.gin_like_wl` builds such a layer for every round, with
# random integers in place of our 2, 20 and 200, so that they serve for any degrees.

# %%
network, inputs = theory.gin_like_wl(graph, rng=0)
assert np.array_equal(network(inputs.x, inputs).numpy(), np.eye(4)[second])

rounds = theory.wl_and_gin(graph)
print(rounds)
viz.draw_rounds(rounds)
plt.show()
assert rounds.agree.all()

# %% [markdown]
# The weights need not be so special. A random GIN finds the same classes here, while a network of
# means never splits any.

# %%
assert theory.wl_and_gin(graph, network=GNN("gin", 1, 16, rng=0)).agree.all()
print(theory.wl_and_gin(graph, network=GNN("sage", 1, 16, rng=0)))

# %% [markdown]
# To step through both on two graphs at once, open this page. From a script, `save` it first.

# %%
viz.Page(pair=(graph, gallery.path(5)), pair_names=("our graph", "a path"))

# %% [markdown]
# ## Why epsilon matters
#
# With eps = 0 a node is just one more term of the sum, so it can trade places with a neighbour.
# Join a node a to a node b: both get a + b, and no later layer can undo that. With eps = 1/2 they
# get 1.5 a + b and a + 1.5 b.

# %%
edge = tg.Graph.from_edges([(0, 1)], x=np.eye(2))
print(theory.wl_and_gin(edge, rounds=1, eps=0))

assert theory.compare(edge, edge, "gin-0", nodes=(0, 1)).verdict == "cannot"
assert theory.compare(edge, edge, "gin", nodes=(0, 1)).verdict == "separates"

# %% [markdown]
# ## Colours as features
#
# Counting the nodes of each colour turns a graph into a vector, with no training. The dot product
# of two such vectors is the *WL subtree kernel*. A path of three nodes and a triangle have 3 and 3
# nodes of the starting colour, and then 1 and 3 nodes of degree 2: 3 * 3 + 1 * 3 = 12.

# %%
two = [gallery.path(3), gallery.cycle(3)]
print(wl.feature_map(two, rounds=1).toarray())
assert wl.kernel(two, rounds=1)[0, 1] == 12

# %% [markdown]
# "As powerful as WL" says that suitable weights exist. It does not say that training finds them, or
# that they help on new graphs.
#
# ## Things to try
#
# 1. How many rounds does `wl.refine(gallery.path(n))` take?
# 2. eps = 1 fails too. Find two neighbourhoods that it confuses, with `gallery.neighbourhood`.
# 3. Which degree is too large for our `digits`? Find two rows that they turn into one integer.
#
# **Read next:** `tinygnn/wl/palette.py`, then `tinygnn/theory/gin.py`.
