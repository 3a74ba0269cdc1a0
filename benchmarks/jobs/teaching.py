"""The figures, a trace's read-outs, the checks of students' code, and grading."""

import io
import shutil
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

from jobs.commands import ROOT, command, python
from jobs.rows import Lazy, add, nx, our_graphs, our_modules, tg, to_networkx

GROUP = "Figures and checks"
viz, course, trace, nn, F = our_modules("viz course trace nn nn.functional")
theory, distance, train, diagnostics = our_modules("theory distance train augment.diagnostics")
plt, sklearn_metrics = Lazy("matplotlib.pyplot"), Lazy("sklearn.metrics")


def drawn(draw, arguments):
    """Times `draw(*arguments(input))` up to the pixels, since Matplotlib puts its work off."""

    def prepare(data):
        plt.switch_backend("agg")
        given = arguments(data)

        def call():
            draw(*given)
            plt.gcf().savefig(io.BytesIO(), format="raw")
            plt.close()

        return call

    return prepare


def figure(name, shapes, arguments, peers=()):
    add(GROUP, name, shapes, drawn(lambda *given: getattr(viz, name)(*given), arguments), peers)


def one(graphs):
    return our_graphs(graphs)[0]


def uniform(*shape):
    return np.random.default_rng(0).random(shape)


def rewired(graphs):
    """A graph, and the same with three of its edges moved."""
    (g,) = graphs
    pairs = np.vstack([g.pairs[3:], [(0, 2), (1, 3), (2, 4)]])
    return one(graphs), tg.Graph.from_edges(pairs, g.n)


def comparison(graphs):
    g, h = rewired(graphs)
    return theory.gallery.Pair(g, h), {"none": {"gin": theory.compare(g, h, "gin")}}


def tape(ops):
    h = tg.Tensor([1.0, 2.0], requires_grad=True)
    for _ in range(ops // 2):
        h = h + F.tanh(h)
    return [h.sum()]


def curve_points(n):
    counts = diagnostics.EditCounts(4, 3, 2, 1)
    return [[diagnostics.CurvePoint("learned", share, counts, 0.8) for share in uniform(n)]]


def labels(n):
    return (10 * uniform(2, n)).astype(int)


def scores(n):
    true, noise = uniform(2, n)
    return true > 0.5, true + noise


def in_sklearn(display, arguments):
    def draw(*given):
        getattr(sklearn_metrics, display).from_predictions(*given)

    return {"scikit-learn": drawn(draw, arguments)}


# Kamada and Kawai's layout lowers the same stress as ours.
in_networkx = drawn(lambda g: nx.draw_kamada_kawai(g), lambda graphs: [to_networkx(graphs[0])])
figure("draw_graph", {"hubs": 30}, lambda gs: [one(gs)], {"networkx": in_networkx})
figure("draw_edits", {"hubs": 30}, rewired)
figure("draw_attention", {"hubs": 30}, lambda gs: [one(gs), uniform(gs[0].n)])
figure("draw_trees", {"star": 10}, lambda gs: [theory.unroll(one(gs), 0, 2)])
figure("draw_rounds", {"hubs": 20}, lambda gs: [theory.wl_and_gin(one(gs), 2)])
figure("draw_comparison", {"hubs": 20}, comparison)
figure("draw_edit_path", {"path": 6}, lambda gs: [distance.edit_path(*rewired(gs), "hungarian")])
figure("draw_graph_map", {"tiny": 500}, lambda gs: [uniform(len(gs), 2), our_graphs(gs)])
figure("draw_tape", {"values": 7}, tape)
figure("draw_learning_curves", {"values": 200}, lambda n: [train.History("", uniform(n).tolist())])
figure("draw_energy", {"values": 30}, lambda n: [{"gcn": 0.8 ** np.arange(n)}])
figure("draw_edit_curves", {"values": 7}, curve_points)
figure("draw_confusion", {"values": 10_000}, labels, in_sklearn("ConfusionMatrixDisplay", labels))
figure("draw_roc", {"values": 10_000}, scores, in_sklearn("RocCurveDisplay", scores))
figure("draw_embeddings", {"values": 10_000}, lambda n: [uniform(n, 128), labels(n)[0]])


def at_a_hub(read):
    """Times `read(trace)` for two layers of attention, which have gone forwards and backwards."""

    def prepare(graphs):
        graph = one(graphs)
        x = tg.Tensor(uniform(graph.num_nodes, 16), requires_grad=True)
        layer = nn.GATConv(16, 4, heads=4).double()
        with trace.Trace() as recorded:
            layer(layer(x, graph), graph).sum().backward()
        return lambda: read(recorded, int(graph.in_degree.argmax()))

    return prepare


def explain(recorded, node):
    with redirect_stdout(io.StringIO()):
        recorded.explain(node, 1)


def deep(watcher, depth):
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(depth)))

    def call():
        with watcher():
            model(np.ones((8, 4), np.float32)).sum().backward()

    return call


TRACING = "Tracing and inference"
add(TRACING, "explain a hub", {"hubs": 5000}, at_a_hub(explain))
add(TRACING, "the page of a hub", {"hubs": 5000}, at_a_hub(lambda *given: viz.Page(*given)))
add(TRACING, "step through a Tape", {"values": 1000}, lambda n: lambda: [*trace.Tape(*tape(n))])
add(TRACING, "detect_nan by depth", {"values": 50}, partial(deep, lambda: trace.detect_nan()))


def check_layer(like, width):
    layer = {
        "gcn": nn.GCNConv(width, 8),
        "sage": nn.SAGEConv(width, 8),
        "gat": nn.GATConv(width, 8, heads=8),
        "gin": nn.GINConv(nn.MLP([width, 8, 8]), train_eps=True),
    }[like]
    return lambda: course.check_layer(layer, like)


for like in "gcn", "sage", "gat", "gin":
    add(GROUP, f"check_layer, {like}", {"values": 128}, partial(check_layer, like))
add(GROUP, "check_op", {"values": 100}, lambda n: partial(course.check_op, F.softmax, uniform(n)))
add(
    GROUP, "student_graph", {"values": 60}, lambda n: partial(course.student_graph, 7, "", n, 2 * n)
)


def grade(count):
    """A class in which everyone hands in the solution, so that every test runs to its end."""
    solved, folder = ROOT / "tutorials/assignments/3_layers.py", tempfile.TemporaryDirectory()
    files = [shutil.copy(solved, Path(folder.name, f"{number}.py")) for number in range(count)]
    command = "-m", "tinygnn", "course", "grade", solved, *files, "--out"
    return lambda: python(*command, Path(folder.name, "marks"))


add("Command line", "course grade", {"values": 1}, grade, cap=0)
command("course check", "course check {root}/tutorials/assignments/3_layers.py")
command("train with --figures", "train karate --epochs 20 --runs 1 --figures {out}")
