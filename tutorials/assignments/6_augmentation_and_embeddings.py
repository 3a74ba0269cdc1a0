# %% [markdown]
# # Assignment 6. Augmentation and graph embeddings
#
# The graph that you are given need not be the graph that you compute on. In the first half you
# will change a graph so that a GNN learns more from it. In the second you will give whole graphs
# vectors whose distances imitate edit distance. It takes two to three hours. Tutorials 17 and 18
# come first.
#
# Replace each `YOUR CODE HERE`. The tests under a task run as soon as their cell does, and print
# PASS, FAIL or TODO. To run them all, run this file, or `tinygnn course check` on it. Hidden tests
# try the same task on other inputs. Hand in the `.py` file or the notebook.
#
# All graphs are undirected, without loops or repeated edges, and so must yours be. A changed graph
# keeps its nodes, `x` and `y`. Draw random numbers only from the NumPy generator `rng` that you are
# given. Do not call `tinygnn.transforms`, `augment`, `distance` or `embedding`, or NetworkX.

# %%
from itertools import permutations

import numpy as np

import tinygnn as tg
from tinygnn import course, distance, nn
from tinygnn.nn import functional as F
from tinygnn.theory import gallery

PARTS = "transforms", "augment", "distance", "embedding"
BANNED = "networkx", *(f"tinygnn.{part}" for part in PARTS)


def own(function, *arguments):
    with course.without(*BANNED):
        return function(*arguments)


def check(function, *arguments, **options):
    return course.check_call(function, *arguments, without=BANNED, **options)


def check_edges(function, graph, *arguments, gives):
    """The function gives a graph with these edges, no weights, and the same nodes, x and y."""
    graph = graph.replace(x=np.ones((graph.num_nodes, 1)), y=np.arange(graph.num_nodes))
    new = check(function, graph, *arguments, view=edges, gives=gives)
    kept = [(g.num_nodes, g.x, g.y, g.edge_weight) for g in (new, graph)]
    course.check_value("the new graph's num_nodes, x, y and edge_weight", *kept)


def edges(graph):
    """a sorted list of the edges (u, v) with u < v"""
    pairs = sorted((u, v) for u, v in graph.edge_index.T.tolist() if u < v)
    assert graph.is_undirected() and 2 * len(set(pairs)) == graph.num_edges, (
        "the graph should hold each edge once in each direction, and no loop"
    )
    return pairs


def with_edges(graph, pairs):
    """The same nodes with these undirected edges."""
    return tg.Graph.from_edges(pairs, graph.num_nodes, x=graph.x, y=graph.y)


def seeded(seed):
    return np.random.default_rng(seed)


# %% [markdown]
# ## 1. Homophily (1 point)
#
# Message passing helps most where neighbours share a class. Return the share of the edges whose
# ends have the same label in `graph.y`.


# %%
def homophily(graph):
    ### BEGIN SOLUTION
    return (graph.y[graph.senders] == graph.y[graph.receivers]).mean()
    ### END SOLUTION


# %%
@course.task("Homophily", points=1)
def test_homophily():
    check(homophily, gallery.path(4).replace(y=[0, 0, 1, 1]), gives=2 / 3)
    ### BEGIN HIDDEN TESTS
    check(homophily, gallery.star(4).replace(y=[2, 2, 0, 0, 1]), gives=1 / 4)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 2. DropEdge (2 points)
#
# Drop each edge with probability `p`, independently of the others. Its two directions go together.


# %%
def drop_edges(graph, p, rng):
    ### BEGIN SOLUTION
    return with_edges(graph, [pair for pair in edges(graph) if rng.random() >= p])
    ### END SOLUTION


# %%
@course.task("DropEdge", points=2)
def test_drop_edges():
    ring = gallery.cycle(1000)
    kept = edges(own(drop_edges, ring, 0.3, seeded(0)))
    assert set(kept) <= set(edges(ring)), "dropping edges should add none"
    what = "the share of 1,000 edges that is left for p = 0.3"
    course.check_value(what, len(kept) / 1000, 0.7, tolerance=0.06)
    ### BEGIN HIDDEN TESTS
    again, *others = (edges(drop_edges(ring, 0.3, seeded(seed))) for seed in range(5))
    assert kept == again != others[0], "the draw should be random, and follow rng alone"
    assert len(set(map(len, others))) > 1, "each edge has its own coin, so their number varies"
    check_edges(drop_edges, gallery.path(3), 1.0, seeded(0), gives=[])
    check_edges(drop_edges, gallery.path(3), 0.0, seeded(0), gives=[(0, 1), (1, 2)])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 3. Virtual edges (2 points)
#
# Join every two nodes that have a common neighbour, and keep the old edges. $A + A^2$ is close,
# but look at its diagonal and at its entries above 1.


# %%
def add_two_hop_edges(graph):
    ### BEGIN SOLUTION
    a = graph.to_scipy()
    return with_edges(graph, [(u, v) for u, v in zip(*(a + a @ a).nonzero()) if u < v])
    ### END SOLUTION


# %%
@course.task("Virtual edges", points=2)
def test_add_two_hop_edges():
    check_edges(add_two_hop_edges, gallery.path(4), gives=[(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    ### BEGIN HIDDEN TESTS
    square = tg.Graph(gallery.cycle(4).edge_index, 5)
    check_edges(add_two_hop_edges, square, gives=edges(gallery.complete(4)))
    check_edges(add_two_hop_edges, gallery.cycle(3), gives=edges(gallery.cycle(3)))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 4. Let an edge predictor repair the graph (3 points)
#
# This is GAug-M (Zhao et al. 2021). `probability` (N, N) is symmetric, and says how likely each
# pair is to be joined. With $m$ edges, add the `round(add * m)` likeliest pairs that are not edges
# and remove the `round(remove * m)` least likely edges of the original. The tests have no ties.


# %%
def modify(graph, probability, add, remove):
    ### BEGIN SOLUTION
    present = set(edges(graph))
    u, v = np.triu_indices(graph.num_nodes, 1)
    best_first = np.argsort(-probability[u, v])
    ranked = list(zip(u[best_first].tolist(), v[best_first].tolist()))
    m = len(present)
    kept = [pair for pair in ranked if pair in present][: m - round(remove * m)]
    return with_edges(
        graph, kept + [pair for pair in ranked if pair not in present][: round(add * m)]
    )
    ### END SOLUTION


# %%
@course.task("GAug-M", points=3)
def test_modify():
    path = gallery.path(4)
    probability = np.array([[9, 8, 7, 1], [8, 9, 2, 3], [7, 2, 9, 6], [1, 3, 6, 9]]) / 10
    check_edges(modify, path, probability, 1 / 3, 1 / 3, gives=[(0, 1), (0, 2), (2, 3)])
    ### BEGIN HIDDEN TESTS
    check_edges(modify, path, probability, 0, 0, gives=edges(path))
    check_edges(modify, path, probability, 2 / 3, 1, gives=[(0, 2), (1, 3)])
    check_edges(modify, path, probability, 0.55, 0.55, gives=[(0, 1), (0, 2), (1, 3)])
    check_edges(modify, path, probability, 0.1, 0.1, gives=edges(path))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 5. A gradient through a coin flip (2 points)
#
# GAug-O draws a new graph in each step and trains the edge predictor through the draw. For a Tensor
# `p` of probabilities and an array `noise` that is uniform in (0, 1), let
#
# $$s = \operatorname{sigmoid}\big((\operatorname{logit} p + \operatorname{logit} \text{noise})
# / \tau\big), \qquad \operatorname{logit} p = \ln \frac{p}{1 - p}.$$
#
# Then $s > 1/2$ with probability $p$. Return a Tensor whose value is $s$ rounded to 0 or 1, but
# whose gradient is that of $s$. `.detach()` makes a constant.


# %%
def straight_through(p, noise, tau):
    ### BEGIN SOLUTION
    soft = F.sigmoid(((p / (1 - p)).log() + np.log(noise / (1 - noise))) / tau)
    return soft - soft.detach() + soft.numpy().round()
    ### END SOLUTION


# %%
@course.task("Straight-through draw", points=2)
def test_straight_through():
    def try_draw(p, noise, tau, value, slope):
        p = tg.Tensor(np.array(p), requires_grad=True)
        check(straight_through, p, np.array(noise), tau, gives=value).sum().backward()
        what = f"the gradient of its sum, for p = {p.numpy()}, noise = {noise} and tau = {tau}"
        course.check_value(what, p.grad, slope, tolerance=1e-4)

    try_draw([0.8, 0.2], [0.5, 0.5], 1.0, value=[1, 0], slope=[1, 1])  # with this noise, s is p
    ### BEGIN HIDDEN TESTS
    try_draw([0.5, 0.5], [0.25, 0.75], 0.5, value=[0, 1], slope=[0.72, 0.72])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 6. Edit distance (3 points)
#
# Return the fewest edits that turn `g` into `h`. An edit adds or removes one edge, or one node that
# has no edges. Nodes have no labels. Graphs have up to six nodes, so you can try every way of
# matching them, once you have padded the smaller graph with lone nodes.


# %%
def edit_distance(g, h):
    ### BEGIN SOLUTION
    n = max(g.num_nodes, h.num_nodes)
    a, b = (tg.Graph(graph.edge_index, n).to_scipy().toarray() for graph in (g, h))
    orders = np.array(list(permutations(range(n))))
    mismatches = (a[orders[:, :, None], orders[:, None]] != b).sum(axis=(1, 2)) // 2
    return abs(g.num_nodes - h.num_nodes) + mismatches.min()
    ### END SOLUTION


# %%
@course.task("Edit distance", points=3)
def test_edit_distance():
    check(edit_distance, gallery.path(3), gallery.cycle(3), gives=1)
    check(edit_distance, gallery.path(2), gallery.star(3), gives=4)
    ### BEGIN HIDDEN TESTS
    small = [gallery.cycle(6), gallery.graph("two-triangles"), gallery.star(4), gallery.complete(4)]
    for g, h in zip(small, small[1:] + small[:1]):
        check(edit_distance, g, h, gives=int(distance.ged(g, h)))
    check(edit_distance, gallery.path(4), tg.Graph.from_edges([(2, 0), (0, 3), (3, 1)]), gives=0)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 7. Pooling with attention (3 points)
#
# UGraphEmb (Bai et al. 2019) lets each graph decide which of its nodes matter. For the rows $h_v$
# of one graph, with their mean $\bar h$,
#
# $$c = \operatorname{ReLU}(\bar h \, \Theta), \qquad
# z = \sum_v \operatorname{sigmoid}(h_v \cdot c) \, h_v.$$
#
# `h` (N, F) and `theta` (F, F) are Tensors, and `graph` is a batch. Return one row for each of its
# graphs. `nn.readout(h, graph, "mean")` and `graph.batch` help.


# %%
def attention_pool(h, graph, theta):
    ### BEGIN SOLUTION
    context = F.relu(nn.readout(h, graph, "mean") @ theta)
    gate = F.sigmoid((h * context[graph.batch]).sum(1, keepdim=True))
    return nn.readout(gate * h, graph, "sum")
    ### END SOLUTION


# %%
@course.task("Attention pooling", points=3)
def test_attention_pool():
    both, h = tg.batch([gallery.path(2), gallery.path(1)]), np.array([[1.0], [3.0], [-2.0]])
    expected = [[1 / (1 + np.exp(-1)) + 3 / (1 + np.exp(-3))], [-1]]
    course.check_op(attention_pool, h, both, np.array([[0.5]]), like=lambda *_: expected)
    ### BEGIN HIDDEN TESTS
    h, theta = seeded(0).normal(size=(3, 4)), seeded(1).normal(size=(4, 4))
    rows = [1 / (1 + np.exp(-x @ (x.mean(0) @ theta).clip(0))) @ x for x in (h[:2], h[2:])]
    course.check_op(attention_pool, h, both, theta, like=lambda *_: rows)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 8. Make distances match (2 points)
#
# `z` (G, F) is a Tensor with a row for each graph, and `target` (G, G) holds their distances.
# Return the mean of $(\lVert z_i - z_j \rVert^2 - \text{target}_{ij})^2$ over the pairs $i < j$.


# %%
def distance_loss(z, target):
    ### BEGIN SOLUTION
    i, j = np.triu_indices(len(z), 1)
    return ((((z[i] - z[j]) ** 2).sum(1) - target[i, j]) ** 2).mean()
    ### END SOLUTION


# %%
@course.task("Distance loss", points=2)
def test_distance_loss():
    z, target = np.array([[0.0], [1.0], [3.0]]), np.array([[0, 1, 6], [1, 0, 4], [6, 4, 0]])
    course.check_op(distance_loss, z, target, like=lambda *_: (0 + 9 + 0) / 3)
    ### BEGIN HIDDEN TESTS
    twins = np.array([[1.0, 2], [1, 2], [0, 0]])  # a square root has no slope at distance 0
    course.check_op(distance_loss, twins, target, like=lambda *_: 1.0)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 9. By hand, on graphs of your own (2 points)
#
# Set `STUDENT_ID` to the id that your course uses, as a string, and run the cell to see your
# graph. Set `edits_by_hand` to the list of its edit distances to three graphs: the path with six
# nodes, the cycle with six nodes, and the star with five leaves.

# %%
### BEGIN SOLUTION
STUDENT_ID = "instructor"
### END SOLUTION


def my_graph():
    graph = course.student_graph(STUDENT_ID, "edits", num_nodes=6, num_edges=7)
    return graph.replace(x=np.ones((6, 1)))  # all nodes are alike


@course.demo
def show_my_graph():
    print(course.describe(my_graph()))


# %%
### BEGIN SOLUTION
shapes = gallery.path(6), gallery.cycle(6), gallery.star(5)
edits_by_hand = [edit_distance(my_graph(), shape) for shape in shapes]
### END SOLUTION


# %%
@course.task("Edit distance by hand", points=2)
def test_edits_by_hand():
    my_graph()  # needs your id
    assert np.shape(edits_by_hand) == (3,), "give three numbers"
    ### BEGIN HIDDEN TESTS
    others = [gallery.path(6), gallery.cycle(6), gallery.star(5)]
    course.check_value("edits_by_hand", edits_by_hand, distance.ged_matrix([my_graph()], others)[0])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 10. In words (2 points, marked by hand)
#
# Why can the edge predictor not be trained through `s.round()` as it is, and what is the price of
# using the gradient of $s$ in its place?
#
# ### BEGIN SOLUTION: Rounding and gradients (2 points)
# Rounding is flat almost everywhere, so its gradient is 0 and the predictor would never move. The
# gradient of s is that of another function than the one computed, so it is biased; a lower tau
# makes it less so, but noisier.
# ### END SOLUTION

# %% [markdown]
# ## See them work
#
# Nothing to write here. First a crude edge predictor, the similarity of smoothed features, repairs
# a graph without seeing a label. Then a small GIN learns to imitate your edit distance.


# %%
@course.demo
def repair_a_graph():
    from tinygnn import datasets

    graph = datasets.load("block-model").graph
    z = F.normalize(nn.propagate(add_two_hop_edges(graph), graph.x, reduce="mean")).numpy()
    print(f"homophily {homophily(graph):.2f} as given")
    print(f"homophily {homophily(drop_edges(graph, 0.2, seeded(0))):.2f} after DropEdge")
    print(f"homophily {homophily(modify(graph, (1 + z @ z.T) / 2, 0.3, 0.2)):.2f} after GAug-M")


@course.demo
def embed_small_graphs():
    from tinygnn import optim

    families = gallery.path, gallery.cycle, gallery.complete, lambda n: gallery.star(n - 1)
    graphs = [family(n) for family in families for n in (4, 5, 6)]
    target = np.array([[edit_distance(g, h) for h in graphs] for g in graphs]) / 5
    both = tg.batch(graphs)
    layer, theta = nn.GINConv(nn.MLP([1, 16, 8], norm=None)), nn.Parameter(np.eye(8) / 8)
    optimizer = optim.Adam([*layer.parameters(), theta], lr=0.01)
    for step in range(301):
        optimizer.zero_grad()
        z = attention_pool(layer(np.full((both.num_nodes, 1), 0.3), both), both, theta)
        loss = distance_loss(z, target)
        loss.backward()
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step:3}: loss {loss.item():.3f}")
