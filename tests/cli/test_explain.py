"""`tinygnn explain`, by the data in the page that it writes."""

import json
import re

import pytest

from tinygnn import cli


def data_of(text):
    return json.loads(re.search(r'application/json">(.*?)</script>', text)[1])


@pytest.mark.parametrize(
    ("arguments", "layers"),
    [
        ("karate --model gat --node 8", 2),
        ("karate --model gae", 2),
        ("csl --model gin --graph 20", 4),
    ],
)
def test_the_command(tmp_path, arguments, layers):
    out = tmp_path / "out.html"
    assert cli.main(["explain", *arguments.split(), "--epochs", "1", "--out", str(out)]) == 0
    model = data_of(out.read_text("utf-8"))["model"]
    assert len(model["layers"]) == layers and model["start"] == (8 if "--node" in arguments else 0)
    assert all(any(float(e["gradient"]) for e in layer["edges"]) for layer in model["layers"])


def test_the_command_on_a_users_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.csv").write_text("from,to\n" + "".join(f"p{i},p{i + 1}\n" for i in range(19)))
    rows = "".join(f"p{i},{i},{'young' if i < 10 else 'old'}\n" for i in range(20))
    (tmp_path / "n.csv").write_text("id,age,group\n" + rows)
    command = ["explain", "e.csv", "--nodes", "n.csv", "--label", "group", "--epochs", "2"]
    assert cli.main([*command, "--node", "p7"]) == 0
    data = data_of((tmp_path / "explain.html").read_text("utf-8"))
    assert data["model"]["nodes"][data["model"]["start"]]["name"] == "p7"
    assert "truly young" in data["about"] and data["about"].startswith("Epoch ")
    for wrong, message in (["--node", "7"], "the ids begin p0"), (["--out", "e.csv"], ".html"):
        assert cli.main([*command, *wrong]) == 1 and message in capsys.readouterr().err
