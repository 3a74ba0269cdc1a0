"""The Python in the README, the docs and the tutorials runs, and its assertions hold."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from tinygnn import datasets, nn, optim
from tinygnn.datasets import DatasetError
from tinygnn.nn import functional as F

ROOT = Path(__file__).parent.parent
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: None)
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if SNIPPET.search(p.read_text("utf-8"))], ids=lambda page: page.name
)
def test_snippets_run_in_order(page):
    """A block that needs the reader's own files is fenced as `py`, and left out."""
    names = {"__name__": "snippet"}
    try:
        for snippet in SNIPPET.findall(page.read_text("utf-8")):
            exec(compile(snippet, page.name, "exec"), names)
    except DatasetError:
        pytest.skip("needs the public data sets in TINYGNN_DATA")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tutorials/[0-9]*.py")), ids=lambda p: p.stem)
def test_tutorial_runs_and_asserts_its_claim(path):
    assert re.search(r"^\s*assert ", path.read_text("utf-8"), re.MULTILINE)
    runpy.run_path(str(path), run_name="__main__")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "tutorials/README.md"], ids=lambda page: page.name)
def test_links_and_named_scripts_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([\w./-]+)[#)]", text)]
    scripts = [ROOT / script for script in re.findall(r"\b(?:benchmarks|tests)/[\w/]+\.py", text)]
    assert [path for path in links + scripts if not path.exists()] == []


def test_the_reading_order_is_every_public_file_that_a_gcn_step_enters():
    graph, layers = datasets.karate().graph, [nn.GCNConv(34, 4), nn.GCNConv(4, 2)]
    optimizer, entered = optim.Adam([p for layer in layers for p in layer.parameters()]), set()
    sys.setprofile(lambda frame, *_: entered.add(frame.f_globals["__name__"]))
    try:
        logits = layers[1](F.dropout(F.relu(layers[0](graph.x, graph))), graph)
        F.cross_entropy(logits[:9], graph.y[:9]).backward()
        optimizer.step()
    finally:
        sys.setprofile(None)
    public = [name for name in entered if name.startswith("tinygnn.") and "._" not in name]
    files = {name.removeprefix("tinygnn.").replace(".", "/") + ".py" for name in public}
    rows = re.findall(
        r"^\| \d+ \| (.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M
    )
    assert files == set(re.findall(r"`(.*?)`", "".join(rows)))
    assert sum((ROOT / "tinygnn" / file).read_text("utf-8").count("\n") for file in files) < 1500
