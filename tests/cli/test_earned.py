"""No score is unearned, and no work is lost."""

import csv
import os
import shlex
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinygnn
from tinygnn import embedding, experiment, splits, train
from tinygnn.cli import main
from tinygnn.transforms.negatives import negative_edges

N = 200
RNG = np.random.default_rng(0)
PAIRS = np.array([(u, v) for u in range(N) for v in range(u) if RNG.random() < 0.04])
NOISE = RNG.normal(size=N).round(3)
ENV = os.environ | {"PYTHONPATH": str(Path(tinygnn.__file__).parents[1])}


def write(path, columns, gap=","):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=gap).writerows([list(columns), *zip(*columns.values())])
    return path


def fails(command, capsys):
    assert main(command.split()) == 1
    return capsys.readouterr().err


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("e.csv", {"source": PAIRS[:, 0], "target": PAIRS[:, 1]})


@st.composite
def leaky_tables(draw):
    """Random labels, beside columns that give them away."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    kind = draw(st.sampled_from(["class", "value", "log", "sign", "multi-label"]))
    y = rng.integers(draw(st.sampled_from([2, 4])), size=N)
    y = (
        y
        if kind in ("class", "multi-label")
        else rng.normal(80 * (kind != "sign"), 20, N).clip(-99).round(2)
    )
    y = abs(y) if kind == "log" else y
    y = np.sort(y) if (is_sorted := draw(st.booleans())) else y
    copies = [{"copy": y}, {"copy": 32 - 1.8 * y}, {"copy": np.round(y * 2.2)}]
    label = y.astype(str)
    if y.dtype.kind == "i":
        copies += [
            {"copy": np.array(list("dbac"))[y]},
            {f"is{c}": y == c for c in range(1, y.max() + 1)},
        ]
        label = np.array(["a", "b", "a;b", "b;c"] if kind == "multi-label" else list("wxyz"))[y]
    elif kind != "sign":
        copies.append({"band": np.array(["low", "mid", "high"])[np.digitize(y, [70, 90])]})
    columns = draw(st.sampled_from(copies))
    if is_sorted:
        columns = {draw(st.sampled_from(["Unnamed: 0", "nr"])): np.arange(N) + 1}
    columns = {name: cells.astype(object) for name, cells in columns.items()}
    for cells in columns.values():
        cells[rng.choice(N, draw(st.sampled_from([0, 1, 40])))] = ""
    columns |= {"id": range(N), "noise": NOISE, "label": label}
    return {name: columns[name] for name in draw(st.permutations(list(columns)))}, kind


@settings(max_examples=25)
@given(leaky_tables())
def test_random_labels_score_no_better_than_chance(drawn):
    problem = experiment.load("e.csv", nodes=write("n.csv", drawn[0]), label_type=drawn[1])
    assert [column.name for column in problem.schema.features] == ["noise"]
    run = experiment.run(problem, epochs=15).best
    if problem.kind == "value":
        assert run.test > 0.8 * run.baseline
    else:  # three standard errors on 40 test nodes; for tags, above guessing that all are there
        assert run.test < max(run.baseline, 0.7 * (problem.kind != "class")) + 0.24


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from(["u{} i{}", "{} {}"]), st.booleans(), st.booleans())
def test_random_links_score_no_better_than_chance(seed, spelling, directed, has_degrees):
    rng = np.random.default_rng(seed)
    chosen = np.argwhere(rng.random((150, 50)) < 0.16)
    users, items = zip(*(spelling.format(*pair).split() for pair in chosen))
    header = ("user", "item") if spelling == "{} {}" else ("who", "what")
    edges, nodes = (
        write(
            "b.csv",
            {"edge_id": range(len(users))} | dict(zip(header, (users, items)))
            if spelling == "{} {}"
            else dict(zip(header, (users, items))),
        ),
        None,
    )
    if has_degrees:
        ids, degrees = np.unique(users, return_counts=True)
        nodes = write("n.csv", {header[0]: ids, "count": ["", *degrees[1:]]})
    problem = experiment.load(edges, "link", nodes=nodes, directed=directed)
    run = experiment.run(problem, epochs=15).best
    assert run.test < 0.61  # three standard errors on 120 edges and 120 non-edges
    assert bool(run.predictor.preparation.leaks) == has_degrees
    found = experiment.answers(run.predictor, problem)
    assert set(found["source"]) == set(users) and set(found["target"]) <= set(items)
    assert not set(zip(found["source"], found["target"])) & set(zip(users, items))


def test_a_node_whose_only_edge_is_hidden_gives_nothing_away():
    u, v = np.random.default_rng(0).integers(6000, size=(2, 4000))
    problem = experiment.load(write("sparse.csv", {"u": u, "v": v}))
    run = experiment.run(problem, epochs=8, features="onehot-degree,degree").best
    assert abs(run.test - 0.5) < 0.1
    one_each = write("one.csv", {"user": range(N), "item": np.arange(N) % 9})
    with pytest.raises(ValueError, match="no link can be scored"):
        experiment.run(experiment.load(one_each), epochs=1)


@given(st.lists(st.sampled_from([0, 1, -1]), max_size=8), st.integers(0, 99), st.booleans())
def test_negatives_join_one_of_each_kind(sides, seed, directed):
    sides, rng = np.array([0, 1, *sides]), np.random.default_rng(seed)
    across = np.argwhere((sides[:, None] == 0) & (sides == 1))
    is_edge = rng.random(len(across)) < 0.4
    graph = tinygnn.Graph(across[is_edge].T, len(sides))
    drawn = negative_edges(graph, (~is_edge).sum(), directed=directed, sides=sides)
    assert drawn.T.tolist() == sorted(
        p if directed else sorted(p) for p in across[~is_edge].tolist()
    )


@pytest.mark.parametrize(
    "change", [lambda d: d, np.log1p, lambda d: (d / 199).round(3), lambda d: d // 5]
)
def test_whole_graph_degrees_with_a_gap_are_left_out(change):
    degree = change(np.bincount(PAIRS.ravel()) * 1.0)
    nodes = write("n.csv", {"id": range(N), "d": ["", *degree[1:]], "noise": NOISE})
    problem = experiment.load("e.csv", "link", nodes=nodes)
    assert experiment.run(problem, epochs=1, features="").best.predictor.preparation.leaks == {
        "degree": [0]
    }
    assert "structural-feature" in {
        leak.kind for leak in splits.audit(splits.link_split(problem.graph), problem.graph)
    }


def test_a_good_feature_is_no_leak():
    y = np.arange(N) % 3
    columns = {"near": y + NOISE / 9, "milk": y == 0, "mostly": np.where(NOISE > 1, 0, y)}
    for label in y, y + NOISE / 3:
        problem = experiment.load(
            "e.csv", nodes=write("n.csv", {"id": range(N), "label": label} | columns)
        )
        assert [column.name for column in problem.schema.features] == list(columns)


def test_a_split_of_nodes_is_obeyed(capsys):
    write("n.csv", {"id": range(N), "label": NOISE > 0, "split": ["train", "test"] * 100})
    split = experiment.run(experiment.load("e.csv", nodes="n.csv"), epochs=1, val=0.1).best.split
    assert split.test.tolist() == list(range(1, N, 2)) and list(map(len, split)) == [90, 10, 100]
    for option in "--test 0.1", "--folds 3":
        assert "--ignore split" in fails(f"train e.csv --nodes n.csv {option}", capsys)
    assert experiment.load("e.csv", nodes="n.csv", ignore=["split"]).split is None


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("task", ["link", "edge"])
@pytest.mark.parametrize("words", [["train", "test"], ["train", "valid", "test"]])
def test_a_split_of_edges_is_obeyed(task, words, directed):
    pairs = np.vstack([PAIRS, PAIRS[:50, ::-1]])
    parts = np.random.default_rng(0).choice(words, len(pairs))
    columns = {"u": pairs[:, 0], "v": pairs[:, 1], "split": parts, "label": pairs[:, 0] % 2}
    problem = experiment.load(write("s.csv", columns), task, directed=directed)
    stages = (
        experiment.TASKS[task]
        .set_up(problem, experiment.default_settings(problem), 0, 0)
        .task.split
    )

    def joined(edges):
        return set(map(frozenset, edges.T.tolist()))

    tested = stages.test.positive if task == "link" else stages.test.pairs
    assert joined(tested) == joined(pairs[parts == "test"].T)
    assert not joined(stages.train.graph.edge_index) & joined(pairs[parts != "train"].T)
    assert not splits.audit(stages) and len(stages.val.labels)


def test_a_split_of_ratings_is_obeyed_unless_it_is_ignored():
    parts = np.resize(["train", "test"], len(PAIRS))
    write("r.csv", {"user": PAIRS[:, 0], "item": PAIRS[:, 1], "split": parts})
    for ignore, count in ([], len(PAIRS) // 2), (["split"], 0):
        assert len(experiment.load("r.csv", model="mf", ignore=ignore).facts.test) == count


def test_a_model_remembers_how_numbers_are_written(capsys):
    income = [f"{50 + i % 9}.{i % 7}00" for i in range(N)]
    write("n.csv", {"id": range(N), "income": income, "label": NOISE > 0}, ";")
    write("new.csv", {"id": range(N), "income": income})
    command = "train e.csv --nodes n.csv --epochs 2 --save m.npz --predictions p.csv"
    assert "--decimal" in fails(command, capsys)
    assert main([*command.split(), "--decimal", ","]) == 0
    assert main("predict m.npz e.csv --nodes new.csv -o q.csv".split()) == 0  # noqa: SIM905
    assert Path("p.csv").read_text() == Path("q.csv").read_text()


def test_large_targets_keep_their_digits():
    y = 1_700_000_000 + 100 * (np.arange(N) % 2) + np.arange(N) % 7
    write("n.csv", {"id": range(N), "x": np.arange(N) % 2 + NOISE / 20, "y": y})
    assert main("train e.csv --nodes n.csv --label y --epochs 40 --predictions p.csv".split()) == 0  # noqa: SIM905
    assert abs(np.loadtxt("p.csv", delimiter=",", skiprows=1)[:, 1] - y).mean() < 20


def test_predict_stops_where_the_new_file_is_too_different(capsys):
    nodes = {"id": range(N), "town": ["Oslo", "Rome"] * 100, "label": NOISE > 0}
    assert (
        main(["train", "e.csv", "--nodes", write("n.csv", nodes), "--epochs", "1", "--save", "m"])
        == 0
    )
    write("new.csv", nodes | {"town": ["Bern", "Graz"] * 100})
    assert "not 'Bern'" in fails("predict m e.csv --nodes new.csv", capsys)
    write("new.csv", nodes | {"id": range(5)})
    assert "5 of the 200 nodes" in fails("predict m e.csv --nodes new.csv", capsys)
    write("new.csv", nodes | {"town": ["Oslo", "Graz"] * 100})
    assert main(["predict", "m", "e.csv", "--nodes", "new.csv"]) == 0


def test_a_question_prints_the_command_to_paste(capsys):
    write("q.csv", {"nr": range(len(PAIRS)), "left end": PAIRS[:, 0], "right": PAIRS[:, 1]})
    pasted = fails("train q.csv --epochs 1 --save m", capsys).splitlines()[-1]
    assert main(shlex.split(pasted)[1:]) == 0
    assert "columns left end and right, which name one kind" in capsys.readouterr().err
    assert main(["predict", "m", "q.csv"]) == 0


@pytest.mark.parametrize(
    "command",
    [
        "search gs q.csv --out q.csv",
        "search gs q.csv --out ./gs/../gs/g3.csv",
        "train gs --predictions gs/g3.csv",
        "train e.csv --save link.csv",
        "train e.csv --save p --predictions p",
        "embed gs --out gs/g3.csv",
        "embed q.names.csv --out q.npy",
        "compare q.csv c6 --plot q.csv",
        "predict q.csv e.csv -o q.csv",
    ],
)
def test_no_command_overwrites_its_input(capsys, command):
    os.mkdir("gs"), os.link("e.csv", "link.csv")
    for name in "q.csv", "q.names.csv", "gs/g3.csv":
        Path(name).write_text("0,1\n")
    assert "would be overwritten" in fails(command, capsys)


@pytest.mark.parametrize("model", ["gin", "sage-max"])
def test_ids_need_no_square_array(model):
    np.savetxt("big.txt", np.random.default_rng(0).integers(12_000, size=(15_000, 2)), "%d")
    problem = experiment.load("big.txt")
    tracemalloc.start()
    experiment.run(problem, model, epochs=1, features="id")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < problem.graph.num_nodes**2 * 4 / 2


def test_a_zipped_tu_set():
    with zipfile.ZipFile("own.zip", "w") as archive:
        for part, text in {
            "A": "1,2\n",
            "graph_indicator": "1\n1\n2\n",
            "graph_labels": "0\n1\n",
        }.items():
            archive.writestr(f"S/S_{part}.txt", text)
    assert experiment.load("own.zip").graph.ptr.tolist() == [0, 2, 3]


SIGNALLED = """
import os, sys
from tinygnn import cli, train
loss, steps, number = train.Task.loss, iter(range(999)), int(sys.argv.pop())
def signalled(*arguments):
    if next(steps) == 5:
        os.kill(os.getpid(), number)
    return loss(*arguments)
train.Task.loss = signalled
sys.exit(cli.main())
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_best_model(name):
    number = getattr(signal, name)
    script = f"import signal; signal.signal({number}, signal.SIG_DFL){SIGNALLED}"
    command = [sys.executable, "-c", script, "train", "karate", "--save", "m", str(int(number))]
    assert subprocess.run(command, env=ENV, capture_output=True, check=False).returncode == 130
    assert experiment.Predictor.load("m").task == "node"


def test_ctrl_c_during_embed_keeps_the_model(monkeypatch):
    steps, loss = iter(range(99)), train.Task.loss

    def interrupted(*arguments):
        if next(steps) == 3:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(train.Task, "loss", interrupted)
    os.mkdir("gs")
    for n in range(2, 8):
        write(f"gs/g{n}.csv", {"u": range(n), "v": range(1, n + 1)})
    assert main(["embed", "gs", "--out", "z.npy", "--dim", "4"]) == 130
    assert embedding.UGraphEmb.load("z.model.npz").out_channels == 4


def test_text_is_utf_8_whatever_the_console():
    write("l.csv", {end: [f"Łukasz{v}" for v in PAIRS[:, j]] for j, end in enumerate("uv")})
    assert main("train l.csv --epochs 1 --save m --predictions p.csv".split()) == 0  # noqa: SIM905
    command = [sys.executable, "-m", "tinygnn", "predict", "m", "l.csv"]
    printed = subprocess.check_output(command, env=ENV | {"PYTHONIOENCODING": "cp1252"})
    assert "Łukasz" in printed.decode() and Path("p.csv").read_bytes().startswith(b"\xef\xbb\xbf")
