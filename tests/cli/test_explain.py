"""`tinygnn explain`, by the data in the page that it writes."""

import json
import re

import pytest

from tinygnn import cli


def data_of(text):
    return json.loads(re.search(r'application/json">(.*?)</script>', text)[1])


def explained(tmp_path, arguments):
    out = tmp_path / "out.html"
    assert cli.main(["explain", *arguments.split(), "--epochs", "1", "--out", str(out)]) == 0
    return data_of(out.read_text("utf-8"))


@pytest.mark.parametrize(
    ("arguments", "layers", "ending"),
    [
        ("karate --model gat --node 8", 2, "head scores loss"),
        ("karate --model gae", 2, "head scores loss"),
        ("csl --model gin --graph 20", 4, "readout head scores loss"),
    ],
)
def test_the_command(tmp_path, arguments, layers, ending):
    model = explained(tmp_path, arguments)["model"]
    phases = "message aggregate update " * layers + ending + " backward" * layers + " edges"
    assert [step["phase"] for step in model["steps"]] == phases.split()
    assert model["start"] == (8 if "--node" in arguments else 0)
    assert float(model["steps"][-1]["shared"][0]["lines"][0]["size"])


def test_a_link_is_hidden_from_the_model_that_is_asked_about_it(tmp_path):
    for other, truth in (1, "yes"), (33, "no"):
        data = explained(tmp_path, f"karate --model gae --node 0 --to {other}")
        assert f"truly {truth}" in data["about"] and data["model"]["asked"] == [0, other]
        assert [0, other] not in data["model"]["edges"] and [0, 2] in data["model"]["edges"]


@pytest.mark.parametrize("model", ["rgcn", "han", "gat"])
def test_a_typed_graph(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    edges = "".join(f"a{i % 4},writes,p{i}\n" for i in range(20))
    nodes = [f"a{i},author,," for i in range(4)]
    nodes += [f"p{i},paper,{i * 7 % 11},{'xy'[i % 2]}" for i in range(20)]
    (tmp_path / "e.csv").write_text("source,relation,target\n" + edges)
    (tmp_path / "n.csv").write_text("\n".join(["id,type,pages,label", *nodes]))
    data = explained(tmp_path, f"e.csv --nodes n.csv --relation relation --model {model} --node p3")
    start = data["model"]["nodes"][data["model"]["start"]]
    assert start == {"name": "paper p3", "kind": 1} and "truly y" in data["about"]


def test_a_recommenders_head_has_the_user_and_two_items(tmp_path):
    rows = "".join(f"u{u},i{(u + k) % 12}\n" for u in range(12) for k in range(6))
    (tmp_path / "r.csv").write_text("user,item\n" + rows)
    model = explained(tmp_path, f"{tmp_path / 'r.csv'} --model lightgcn --node u2 --to i3")["model"]
    user, item, other = (model["nodes"][i]["name"] for i in model["asked"])
    (head,) = next(step["shared"] for step in model["steps"] if step["phase"] == "head")
    assert (user, item) == ("user u2", "item i3") and len(model["rounds"]) == 4
    assert {f"h'[{name}]" for name in (user, item, other)} < {x["label"] for x in head["lines"]}


def test_atoms_have_their_names(tmp_path):
    pytest.importorskip("rdkit")
    rows = "".join(f"{'C' * n}{end},{n}\n" for n in range(1, 9) for end in ("O", "N", "Cl"))
    (tmp_path / "m.csv").write_text("smiles,y\n" + rows)
    model = explained(tmp_path, f"{tmp_path / 'm.csv'} --model gine --graph 2")["model"]
    assert [name for _, name in model["legend"]] == ["C", "Cl"]


def test_the_command_on_a_users_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.csv").write_text("from,to\n" + "".join(f"p{i},p{i + 1}\n" for i in range(19)))
    rows = "".join(f"p{i},{20 + i * 7 % 11},{'young' if i < 10 else 'old'}\n" for i in range(20))
    (tmp_path / "n.csv").write_text("id,age,group\n" + rows)
    command = ["explain", "e.csv", "--nodes", "n.csv", "--label", "group", "--epochs", "2"]
    assert cli.main([*command, "--node", "p7"]) == 0
    data = data_of((tmp_path / "explain.html").read_text("utf-8"))
    assert data["model"]["nodes"][data["model"]["start"]]["name"] == "p7"
    assert "truly young" in data["about"] and data["about"].startswith("Epoch ")
    first = data["model"]["steps"][0]["tables"][0][0]
    assert first["lines"][0]["headings"] == ["age*"] and "age* = (value - " in first["notes"][0]
    for wrong, message in (["--node", "7"], "the ids begin p0"), (["--out", "x.csv"], ".html"):
        assert cli.main([*command, *wrong]) == 1 and message in capsys.readouterr().err
