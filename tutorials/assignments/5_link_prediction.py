# %% [markdown]
# # Assignment 5. Splits, link prediction and metrics
#
# In link prediction the answers are part of the input, so a careless split gives a fine score that
# means nothing. You will build an honest experiment from its parts: the split, the negatives, two
# predictors and the metrics. It takes two to three hours. Tutorials 13 to 15 come first.
#
# Replace each `YOUR CODE HERE`. The tests under a task run as soon as their cell does, and print
# PASS, FAIL or TODO. To run them all, run this file, or `tinygnn course check` on it. Hidden tests
# try the same task on other inputs. Hand in the `.py` file or the notebook.
#
# All graphs are undirected, so `graph.edge_index` holds each edge in both directions. *Pairs* are
# integer arrays of shape (2, k). Draw random numbers only from the NumPy generator `rng` that you
# are given. Do not call `tinygnn.splits`, `tinygnn.metrics`, NetworkX or scikit-learn.

# %%
import numpy as np

import tinygnn as tg
from tinygnn import course, metrics, nn
from tinygnn.nn import functional as F
from tinygnn.theory import gallery

BANNED = "networkx", "sklearn", "tinygnn.splits", "tinygnn.metrics", "tinygnn.transforms.negatives"


def own(function, *arguments):
    with course.without(*BANNED):
        return function(*arguments)


def check(function, *arguments, **options):
    return course.check_call(function, *arguments, without=BANNED, **options)


def unordered(pairs):
    """a sorted list of the pairs, with u-v and v-u written alike"""
    assert np.ndim(pairs) == 2 and len(pairs) == 2, "pairs should have the shape (2, k)"
    return sorted(map(tuple, np.sort(pairs, axis=0).T.tolist()))


def seeded(seed):
    return np.random.default_rng(seed)


# %% [markdown]
# ## 1. Split the edges (3 points)
#
# Return three arrays of pairs: training, validation and test. Of the $m$ undirected edges,
# `round(val * m)` go to validation and `round(test * m)` to the test, at random. Each edge appears
# once in all, in either direction.


# %%
def split_edges(graph, val, test, rng):
    ### BEGIN SOLUTION
    pairs = rng.permutation(graph.edge_index[:, graph.senders < graph.receivers], axis=1)
    sizes = round(val * pairs.shape[1]), round(test * pairs.shape[1])
    held_val, held_test, train = np.split(pairs, np.cumsum(sizes), axis=1)
    return train, held_val, held_test
    ### END SOLUTION


# %%
@course.task("Split", points=3)
def test_split_edges():
    def sizes(parts):
        """the number of pairs in each part"""
        return [len(unordered(part)) for part in parts]

    ring = gallery.cycle(10)
    parts = check(split_edges, ring, 0.1, 0.2, seeded(0), view=sizes, gives=[7, 1, 2])
    together, each_edge = unordered(np.hstack(parts)), unordered(ring.edge_index)[::2]
    course.check_value("the three parts of a ring of 10, together", together, each_edge)
    ### BEGIN HIDDEN TESTS
    check(split_edges, ring, 0.17, 0.28, seeded(0), view=sizes, gives=[5, 2, 3])
    check(split_edges, ring, 0.12, 0, seeded(0), view=sizes, gives=[9, 1, 0])
    tests = [unordered(split_edges(gallery.complete(9), 0, 0.5, seeded(s))[2]) for s in (1, 1, 2)]
    assert tests[0] == tests[1] != tests[2], "the split should be random, and follow rng alone"
    ### END HIDDEN TESTS


# %% [markdown]
# ## 2. What may the model see? (2 points)
#
# Training needs edges to predict too, so its pairs are cut again, into `message` and `supervision`.
# Return the graph that carries messages in `stage`: "train", "val" or "test". A stage sees, in both
# directions, `message` and all that earlier stages predicted, and nothing that it or a later stage
# predicts. Keep every node, and `graph.x`.


# %%
def visible_graph(graph, message, supervision, val, stage):
    ### BEGIN SOLUTION
    seen = [message, supervision, val][: 1 + ["train", "val", "test"].index(stage)]
    return tg.Graph.from_edges(np.hstack(seen).T, graph.num_nodes, x=graph.x)
    ### END SOLUTION


# %%
@course.task("Visible edges", points=2)
def test_visible_graph():
    def contents(seen):
        """the number of nodes, the directed edges in order, and x"""
        return seen.num_nodes, sorted(seen.edge_index.T.tolist()), seen.x

    def try_stage(stage, edges):
        key = contents(tg.Graph.from_edges(edges, 5, x=graph.x))
        check(visible_graph, graph, *parts, stage, view=contents, gives=key)

    graph = gallery.path(5).replace(x=np.arange(5.0)[:, None])
    parts = np.array([[0], [1]]), np.array([[2], [1]]), np.array([[2], [3]])
    try_stage("train", [(0, 1)])
    ### BEGIN HIDDEN TESTS
    try_stage("val", [(0, 1), (1, 2)])
    try_stage("test", [(0, 1), (1, 2), (2, 3)])
    graph = graph.replace(x=None)
    try_stage("train", [(0, 1)])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 3. Negatives (3 points)
#
# Return `count` (1 or more) different pairs of distinct nodes that no edge joins, each such pair as
# likely as another. If the graph has too few, raise `ValueError` and do not search for ever. One
# test has 100,000 nodes, so do not list all the pairs.


# %%
def sample_negatives(graph, count, rng):
    ### BEGIN SOLUTION
    n, taken, found = graph.num_nodes, set(unordered(graph.edge_index)), []
    if count > n * (n - 1) // 2 - len(taken):
        raise ValueError(f"the graph has fewer than {count} non-edges")
    while len(found) < count:
        u, v = sorted(rng.integers(n, size=2).tolist())
        if u != v and (u, v) not in taken:
            taken.add((u, v))
            found.append((u, v))
    return np.array(found).T
    ### END SOLUTION


# %%
@course.task("Negatives", points=3)
def test_sample_negatives():
    def refuses(graph, count):
        try:
            with course.within_steps(100_000, "count the pairs that are free before you draw"):
                sample_negatives(graph, count, seeded(0))
        except ValueError:
            return
        raise AssertionError(
            f"{count} negatives of {course.describe(graph)} should be a ValueError"
        )

    check(sample_negatives, gallery.cycle(4), 2, seeded(0), view=unordered, gives=[(0, 2), (1, 3)])
    refuses(gallery.cycle(3), 1)
    drawn = unordered(own(sample_negatives, tg.Graph([], 100_000), 5, seeded(0)))
    course.check_value("the number of pairs, of 5 asked for", len(drawn), 5)
    ### BEGIN HIDDEN TESTS
    rng, graph = seeded(1), gallery.path(5)
    draws = [unordered(sample_negatives(graph, 1, rng))[0] for _ in range(600)]
    free = [(0, 2), (0, 3), (0, 4), (1, 3), (1, 4), (2, 4)]
    shares = [draws.count(pair) / 600 for pair in free]
    what = f"on a path of 5 nodes, the share of 600 draws that gave each of {free}"
    course.check_value(what, shares, [1 / 6] * 6, tolerance=0.07)
    check(sample_negatives, graph, 6, rng, view=unordered, gives=free)
    refuses(graph, 7)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 4. A baseline that learns nothing (2 points)
#
# The Adamic-Adar score of $u$ and $v$ is the sum of $1 / \ln d_w$ over their common neighbours $w$:
# a shared friend says more if she has few others. Return one score for each pair of two nodes.


# %%
def adamic_adar(graph, pairs):
    ### BEGIN SOLUTION
    a = graph.to_scipy()
    return (a[pairs[0]] * a[pairs[1]]) @ (1 / np.log(np.maximum(graph.in_degree, 2)))
    ### END SOLUTION


# %%
@course.task("Adamic-Adar", points=2)
def test_adamic_adar():
    check(adamic_adar, gallery.cycle(4), np.array([[0, 0], [2, 1]]), gives=[2 / np.log(2), 0])
    ### BEGIN HIDDEN TESTS
    graph = tg.Graph.from_edges([(0, 2), (1, 2), (0, 3), (1, 3), (3, 4)], 6)
    key = [1 / np.log(2) + 1 / np.log(3), 1 / np.log(3), 0]
    check(adamic_adar, graph, np.array([[0, 4, 5], [1, 0, 0]]), gives=key)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 5. A loss for node embeddings (2 points)
#
# `z` is a Tensor (N, F), and the logit of a pair is $z_u \cdot z_v$. Return the binary
# cross-entropy, averaged over all the pairs, with label 1 for `positive` and 0 for `negative`. Use
# Tensor ops, so that gradients flow, and stay finite for large logits.


# %%
def link_loss(z, positive, negative):
    ### BEGIN SOLUTION
    u, v = np.hstack([positive, negative])
    labels = np.repeat([1.0, 0.0], [positive.shape[1], negative.shape[1]])
    return F.binary_cross_entropy_with_logits((z[u] * z[v]).sum(1), labels)
    ### END SOLUTION


# %%
@course.task("Link loss", points=2)
def test_link_loss():
    z, positive, negative = np.array([[1.0, 0], [2, 1], [0, 3]]), [[0], [1]], [[0, 1], [2, 2]]
    expected = np.log([1 + np.exp(-2), 2, 1 + np.exp(3)]).mean()
    course.check_op(link_loss, z, np.array(positive), np.array(negative), like=lambda *_: expected)
    ### BEGIN HIDDEN TESTS
    key = (np.log(2) + 1200) / 3
    check(link_loss, tg.Tensor(20 * z), np.array(positive), np.array(negative), gives=key)
    key = np.log([2, 1 + np.exp(-3), 1 + np.exp(2)]).mean()
    check(link_loss, tg.Tensor(z), np.array(negative), np.array(positive), gives=key)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 6. Precision, recall and F1 (1 point)
#
# Both arguments are arrays of 0 and 1. Return the three numbers, with 0 in place of any 0 / 0.


# %%
def precision_recall_f1(y_true, y_pred):
    ### BEGIN SOLUTION
    hits, real, claimed = (y_true * y_pred).sum(), y_true.sum(), y_pred.sum()
    return hits / max(claimed, 1), hits / max(real, 1), 2 * hits / max(real + claimed, 1)
    ### END SOLUTION


# %%
@course.task("Precision and recall", points=1)
def test_precision_recall_f1():
    y_true, y_pred = np.array([1, 1, 1, 0, 0]), np.array([1, 0, 0, 1, 0])
    check(precision_recall_f1, y_true, y_pred, gives=[1 / 2, 1 / 3, 2 / 5])
    ### BEGIN HIDDEN TESTS
    check(precision_recall_f1, y_true, 0 * y_pred, gives=[0, 0, 0])
    check(precision_recall_f1, 0 * y_true, 0 * y_pred, gives=[0, 0, 0])
    check(precision_recall_f1, y_true, y_true * 0 + 1, gives=[0.6, 1, 0.75])
    check(precision_recall_f1, np.array([1, 0]), np.array([1, 0]), gives=[1, 1, 1])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 7. ROC AUC (2 points)
#
# The AUC is the chance that a positive outscores a negative, with a tie counting half. You are
# given the scores of each kind. One test has 200,000 of each: sort, and do not compare all pairs.


# %%
def roc_auc(positive, negative):
    ### BEGIN SOLUTION
    ordered = np.sort(negative)
    below, up_to = (np.searchsorted(ordered, positive, side) for side in ("left", "right"))
    return (below + up_to).mean() / (2 * len(negative))
    ### END SOLUTION


# %%
@course.task("ROC AUC", points=2)
def test_roc_auc():
    check(roc_auc, np.array([0.5, 0.9]), np.array([0.2, 0.5]), gives=0.875)
    course.check_call(roc_auc, np.arange(200_000.0), np.arange(200_000.0), gives=0.5)
    ### BEGIN HIDDEN TESTS
    labels = np.arange(24) < 9
    scores = seeded(0).integers(6, size=24) + 1.0 * labels
    check(roc_auc, scores[labels], scores[~labels], gives=metrics.roc_auc(labels, scores))
    ### END HIDDEN TESTS


# %% [markdown]
# ## 8. Ranks (2 points)
#
# A positive's rank is 1, plus the negatives above it, plus half of those tied with it. Return the
# mean of 1 / rank (MRR), and the share of ranks that are at most `k` (Hits@k). If ties counted for
# the positive, what would a model that always says 0 score?


# %%
def mrr_and_hits(positive, negative, k):
    ### BEGIN SOLUTION
    gaps = negative - positive[:, None]
    rank = 1 + (gaps > 0).sum(axis=1) + (gaps == 0).sum(axis=1) / 2
    return (1 / rank).mean(), (rank <= k).mean()
    ### END SOLUTION


# %%
@course.task("MRR and Hits", points=2)
def test_mrr_and_hits():
    key = [(1 + 1 / 3) / 2, 0.5]
    check(mrr_and_hits, np.array([9.0, 4.0]), np.array([1.0, 5.0, 6.0]), 2, gives=key)
    ### BEGIN HIDDEN TESTS
    check(mrr_and_hits, np.zeros(1), np.zeros(9), 1, gives=[1 / 5.5, 0])
    check(mrr_and_hits, np.ones(2), np.arange(3.0), 3, gives=[0.4, 1])
    check(mrr_and_hits, np.array([1.5, 0.0]), np.arange(3.0), 2, gives=[(1 / 2 + 1 / 3.5) / 2, 0.5])
    ### END HIDDEN TESTS


# %% [markdown]
# ## 9. Which number goes in the paper? (1 point)
#
# `val` and `test` have a row for each run and a column for each epoch; higher is better. Return the
# mean over the runs of the test score that may honestly be reported. Of equally good epochs, take
# the first.


# %%
def reported_score(val, test):
    ### BEGIN SOLUTION
    return test[np.arange(len(test)), val.argmax(axis=1)].mean()
    ### END SOLUTION


# %%
@course.task("Choosing the epoch", points=1)
def test_reported_score():
    check(reported_score, np.array([[0.6, 0.8, 0.7]]), np.array([[0.9, 0.7, 0.8]]), gives=0.7)
    ### BEGIN HIDDEN TESTS
    val, test = np.array([[5, 9, 9], [7, 1, 6]]), np.array([[8, 2, 6], [3, 9, 5]])
    check(reported_score, val, test, gives=2.5)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 10. By hand, on a graph of your own (2 points)
#
# Set `STUDENT_ID` to the id that your course uses, as a string, and run the cell to see your
# graph. Score each of its 15 pairs by their number of common neighbours. With its 8 edges as the
# positives and the other pairs as the negatives, set `auc_by_hand` to the AUC, to three decimals.

# %%
### BEGIN SOLUTION
STUDENT_ID = "instructor"
### END SOLUTION


def my_graph():
    return course.student_graph(STUDENT_ID, "links", num_nodes=6, num_edges=8)


@course.demo
def show_my_graph():
    print(course.describe(my_graph()))


# %%
### BEGIN SOLUTION
joined = my_graph().to_scipy().toarray()
common = joined @ joined
auc_by_hand = roc_auc(common[np.triu(joined) > 0], common[np.triu(1 - joined, 1) > 0])
### END SOLUTION


# %%
@course.task("AUC by hand", points=2)
def test_auc_by_hand():
    my_graph()  # needs your id
    assert np.isscalar(auc_by_hand) and 0 <= auc_by_hand <= 1, "give a number from 0 to 1"
    ### BEGIN HIDDEN TESTS
    a, upper = my_graph().to_scipy().toarray(), np.triu_indices(6, 1)
    key = metrics.roc_auc(a[upper], (a @ a)[upper])
    course.check_value("auc_by_hand", auc_by_hand, key, tolerance=0.002)
    ### END HIDDEN TESTS


# %% [markdown]
# ## 11. In words (2 points, marked by hand)
#
# Why are the supervision edges left out of the graph that carries messages in training, although
# they are training data?
#
# ### BEGIN SOLUTION: Supervision edges (2 points)
# Otherwise the model could learn to score a pair by whether its ends already exchange messages.
# That works in training and fails on test edges, which are never in the graph.
# ### END SOLUTION

# %% [markdown]
# ## The experiment, honest and leaky
#
# Nothing to write here. The same GCN is scored twice: on the graph that the test may see, and on
# the whole graph, test edges included.


# %%
@course.demo
def run_the_experiment():
    from tinygnn import datasets, optim

    graph, rng = datasets.load("block-model").graph, seeded(0)
    train, val, test = split_edges(graph, 0.1, 0.2, rng)
    supervision, message = np.split(train, [train.shape[1] // 3], axis=1)
    seen = {s: visible_graph(graph, message, supervision, val, s) for s in ("train", "val", "test")}
    negatives = sample_negatives(graph, 1000, rng)
    known = seen["val"]  # in training, nothing is known of the held-out edges
    layer = nn.GCNConv(graph.num_features, 16)
    optimizer = optim.Adam(layer.parameters(), lr=0.01)

    def auc(graph, positive, negative):
        z = layer(graph.x, graph).numpy()
        return roc_auc(*((z[u] * z[v]).sum(axis=1) for u, v in (positive, negative)))

    scores = []
    for _ in range(40):
        optimizer.zero_grad()
        z = layer(graph.x, seen["train"])
        link_loss(z, supervision, sample_negatives(known, supervision.shape[1], rng)).backward()
        optimizer.step()
        on_val = auc(seen["val"], val, negatives[:, :500])
        scores.append([on_val, *(auc(g, test, negatives[:, 500:]) for g in (seen["test"], graph))])
    on_val, honest, leaky = np.array(scores).T[:, None]
    baseline = roc_auc(*(adamic_adar(seen["test"], pairs) for pairs in (test, negatives[:, 500:])))
    print(f"Adamic-Adar {baseline:.3f}, GCN {reported_score(on_val, honest):.3f}")
    print(f"GCN that sees the test edges {reported_score(on_val, leaky):.3f}")
