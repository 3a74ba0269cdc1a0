# %% [markdown]
# # Assignment 2. PageRank, clustering and cycles
#
# Many graphs come without node features, and message passing cannot count even a triangle. You
# will compute features from the structure alone, and see which of them tell look-alike graphs
# apart. It takes two to three hours. Tutorial 11 comes first.
#
# Replace each `YOUR CODE HERE`. The tests under a task run as soon as their cell does, and print
# PASS, FAIL or TODO. To run them all, run this file, or `tinygnn course check` on it. Hidden tests
# try the same task on other inputs. Hand in the `.py` file or the notebook.
#
# Use NumPy and SciPy only. `graph.to_scipy()` is the sparse matrix $A$ with $A_{uv} = 1$ for an
# edge $u \to v$. No graph here has loops, weights or repeated edges, but some have lone nodes.

# %%
import numpy as np

import tinygnn as tg
from tinygnn import course, features
from tinygnn.theory import gallery

KITE = tg.Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3)], num_nodes=5)  # node 4 is alone


def random_graph(n, p, directed=False):
    joined = np.random.default_rng(n).random((n, n)) < p
    np.fill_diagonal(joined, False)
    return tg.Graph.from_edges(
        np.argwhere(joined if directed else np.triu(joined)), n + 1, directed
    )


def check(function, *arguments, expected, tolerance=1e-5):
    banned = "tinygnn.features", "networkx"
    course.check_call(function, *arguments, gives=expected, tolerance=tolerance, without=banned)


# %% [markdown]
# ## 1. One step of a random surfer (2 points)
#
# `rank` (N,) says how likely the surfer is to be at each node. With probability `damping` she
# follows one of the edges that leave her node, each as likely as another. Otherwise she jumps to a
# node drawn from `restart` (N,). From a node that no edge leaves, she always jumps. Return where
# she is after one step.


# %%
def surfer_step(graph, rank, restart, damping):
    ### BEGIN SOLUTION
    followed = damping * (graph.to_scipy().T @ (rank / np.maximum(graph.out_degree, 1)))
    return followed + (1 - followed.sum()) * restart
    ### END SOLUTION


# %%
@course.task("One step", points=2)
def test_surfer_step():
    half = np.array([0.5, 0.5])
    check(surfer_step, tg.Graph([[0], [1]]), half, half, 0.8, expected=[0.3, 0.7])
    ### BEGIN HIDDEN TESTS
    fork = tg.Graph([[0, 0, 1], [1, 2, 2]], 4)
    start, restart = np.array([0.4, 0.3, 0.2, 0.1]), np.array([0.0, 0, 0, 1])
    check(surfer_step, fork, start, restart, 0.5, expected=[0, 0.1, 0.25, 0.65])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 2. PageRank (2 points)
#
# PageRank is the distribution that a step leaves unchanged, when the surfer may restart at any
# node. Take steps until the ranks move by less than $10^{-10}$ in all. Stay sparse: one test has
# 100,000 nodes.


# %%
def pagerank(graph, damping=0.85):
    ### BEGIN SOLUTION
    rank = restart = np.full(graph.num_nodes, 1 / graph.num_nodes)
    while True:
        rank, before = surfer_step(graph, rank, restart, damping), rank
        if np.abs(rank - before).sum() < 1e-10:
            return rank
    ### END SOLUTION


# %%
@course.task("PageRank", points=2, uses=["surfer_step"])
def test_pagerank():
    check(pagerank, tg.Graph([[0], [1]]), expected=[0.350877, 0.649123])
    check(pagerank, tg.Graph([], 100_000), expected=np.full(100_000, 1e-5), tolerance=1e-9)
    ### BEGIN HIDDEN TESTS
    for graph, damping in (random_graph(20, 0.1, directed=True), 0.95), (KITE, 0.5):
        check(pagerank, graph, damping, expected=features.pagerank(graph, damping))
    end = (1 + 0.99 / 2) / 3 / 1.99  # on a path, the ranks swing for 2,000 steps before they settle
    key = [end, 1 - 2 * end, end]
    course.check_call(pagerank, gallery.path(3), 0.99, gives=key, tolerance=1e-8)
    arrows = tg.Graph(np.arange(2000).reshape(2, 1000))  # small ranks, whose moves add up
    key = np.repeat([1, 1.85], 1000) / 2850
    course.check_call(pagerank, arrows, gives=key, tolerance=2e-12)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 3. Whom should I meet? (2 points)
#
# If the surfer always restarts at `node`, the ranks measure closeness to it. Return the `k` nodes
# of highest rank, best first, leaving out `node` and those that it already has an edge to. Use a
# damping of 0.85. The tests have no ties.


# %%
def recommend(graph, node, k):
    ### BEGIN SOLUTION
    rank = restart = np.eye(graph.num_nodes)[node]
    for _ in range(150):  # the error shrinks by 0.85 in each step
        rank = surfer_step(graph, rank, restart, 0.85)
    known = {node, *graph.receivers[graph.senders == node]}
    return [v for v in np.argsort(-rank) if v not in known][:k]
    ### END SOLUTION


# %%
@course.task("Personalised PageRank", points=2, uses=["surfer_step"])
def test_recommend():
    check(recommend, gallery.path(6), 0, 3, expected=[2, 3, 4])
    ### BEGIN HIDDEN TESTS
    graph = random_graph(24, 0.15, directed=True)
    for start in 1, 7, 12:
        rank = features.pagerank(graph, personalization=np.eye(25)[start])
        rank[[start, *graph.receivers[graph.senders == start]]] = -1
        check(recommend, graph, start, 8, expected=np.argsort(-rank)[:8])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 4. Closed walks (2 points)
#
# From here on, graphs are undirected and small. $(A^k)_{vv}$ counts the walks of $k$ steps that
# start and end at $v$. Return them as an array (N, max_length), for $k = 1, 2, \dots$


# %%
def closed_walks(graph, max_length):
    ### BEGIN SOLUTION
    a = graph.to_scipy().toarray()
    powers = [np.linalg.matrix_power(a, k) for k in range(1, max_length + 1)]
    return np.stack([power.diagonal() for power in powers], axis=1)
    ### END SOLUTION


# %%
@course.task("Closed walks", points=2)
def test_closed_walks():
    check(closed_walks, gallery.cycle(3), 4, expected=[[0, 2, 2, 6]] * 3)
    ### BEGIN HIDDEN TESTS
    graph = random_graph(12, 0.4)
    check(closed_walks, graph, 7, expected=features.closed_walks(graph, 7))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 5. The clustering coefficient (2 points)
#
# What share of a node's pairs of neighbours are joined to each other? A node with fewer than two
# neighbours gets 0. Each such pair closes a triangle; how many closed walks does a triangle give?


# %%
def clustering(graph):
    ### BEGIN SOLUTION
    a, d = graph.to_scipy(), graph.in_degree
    return ((a @ a) * a).sum(axis=1) / np.maximum(d * (d - 1), 1)
    ### END SOLUTION


# %%
@course.task("Clustering", points=2, uses=["closed_walks"])
def test_clustering():
    check(clustering, KITE, expected=[1, 1, 1 / 3, 0, 0])
    ### BEGIN HIDDEN TESTS
    for graph in random_graph(15, 0.3), gallery.star(4):
        check(clustering, graph, expected=features.clustering(graph))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 6. A walk is not a cycle (3 points)
#
# A tree has no cycle, yet it has closed walks of four steps. List the ways in which such a walk
# from $v$ can fail to be a cycle, count each way from the degrees, and subtract. Return the number
# of 4-cycles through each node, without searching for them: one test counts your steps.


# %%
def squares(graph):
    ### BEGIN SOLUTION
    a, d = graph.to_scipy(), graph.in_degree
    walks = ((a @ a) ** 2).sum(axis=1)
    out_and_back_twice, two_out_and_back = d**2, a @ (d - 1)
    return (walks - out_and_back_twice - two_out_and_back) / 2
    ### END SOLUTION


# %%
@course.task("4-cycles from walks", points=3, uses=["closed_walks"])
def test_squares():
    check(squares, gallery.path(4), expected=[0, 0, 0, 0])
    check(squares, gallery.complete(4), expected=[3, 3, 3, 3])
    with course.within_steps(60_000, "count the walks, and do not search for the cycles"):
        check(squares, gallery.complete(50), expected=np.full(50, 49 * 48 * 47 // 2))
    ### BEGIN HIDDEN TESTS
    graph = random_graph(14, 0.4)
    check(squares, graph, expected=features.cycle_counts(graph, 4)[:, 1])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 7. Cycles of any length (3 points)
#
# The corrections grow quickly with the length, so search. Return an array (N, max_length - 2)
# with the number of simple cycles of length 3, 4, ... through each node. A cycle counts once,
# whichever way round it is walked.


# %%
def cycle_counts(graph, max_length):
    ### BEGIN SOLUTION
    near = [graph.receivers[graph.senders == v].tolist() for v in range(graph.num_nodes)]
    counts = np.zeros((graph.num_nodes, max_length - 2), int)

    def extend(path):  # a cycle is found from its lowest node, once in each direction
        for v in near[path[-1]]:
            if v == path[0] and len(path) >= 3:
                counts[path, len(path) - 3] += 1
            elif v > path[0] and v not in path and len(path) < max_length:
                extend([*path, v])

    for start in range(graph.num_nodes):
        extend([start])
    return counts // 2
    ### END SOLUTION


# %%
@course.task("Cycle counts", points=3)
def test_cycle_counts():
    check(cycle_counts, KITE, 4, expected=[[1, 0], [1, 0], [1, 0], [0, 0], [0, 0]])
    check(cycle_counts, gallery.cycle(5), 6, expected=[[0, 0, 1, 0]] * 5)
    ### BEGIN HIDDEN TESTS
    graph = random_graph(9, 0.45)
    check(cycle_counts, graph, 6, expected=features.cycle_counts(graph, 6))
    check(cycle_counts, gallery.complete(6), 5, expected=[[10, 30, 60]] * 6)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 8. Comparing graphs by their features (2 points)
#
# `a` and `b` hold a row of whole-number features for each node of two graphs. Nodes have no
# natural order, so return `True` if some reordering of the rows of `a` gives `b`. Sorting each
# column by itself is not enough: why?


# %%
def same_rows(a, b):
    ### BEGIN SOLUTION
    return sorted(a.tolist()) == sorted(b.tolist())
    ### END SOLUTION


# %%
@course.task("Multisets of rows", points=2)
def test_same_rows():
    def compare(a, b, same, hint=""):
        course.check_call(same_rows, np.array(a), np.array(b), gives=same, hint=hint)

    compare([[1, 2], [3, 4]], [[3, 4], [1, 2]], True)
    compare([[1, 2], [3, 4]], [[1, 4], [3, 2]], False)
    ### BEGIN HIDDEN TESTS
    compare([[3, 4], [1, 2], [3, 1]], [[1, 2], [3, 1], [3, 4]], True)
    compare([[1], [1], [2]], [[1], [2], [2]], False, "Repeats count.")
    compare([[1], [1]], [[1]], False, "The sizes may differ.")
    compare([[1, 2]], [[2, 1]], False, "Columns keep their order.")
    ### END HIDDEN TESTS


# %% [markdown]
# ## 9. By hand, on a graph of your own (2 points)
#
# Set `STUDENT_ID` to the id that your course uses, as a string, and run the cell to see your
# graph. The surfer starts anywhere with equal chance, and has a damping of 0.5 and an even restart.
# Set `after_one_step` to the list of the five ranks after her first step, to three decimals.

# %%
### BEGIN SOLUTION
STUDENT_ID = "instructor"
### END SOLUTION


def my_graph():
    return course.student_graph(STUDENT_ID, "surfer", num_nodes=5, num_edges=6)


@course.demo
def show_my_graph():
    print(course.describe(my_graph()))


# %%
### BEGIN SOLUTION
after_one_step = surfer_step(my_graph(), np.full(5, 0.2), np.full(5, 0.2), 0.5).tolist()
### END SOLUTION


# %%
@course.task("A step by hand", points=2)
def test_after_one_step():
    graph = my_graph()
    assert np.shape(after_one_step) == (graph.num_nodes,), "give one number for each node"
    assert abs(sum(after_one_step) - 1) < 0.005, "the ranks should sum to 1"
    ### BEGIN HIDDEN TESTS
    key = 0.1 + 0.1 * (graph.to_scipy() @ (1 / graph.in_degree))
    course.check_value("after_one_step", after_one_step, key, tolerance=0.0011)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 10. In words (2 points, marked by hand)
#
# A hexagon and two triangles get the same PageRank at every node. Why, and which of your features
# tells them apart?
#
# ### BEGIN SOLUTION: PageRank on regular graphs (2 points)
# In both, every node has degree 2, so a step maps the even distribution to itself and every rank is
# 1/6. Clustering (0 against 1) tells them apart, as do closed walks of length 3 and the cycle
# counts.
# ### END SOLUTION

# %% [markdown]
# ## Which feature sees the difference?
#
# Nothing to write here. Message passing confuses the two graphs of each pair.


# %%
@course.demo
def compare_look_alikes():
    for name in "hexagon-triangles", "hexagons-pentagons":
        pair = gallery.pair(name)
        for label, feature in {
            "PageRank": lambda graph: (1e6 * pagerank(graph)).round()[:, None],
            "clustering": lambda graph: (1e6 * clustering(graph)).round()[:, None],
            "closed walks up to 6": lambda graph: closed_walks(graph, 6),
            "cycles up to 6": lambda graph: cycle_counts(graph, 6),
        }.items():
            verdict = "alike" if same_rows(feature(pair.g), feature(pair.h)) else "different"
            print(f"{name:20} {label:22} {verdict}")
