"""`tinygnn train` and `tinygnn predict`, as a user types them."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import tinygnn
from tinygnn import datasets, train
from tinygnn.cli import main
from tinygnn.experiment import Predictor

TEAMS = ["=red", "blue, dark"]


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_people(prefix, seed):
    """Two teams, whose members mostly know each other. Every fifth has no label."""
    graph = datasets.block_model([30, 30], 0.3, 0.02, rng=seed).graph
    rng, names = np.random.default_rng(seed), [f"{prefix}{i}" for i in range(60)]
    pairs = [(names[u], names[v]) for u, v in graph.edge_index.T if u < v]
    write(f"{prefix}-edges.csv", [("from", "to"), *pairs])
    rows = [
        (names[i], 5e4 + 1e4 * (graph.y[i] + rng.normal()), TEAMS[graph.y[i]] * bool(i % 5))
        for i in rng.permutation(60)
    ]
    write(f"{prefix}-nodes.csv", [("id", "income", "team"), *rows])
    return dict(zip(names, graph.y))


@pytest.fixture(autouse=True)
def in_folder_with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_people("a", 0)


@pytest.fixture
def run(capsys):
    def run(command, *more):
        code = main([*command.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert code == 0, err
        return json.loads(out) if "--json" in command else out

    return run


def test_json_is_one_object_and_the_seed_decides_it(run):
    command = "train block-model --model GCN --runs 2 --epochs 5 --json --seed"
    first, again, other = (run(command, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert (first["metric"], first["runs"]) == ("accuracy", 2)
    assert first["test_mean"] == np.mean(first["test_scores"]) and 0 < first["val_mean"] <= 1
    assert first["test_std"] == np.std(first["test_scores"])


def test_cycle_counts_solve_csl(run):
    command = "train csl --model gin --runs 1 --json --epochs"
    assert run(command, 15, "--features", "cycles:8")["test_mean"] == 1
    assert run(command, 2)["test_mean"] < 0.14


def test_a_saved_model_labels_a_new_graph_in_the_users_words(run):
    run("train a-edges.csv --nodes a-nodes.csv --label team --epochs 60 --save m.npz")
    truth = write_people("é", 1)
    write("new.csv", [("income", "id")] + [(r["income"], r["id"]) for r in read("é-nodes.csv")])
    run("predict m.npz é-edges.csv --nodes new.csv -o out.csv")
    rows = read("out.csv")
    assert sorted(row["id"] for row in rows) == sorted(truth)
    shown = ["'=red", "blue, dark"]
    assert np.mean([row["prediction"] == shown[truth[row["id"]]] for row in rows]) >= 0.85
    assert run("predict m.npz é-edges.csv --nodes new.csv") == Path("out.csv").read_text(
        "utf-8-sig"
    )


@pytest.mark.parametrize("more", ["", "--sampler neighbour", "--sampler walk", "--inductive"])
def test_a_label_can_follow_from_a_nodes_own_row(run, more):
    rows = [(f"a{i}", 20 + i % 2 * 30 + i % 7, ["young", "old"][i % 2]) for i in range(60)]
    write("n.csv", [("id", "age", "class"), *rows])
    assert run(f"train a-edges.csv --nodes n.csv --epochs 40 --json {more}")["test_mean"] == 1


def test_ids_are_added_only_where_the_columns_say_nothing(run):
    def trained(column, more=""):
        write("n.csv", [("id", "c", "team"), *((f"a{i}", column[i], i // 30) for i in range(60))])
        result = run(f"train a-edges.csv --nodes n.csv --label team --epochs 60 --json {more}")
        return result["test_mean"], result["choices"][0].get("features")

    assert trained([2024] * 60) == (1, "id,degree")
    assert trained([2024] * 60, "--features none")[0] < 0.8
    assert trained(np.arange(60) // 3 / 7) == (1, None)


def test_values_are_predicted_in_their_units(run):
    for kind in "value", "log":
        command = "train a-edges.csv --nodes a-nodes.csv --label income --epochs 20 --json"
        assert run(command, "--label-type", kind, "--predictions", "p.csv")["metric"] == "rmse"
        assert all(4e4 < float(row["prediction"]) < 7e4 for row in read("p.csv"))


def test_a_split_column_is_the_split_and_no_feature(run):
    parts = ["train", "train", "Val", "test", ""]
    write(
        "n.csv",
        [("id", "tags", "split")]
        + [(f"a{i}", "x;y"[2 * (i < 30) :], parts[i % 5]) for i in range(60)],
    )
    result = run("train a-edges.csv --nodes n.csv --epochs 40 --json --save m.npz")
    assert result["metric"] == "micro_f1" and result["test_mean"] > 0.9
    assert Predictor.load("m.npz").schema.features == []


def test_edge_labels_and_the_rows_that_lack_them(run):
    rows = [(r["from"], r["to"], "xy"[int(r["from"][1:]) % 2]) for r in read("a-edges.csv")]
    write(
        "e.csv",
        [("u", "v", "kind")] + [(u, v, k * bool(i % 9)) for i, (u, v, k) in enumerate(rows)],
    )
    result = run("train e.csv --model sage --epochs 60 --json --save m.npz")
    assert result["task"] == "edge" and result["test_mean"] >= 0.85
    run("predict m.npz e.csv -o out.csv")
    answers = [(r["source"], r["target"], r["prediction"]) for r in read("out.csv")]
    assert [a[:2] for a in answers] == [r[:2] for r in rows]
    assert np.mean([a == r for a, r in zip(answers[::9], rows[::9])]) >= 0.85


def test_without_labels_the_task_is_to_predict_links(run):
    assert run("train a-edges.csv --epochs 30 --json --save m.npz")["metric"] == "roc_auc"
    write("pairs.csv", [(f"a{i}", f"a{i + step}") for step in (1, 30) for i in range(29)])
    run("predict m.npz a-edges.csv --pairs pairs.csv -o out.csv")
    chance = [float(row["probability"]) for row in read("out.csv")]
    assert np.mean(chance[:29]) > np.mean(chance[29:]) + 0.1
    assert len(run("predict m.npz a-edges.csv --top 2").splitlines()) == 1 + 2 * 60


def test_a_folder_of_graphs(run):
    os.mkdir("set")
    for n in range(4, 24):
        nx.write_gml((nx.star_graph if n % 2 else nx.cycle_graph)(n), f"set/g{n}.gml")
    kinds = {f"g{n}.gml": "star" if n % 2 else "ring" for n in range(4, 24)}
    write("labels.csv", [("file", "shape"), *list(kinds.items())[2:]])
    run("train set --graphs labels.csv --runs 1 --epochs 40 --readout mean --save m.npz")
    run("predict m.npz set -o out.csv")
    assert {row["graph"]: row["prediction"] for row in read("out.csv")} == kinds


def test_figures(run):
    run("train karate --epochs 2 --figures pictures")
    drawn = sorted(path.stem for path in Path("pictures").glob("*.png"))
    assert drawn == ["confusion", "embeddings", "loss", "roc", "score"]


@pytest.mark.parametrize(
    "files, task",
    [
        ("email-Eu-core.txt --nodes email-Eu-core-department-labels.txt", "node"),
        ("chameleon_edges.csv --nodes chameleon_target.csv", "node"),
        ("soc-sign-bitcoinotc.csv", "edge"),
        ("ca-GrQc.txt", "link"),
    ],
)
def test_published_files_train_as_they_are(run, data_folder, monkeypatch, files, task):
    if not (data_folder / "user-files").is_dir():
        pytest.skip("needs user-files in TINYGNN_DATA")
    monkeypatch.chdir(data_folder / "user-files")
    result = run(f"train {files} --epochs 15 --json")
    gain = result["test_mean"] / result["baseline"]
    assert result["task"] == task and (gain < 0.98 if result["metric"] == "rmse" else gain > 1.4)


@pytest.mark.parametrize(
    "command, message",
    [
        ("train missing.csv", "no file or folder missing.csv"),
        ("train a-edges", "did you mean a-edges.csv?"),
        ("train a-edges.csv --nodes a-node.csv", "did you mean a-nodes.csv?"),
        ("train a-nodes.csv --label team", "give it as --nodes"),
        ("train a-edges.csv --label team", "give them with --nodes"),
        ("train karat", "did you mean karate?"),
        ("train karate --patience -1", "patience must be"),
        ("train a-edges.csv --nodes a-nodes.csv", "--label (income, team)"),
        ("train a-edges.csv --nodes a-nodes.csv --label tema", "no column 'tema'"),
        ("train a-edges.csv --task node", "--nodes FILE"),
        ("train a-edges.csv --task edge", "no edge labels"),
        ("train a-edges.csv --task graph", "no graph labels"),
        ("train a-edges.csv --predictions a-edges.csv", "would be overwritten"),
        ("train a-edges.csv --head concat --predictions p.csv", "too many pairs"),
        ("train empty.csv", "no edges"),
        ("train karate --save nowhere/m.npz", "nowhere"),
        ("train karate --nodes a-nodes.csv", "--nodes goes with your own files"),
        ("train karate --features size", "no feature 'size'"),
        ("train karate --model diffpool", "--task graph"),
        ("train karate --model gine", "needs edge features"),
        ("train karate --hidden 0", "hidden must be"),
        ("train karate --hidden 8000 --layers 100", "weights"),
        ("train karate --layer gin", "--model gin"),
        ("train karate --lr nan", "lr must be"),
        ("train karate --dropout 2", "dropout"),
        ("train karate --runs 0", "runs must be"),
        ("train karate --folds 0", "folds"),
        ("train karate --test 1.5", "fraction"),
        ("train karate --lr 1e30", "learning rate"),
        ("train karate --fanout 5,5,5 --layers 2", "fan-outs"),
        ("train csl --sampler walk", "--sampler is for node tasks"),
        ("train csl --batch-size 0", "batch_size"),
        ("predict a-edges.csv karate", "not a usable model file"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(capsys, command, message):
    Path("empty.csv").touch()
    assert main(command.split()) == 1
    out, err = capsys.readouterr()
    assert not out and message in err.splitlines()[-1]


@pytest.mark.parametrize(
    "data, message",
    [
        ("a-edges.csv", "give them with --nodes"),
        ("a-edges.csv --nodes other.csv", "no column 'income'"),
        ("karate", "takes 1 node features, but this graph has 34"),
        ("a-edges.csv --nodes a-nodes.csv --pairs a-edges.csv", "this is a node model"),
    ],
)
def test_data_that_does_not_fit_the_model(run, capsys, data, message):
    run("train a-edges.csv --nodes a-nodes.csv --label team --epochs 1 --save m.npz")
    write("other.csv", [("id", "age"), ("a1", 3)])
    assert main(f"predict m.npz {data}".split()) == 1
    assert message in capsys.readouterr().err


def test_ctrl_c_keeps_the_model_even_without_save(fail_at, capsys):
    fail_at(30, KeyboardInterrupt)
    Path("interrupted-1.npz").write_text("older")
    assert main(["train", "karate"]) == 130
    assert "interrupted-2.npz" in capsys.readouterr().err
    graph = datasets.karate().graph
    assert (Predictor.load("interrupted-2.npz").output(graph).argmax(1) == graph.y).mean() > 0.9


# Workers import the main script too, so this one can tell when they are training.
ANNOUNCING = """
import os, signal, sys
from tinygnn import cli, train
loss, steps = train.Task.loss, iter(range(10**9))
def announce(*arguments):
    if next(steps) == 5:
        open(f"training-{os.getpid()}", "w").close()
    return loss(*arguments)
train.Task.loss = announce
if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    sys.exit(cli.main("train karate --epochs 9999999 --runs 6 --jobs 2 --save m.npz".split()))
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
def test_ctrl_c_stops_the_workers_and_keeps_their_best_model():
    Path("script.py").write_text(ANNOUNCING)
    env = os.environ | {"PYTHONPATH": str(Path(tinygnn.__file__).parents[1])}
    options = {"env": env, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "script.py"], **options) as process:
        try:
            while process.poll() is None and len(list(Path().glob("training-*"))) < 2:
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGINT)
            err = process.communicate(timeout=300)[1]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 130 and "Traceback" not in err
    assert Predictor.load("m.npz").task == "node"


@pytest.fixture
def fail_at(monkeypatch):
    def fail_at(step, error):
        steps, loss = iter(range(999)), train.Task.loss

        def failing(*arguments):
            if next(steps) == step:
                raise error
            return loss(*arguments)

        monkeypatch.setattr(train.Task, "loss", failing)

    return fail_at


def test_a_late_failure_keeps_the_best_epoch(run, fail_at, capsys):
    run("train karate --epochs 30 --save whole.npz")
    fail_at(30, FloatingPointError("the loss is nan"))
    assert main(["train", "karate", "--save", "m.npz"]) == 1
    assert "the loss is nan" in capsys.readouterr().err.splitlines()[-1]
    kept, whole = (Predictor.load(name).model.state_dict() for name in ("m.npz", "whole.npz"))
    np.testing.assert_equal(kept, whole)


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_the_scores_of_finished_runs_are_not_lost(run, fail_at, capsys, error):
    two_runs = run("train karate --epochs 5 --runs 2")
    fail_at(12, error)
    assert main(["train", "karate", "--epochs", "5", "--runs", "9"]) in (1, 130)
    assert two_runs in capsys.readouterr().err


def test_ctrl_c_does_not_replace_an_older_model_with_half_of_one(fail_at):
    Path("m.npz").write_text("a week of training")
    fail_at(2, KeyboardInterrupt)
    assert main(["train", "karate", "--save", "m.npz"]) == 130
    assert Path("m.npz").read_text() == "a week of training"
    assert Predictor.load("interrupted-1.npz").task == "node"


def test_a_new_file_needs_only_the_columns_that_the_model_reads(run, capsys):
    write("e.csv", [("from", "to", "km")] + [(*r.values(), 1.5) for r in read("a-edges.csv")])
    command = "train e.csv --nodes a-nodes.csv --label team"
    assert main([*command.split(), "--epochs", "1", "--save", "m"]) == 0
    assert "node feature columns: income;" in capsys.readouterr().err
    without, with_km = (run(f"predict m {e} --nodes a-nodes.csv") for e in ("a-edges.csv", "e.csv"))
    assert without == with_km


def test_a_tu_folder_is_answered_in_its_own_class_names(run):
    os.mkdir("own")
    write("own/S_A.txt", [(v, v + 1) for v in range(1, 12, 2)])
    write("own/S_graph_indicator.txt", [[1 + v // 2] for v in range(12)])
    write("own/S_graph_labels.txt", [[-1], [7]] * 3)
    run("train own --epochs 1 --runs 1 --predictions p.csv")
    assert {row["prediction"] for row in read("p.csv")} <= {"-1", "7"}


def test_a_new_tu_folder_needs_no_labels_and_is_encoded_alike(run):
    for folder, atoms in ("own", [0, 1, 3]), ("new", [0, 2, 3]):
        os.mkdir(folder)
        write(f"{folder}/S_A.txt", [(v, v + 1) for v in range(1, 12, 2)])
        write(f"{folder}/S_graph_indicator.txt", [[1 + v // 2] for v in range(12)])
        write(f"{folder}/S_node_labels.txt", [[atom] for atom in atoms] * 4)
        assert datasets.tu_folder(folder)[0].x.argmax(axis=1).tolist() == atoms[:2]
    write("own/S_graph_labels.txt", [[0], [1]] * 3)
    run("train own --epochs 1 --runs 1 --save m.npz")
    assert len(run("predict m.npz new").splitlines()) == 1 + 6


def test_a_model_that_knows_nodes_by_id_refuses_another_graph_with_those_ids(run, capsys):
    rng = np.random.default_rng(0)
    old, new = rng.integers(80, size=(2, 200, 2))
    for name, edges in {"old": old, "other": new, "grown": np.vstack([new, old[50:]])}.items():
        np.savetxt(f"{name}.txt", edges, "%d")
    run("train old.txt --features id --epochs 1 --runs 1 --save m.npz")
    assert len(run("predict m.npz grown.txt --top 1").splitlines()) == 1 + 80
    assert main(["predict", "m.npz", "other.txt"]) == 1
    assert "--features degree" in capsys.readouterr().err


def test_a_tilde_that_is_no_home_folder(run):
    Path("a-edges.csv").rename("~edges.csv")
    assert run("train ~edges.csv --epochs 1 --json")["task"] == "link"


def test_explain_says_that_a_graph_is_empty(capsys):
    Path("empty.csv").touch()
    assert main(["explain", "empty.csv"]) == 1 and "has no nodes" in capsys.readouterr().err
