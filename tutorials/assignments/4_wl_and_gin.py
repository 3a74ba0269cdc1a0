# %% [markdown]
# # Assignment 4. WL, GIN and counterexamples
#
# No message-passing network tells two graphs apart unless the Weisfeiler-Leman (WL) test does. You
# will write the test, write the layer that matches it, and build graphs that defeat them. It takes
# two to three hours. Tutorials 6 to 9 come first.
#
# Replace each `YOUR CODE HERE`. The tests under a task run as soon as their cell does, and print
# PASS, FAIL or TODO. To run them all, run this file, or `tinygnn course check` on it. Hidden tests
# try the same task on other inputs. Hand in the `.py` file or the notebook.
#
# All graphs are undirected, without loops or repeated edges, and all nodes start with one colour.
# Do not call `tinygnn.wl`, `nn.GINConv` or NetworkX in your answers.

# %%
from collections import Counter

import numpy as np

import tinygnn as tg
from tinygnn import course, nn, wl
from tinygnn.theory import gallery

LECTURE = gallery.graph("lecture")  # edges 0-1, 0-4, 1-4, 4-3, 3-2
BANNED = "tinygnn.wl", "tinygnn.nn.gin", "networkx"


def own(function, *arguments):
    with course.without(*BANNED):
        return function(*arguments)


def check(function, *arguments, **options):
    course.check_call(function, *arguments, without=BANNED, **options)


def groups(colours):
    """the groups of nodes that share a colour, whatever the colours are called"""
    colours = list(colours)
    return sorted([v for v, c in enumerate(colours) if c == colour] for colour in set(colours))


def random_graph(n, seed):
    return course.student_graph(seed, num_nodes=n, num_edges=n + 1).replace(x=None)


def plain(graph):
    """The graph without features, after checking that it is simple and undirected."""
    pairs = [(u, v) for u, v in graph.edge_index.T.tolist() if u != v]
    assert len(set(pairs)) == graph.num_edges, "a graph may have no loop or repeated edge"
    assert graph.is_undirected(), "a graph must be undirected: use tg.Graph.from_edges"
    return tg.Graph(graph.edge_index, graph.num_nodes)


# %% [markdown]
# ## 1. One round of colour refinement (2 points)
#
# Return a list with a new integer colour for each node. Two nodes get the same one exactly if they
# had the same colour and their neighbours had the same multiset of colours.


# %%
def refine_once(graph, colours):
    ### BEGIN SOLUTION
    heard = [[] for _ in range(graph.num_nodes)]
    for u, v in graph.edge_index.T:
        heard[v].append(colours[u])
    palette = {}
    signatures = [(colour, *sorted(near)) for colour, near in zip(colours, heard)]
    return [palette.setdefault(signature, len(palette)) for signature in signatures]
    ### END SOLUTION


# %%
@course.task("One round", points=2)
def test_refine_once():
    check(refine_once, LECTURE, [0] * 5, view=groups, gives=[[0, 1, 3], [2], [4]])
    check(refine_once, LECTURE, [0, 0, 1, 0, 2], view=groups, gives=[[0, 1], [2], [3], [4]])
    ### BEGIN HIDDEN TESTS
    stars = tg.Graph.from_edges([(0, 1), (0, 2), (3, 4), (3, 5)], 8)
    key = [[0], [1], [2], [3], [4, 5], [6], [7]]
    check(
        refine_once,
        stars,
        [0, 1, 3, 0, 2, 2, 4, 5],
        view=groups,
        gives=key,
        hint="1 + 3 is not 2 + 2.",
    )
    key, hint = [[0, 3], [1, 5], [2, 4], [6, 7]], "The order of the neighbours does not matter."
    check(refine_once, stars, [0, 1, 11, 0, 11, 1, 4, 4], view=groups, gives=key, hint=hint)
    hint = "A node's own colour is kept apart from its neighbours'."
    check(refine_once, gallery.path(2), [0, 1], view=groups, gives=[[0], [1]], hint=hint)
    colours = own(refine_once, LECTURE, [0] * 5)
    assert all(isinstance(c, int | np.integer) for c in colours), "colours should be integers"
    ### END HIDDEN TESTS


# %% [markdown]
# ## 2. The test (3 points)
#
# Return `True` if refinement, run until no group splits, leaves the two graphs with different
# numbers of nodes of some colour. A colour has to mean the same in both graphs: `tg.batch` helps.


# %%
def distinguishes(g, h):
    ### BEGIN SOLUTION
    both = tg.batch([g, h])
    colours = [0] * both.num_nodes
    while len(set(finer := refine_once(both, colours))) > len(set(colours)):
        colours = finer
    return Counter(colours[: g.num_nodes]) != Counter(colours[g.num_nodes :])
    ### END SOLUTION


# %%
@course.task("WL test", points=3, uses=["refine_once"])
def test_distinguishes():
    check(distinguishes, gallery.path(4), gallery.star(3), gives=True)
    check(distinguishes, gallery.cycle(6), gallery.graph("two-triangles"), gives=False)
    ### BEGIN HIDDEN TESTS
    hint = "A colour has to mean the same in both graphs."
    check(distinguishes, gallery.cycle(4), gallery.complete(4), gives=True, hint=hint)
    check(distinguishes, gallery.cycle(4), gallery.cycle(5), gives=True, hint="The sizes differ.")
    even, uneven = (plain(tg.batch([gallery.path(24 - k), gallery.path(24 + k)])) for k in (0, 1))
    check(distinguishes, even, uneven, gives=True, hint="Refine until no group splits.")
    graph = random_graph(9, 1)
    check(distinguishes, graph, tg.Graph(8 - graph.edge_index, 9), gives=False)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 3. The WL kernel (2 points)
#
# Count the pairs of a node of `g` and a node of `h` that have the same colour, and add up that
# count over the rounds 0, 1, ..., `rounds`.


# %%
def kernel(g, h, rounds):
    ### BEGIN SOLUTION
    both, total = tg.batch([g, h]), 0
    colours = [0] * both.num_nodes
    for _ in range(rounds + 1):
        in_g = Counter(colours[: g.num_nodes])
        total += sum(in_g[colour] for colour in colours[g.num_nodes :])
        colours = refine_once(both, colours)
    return total
    ### END SOLUTION


# %%
@course.task("WL kernel", points=2, uses=["refine_once"])
def test_kernel():
    check(kernel, gallery.path(3), gallery.cycle(3), 1, gives=9 + 3)
    ### BEGIN HIDDEN TESTS
    g, h = random_graph(8, 2), random_graph(11, 3)
    for rounds in 0, 2, 5:
        check(kernel, g, h, rounds, gives=int(wl.kernel([g, h], rounds)[0, 1]))
    check(kernel, gallery.path(3), gallery.path(3), 3, gives=9 + 5 + 5 + 5)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 4. GIN (3 points)
#
# $$h'_v = \operatorname{MLP}\Big((1 + \epsilon) h_v + \sum_{u \in N(v)} h_u\Big)$$
#
# The MLP is a linear map to `out_channels`, a ReLU and a second linear map, with nothing after it.
# Epsilon starts at 0 and is learnt.


# %%
class GIN(nn.MessagePassing):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        ### BEGIN SOLUTION
        self.eps = nn.Parameter([0.0])
        self.mlp = nn.MLP([in_channels, out_channels, out_channels], norm=None)
        ### END SOLUTION

    def update(self, aggregated, x):
        ### BEGIN SOLUTION
        return self.mlp((1 + self.eps) * x + aggregated)
        ### END SOLUTION


# %%
@course.task("GIN", points=3)
def test_gin():
    layer, x = GIN(3, 8), tg.Tensor(np.random.default_rng(0).normal(size=(5, 3)))
    course.check_value("the shape of GIN(3, 8)'s output", own(layer, x, LECTURE).shape, (5, 8))
    course.check_layer(layer, like="gin", train_eps=True, dropout=0)
    matrices = sorted((p.data for p in layer.parameters() if p.data.size > 8), key=np.size)
    course.check_value("the sizes of its matrices", [w.size for w in matrices], [3 * 8, 8 * 8])
    first, second = (w if len(matrices[0]) == 3 else w.T for w in matrices)
    for eps in 0, 0.5:
        for p in layer.parameters():  # epsilon moves, the biases become 0, and the matrices stay
            p.data = p.data + eps if p.data.size == 1 else p.data * (p.data.size > 8)
        total = (1 + eps) * x.numpy() + LECTURE.to_scipy() @ x.numpy()
        what = f"the output without biases, once epsilon has grown by {eps} from its start"
        course.check_value(
            what, layer(x, LECTURE), (total @ first).clip(0) @ second, tolerance=1e-4
        )


# %% [markdown]
# ## 5. Defeat the mean and the max (2 points)
#
# Each answer is two lists of positive whole numbers: the features of two nodes' neighbours.
#
# - `same_mean_and_max`: the mean and the max agree, but the sum does not.
# - `same_max_and_sum`: the max and the sum agree, but the mean does not.
# - `same_everything`: all three agree, although the multisets differ. This is why GIN needs an MLP
#   before the next layer's sum.

# %%
### BEGIN SOLUTION
same_mean_and_max = [1, 3], [1, 1, 3, 3]
same_max_and_sum = [2, 3], [1, 1, 3]
same_everything = [1, 3, 4], [2, 2, 4]
### END SOLUTION


# %%
@course.task("Aggregators", points=2)
def test_aggregators():
    def check(answer, *agreeing):
        if answer is ...:
            raise NotImplementedError
        a, b = answer
        assert all(n == int(n) > 0 for n in [*a, *b]), f"{answer} should hold positive integers"
        assert sorted(a) != sorted(b), f"{a} and {b} are the same multiset"
        agree = [f.__name__ for f in (np.mean, max, sum) if f(a) == f(b)]
        course.check_value(f"what agrees on {a} and {b}", agree, agreeing)

    check(same_mean_and_max, "mean", "max")
    check(same_max_and_sum, "max", "sum")
    check(same_everything, "mean", "max", "sum")


# %% [markdown]
# ## 6. Defeat WL (3 points)
#
# For any even `n` from 8 up, return two *connected* graphs with `n` nodes each that WL confuses.
# One must contain a triangle and the other none, which proves that they differ. Think about graphs
# in which all nodes have the same degree.


# %%
def look_alikes(n):
    ### BEGIN SOLUTION
    ring = [(i, (i + 1) % n) for i in range(n)]
    across = [(i, i + n // 2) for i in range(n // 2)]
    # Rejoin the ends of two chords so that each cuts off a corner. All degrees stay 3.
    m = n // 2
    corners = [(0, 2), (m, m + 2), *(pair for pair in across if pair[0] not in (0, 2))]
    return tg.Graph.from_edges(ring + corners), tg.Graph.from_edges(ring + across)
    ### END SOLUTION


# %%
@course.task("A pair that WL confuses", points=3)
def test_look_alikes():
    def check(n):
        pair = [plain(graph) for graph in own(look_alikes, n)]
        matrices = [graph.to_scipy().toarray() for graph in pair]
        what = f"for the two graphs of look_alikes({n}),"
        course.check_value(f"{what} the sizes", [graph.num_nodes for graph in pair], [n, n])
        connected = [np.linalg.matrix_power(a + np.eye(n), n).all() for a in matrices]
        course.check_value(f"{what} whether each is connected", connected, [True, True])
        with_triangle = sum(np.trace(a @ a @ a) > 0 for a in matrices)
        course.check_value(f"{what} how many contain a triangle", with_triangle, 1)
        assert not wl.distinguishes(*pair), f"{what} WL tells them apart"

    check(8)
    ### BEGIN HIDDEN TESTS
    for n in 10, 12, 18:
        check(n)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 7. Defeat any fixed depth (3 points)
#
# For any `k` from 1 up, return two graphs that WL cannot tell apart in `k` rounds, but can in
# `k + 1`. A network with `k` layers confuses them, and a deeper one need not. They may be
# disconnected, and may have up to `10 k + 10` nodes each.


# %%
def needs_more_rounds(k):
    ### BEGIN SOLUTION
    # After k rounds a node knows its distance to each end of its path, if that is below k.
    def paths(*sizes):
        return tg.batch([gallery.path(size) for size in sizes])

    return paths(2 * k + 1, 2 * k + 1), paths(2 * k, 2 * k + 2)
    ### END SOLUTION


# %%
@course.task("A pair that needs depth", points=3)
def test_needs_more_rounds():
    def check(k):
        g, h = (plain(graph) for graph in own(needs_more_rounds, k))
        assert max(g.num_nodes, h.num_nodes) <= 10 * k + 10, "the graphs are too large"
        assert not wl.distinguishes(g, h, rounds=k), f"{k} rounds already tell them apart"
        assert wl.distinguishes(g, h, rounds=k + 1), f"{k + 1} rounds do not tell them apart"

    check(1)
    check(2)
    ### BEGIN HIDDEN TESTS
    for k in 3, 4, 9:
        check(k)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 8. By hand, on a graph of your own (2 points)
#
# Set `STUDENT_ID` to the id that your course uses, as a string, and run the cell to see your
# graph. Refine on paper, starting from one colour. Set `after_two_rounds` to a list with a colour
# for each node; any integers will do.

# %%
### BEGIN SOLUTION
STUDENT_ID = "instructor"
### END SOLUTION


def my_graph():
    return course.student_graph(STUDENT_ID, "colours", num_nodes=10, num_edges=10).replace(x=None)


@course.demo
def show_my_graph():
    print(course.describe(my_graph()))


# %%
### BEGIN SOLUTION
after_two_rounds = refine_once(my_graph(), refine_once(my_graph(), [0] * 10))
### END SOLUTION


# %%
@course.task("Refinement by hand", points=2)
def test_after_two_rounds():
    graph = my_graph()
    assert np.shape(after_two_rounds) == (graph.num_nodes,), "give one colour for each node"
    ### BEGIN HIDDEN TESTS
    what = "the groups of nodes that share a colour"
    course.check_value(what, groups(after_two_rounds), groups(wl.refine(graph, 2)[2]))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 9. In words (2 points, marked by hand)
#
# Could more layers, wider layers or longer training make your GIN tell the two graphs of
# `look_alikes(8)` apart? What change to the input would?
#
# ### BEGIN SOLUTION: Training and WL (2 points)
# No. Nodes of one WL colour get the same state in every layer whatever the weights, and the two
# graphs have the same number of nodes of each colour. A feature that WL cannot compute would, such
# as the number of triangles at each node.
# ### END SOLUTION

# %% [markdown]
# ## Your GIN against your counterexamples
#
# Nothing to write here. This prints how far apart two graphs end up after each layer of a random
# GIN. A distance near $10^{-15}$ is rounding, and means "the same".


# %%
@course.demo
def measure_the_gaps():
    layers = [GIN(1, 16).double()] + [GIN(16, 16).double() for _ in range(3)]
    for name, pair in ("look-alikes", look_alikes(8)), ("need 3 rounds", needs_more_rounds(2)):
        both = tg.batch([plain(graph) for graph in pair])
        h, gaps = np.ones((both.num_nodes, 1)), []
        for layer in layers:
            h = layer(h, both)
            first, second = nn.readout(h, both).numpy()
            gaps.append(f"{np.abs(first - second).max():8.0e}")
        print(f"{name:14}", *gaps)
