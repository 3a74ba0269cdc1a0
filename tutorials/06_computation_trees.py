# %% [markdown]
# # 6. Computation trees
#
# **When must a GNN give two nodes the same embedding?**
#
# A node's *embedding* is its row after the last layer. Two nodes with one embedding get one
# prediction, whatever their labels are, so this is a question about what a GNN can ever learn.
#
# In each layer a node aggregates from its neighbours, which have aggregated from theirs. Unroll
# that, and you get a tree with the node at its root, like the one on the page of tutorial 5. The
# embedding is computed from the features in that tree and from nothing else. Here is a graph of
# five nodes, all with the same feature.

# %%
import matplotlib.pyplot as plt
import numpy as np

from tinygnn import theory, viz, wl
from tinygnn.models import GNN
from tinygnn.theory import gallery

graph = gallery.graph("lecture")
viz.draw_graph(graph, labels=range(5))
plt.show()

# %% [markdown]
# ## Unroll a node by hand
#
# Node 0 receives from 1 and 4. One layer earlier, 1 received from 0 and 4, and 4 from 0, 1 and 3.
# Node 0 turns up in its own tree, but it cannot know that: messages carry features, not node
# numbers. (Each node may also use its own row; the drawings here leave that out.)

# %%
tree = theory.unroll(graph, node=0, depth=2)
assert repr(tree) == "0(1(0 4) 4(0 1 3))"

viz.draw_trees(*(theory.unroll(graph, node, 2) for node in (0, 1, 3)))
plt.show()

# %% [markdown]
# Cover the numbers, and the first two trees are the same. The third has the same top, a root with
# two children, and differs below. So one layer of neighbours' features cannot tell node 0 from node
# 3, and two layers may. Nodes 0 and 1 are mirror images, and stay alike at any depth.


# %%
def same_tree(u, v, depth):
    return theory.unroll(graph, u, depth) == theory.unroll(graph, v, depth)


assert same_tree(0, 3, depth=1) and not same_tree(0, 3, depth=2)
assert all(same_tree(0, 1, depth) for depth in range(6))

# %% [markdown]
# ## Equal trees, equal embeddings
#
# A real network agrees. We take a GIN, whose layers sum their messages (tutorial 8 is about it),
# with random weights. `states` gives the rows after each of its layers.

# %%
one, two = (h.numpy() for h in GNN("gin", 1, 16, num_layers=2, rng=0).states(graph.x, graph))
assert np.allclose(one[0], one[3]) and not np.allclose(two[0], two[3])
assert np.allclose(two[0], two[1])

# %% [markdown]
# ## A number in place of each tree
#
# Trees grow exponentially. But all that matters is which of them are equal, so give each distinct
# tree a number, its *colour*. The next colour follows from a node's own colour and its neighbours'.
# That is *colour refinement*, and it costs one pass over the edges for each round. `wl.refine`
# gives a row for each round, and a column for each node.

# %%
print("nodes in the tree:", [theory.unroll(graph, 0, depth).size for depth in range(10)])
colours = wl.refine(graph, rounds=3)
print(colours)

for depth, u, v in np.ndindex(4, 5, 5):
    assert same_tree(u, v, depth) == (colours[depth, u] == colours[depth, v])

# %% [markdown]
# ## What a tree cannot show
#
# A tree has no cycles. In a triangle and in a square, every node has two neighbours, which have two
# neighbours, and so on for ever. `theory.compare` says whether *any* weights would let a kind of
# network tell two nodes apart.

# %%
triangle, square = gallery.cycle(3), gallery.cycle(4)
ax = viz.draw_trees(theory.unroll(triangle, 0, 3), theory.unroll(square, 0, 3))
ax.set_title("node 0 of a triangle (left) and of a square (right)")
plt.show()

verdict = theory.compare(triangle, square, "gin", nodes=(0, 0))
print(verdict)
assert verdict.verdict == "cannot"

# %% [markdown]
# ## Things to try
#
# 1. Give node 1 another feature: `graph.replace(x=[1, 2, 1, 1, 1])`. Which trees change at depth 1?
# 2. How deep must the trees be to tell the middle of `gallery.path(9)` from its neighbour?
# 3. `theory.compare(graph, graph, "gcn", nodes=(0, 3))` separates them in round 1, a round before
#    the trees differ. What does a GCN know about a sender besides its features?
#
# **Read next:** `tinygnn/theory/trees.py`.
