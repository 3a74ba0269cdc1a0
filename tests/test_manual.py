"""The Python in the README, the docs and the tutorials runs, and its assertions hold."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from tinygnn.datasets import DatasetError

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
