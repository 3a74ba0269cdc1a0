"""The parts of the site's build. `.ci/run` builds the whole site."""

from importlib import import_module
from pathlib import Path

import pytest

SITE = Path(__file__).parent.parent / "docs" / "site"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.syspath_prepend(SITE)
    return import_module


def test_new_pages_are_gathered_and_their_links_lead_within_the_site(site, tmp_path):
    pytest.importorskip("sphinx")
    for name, text in {
        "README.md": "# Top\n[b](docs/b.md)",
        "docs/a.md": "[one](../tutorials/01_x.py) [code](../x.py) [task](../tutorials/assignments/1.py)",  # noqa: E501
        "docs/b.md": "[home](../README.md#top)",
        "tutorials/README.md": "",
        "tutorials/01_x.py": "# %% [markdown]\n# # 1. X\n\n# %%\nprint(1)\n",
        "tutorials/assignments/1.py": "solution",
        "x.py": "x = 1\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    files = dict([*site("build").manual(tmp_path), *site("build").tutorials(tmp_path)])
    assert "docs/b.md\ndocs/a.md" in files["index.md"] and "tutorials/01_x" in files["index.md"]
    assert files["docs/a.md"] == "[one](/tutorials/01_x.ipynb) [code](/x.py.md) task"
    assert files["docs/b.md"] == "[home](/index.md#top)" and "x = 1" in files["x.py.md"]
    assert "print(1)" in files["downloads/01_x.ipynb"] and "solution" not in str(files)


def test_missing_files_and_remote_scripts_are_reported(site, tmp_path):
    pytest.importorskip("sphinx")
    (tmp_path / "a.html").write_text(
        '<a href="a.html#x"></a><a href="https://example.org"></a><a href="#"></a>'
        '<img src="gone.png"><script src="https://example.org/math.js"></script>'
    )
    found = sorted(line.split()[-1] for line in site("build").broken_links(tmp_path))
    assert found == ["gone.png", "https://example.org/math.js"]


def test_plain_docstrings_keep_their_signs_and_layout(site):
    core = pytest.importorskip("docutils.core")
    text = "* a_ = |x| `f(*x)`s, https://example.org/a_b.\n\n"
    text += "rate   how fast\n       it goes\nx, y   rows"
    tree = core.publish_doctree("\n".join(site("docstrings").as_rst(text)))
    assert tree[0].astext() == "* a_ = |x| f(*x)s, https://example.org/a_b."
    assert [item.astext() for item in tree[1]] == ["rate\n\nhow fast it goes", "x, y\n\nrows"]


def test_a_parameter_in_a_doctest_alone_is_not_named(site, monkeypatch):
    def scale(x, factor, shift):
        """x * factor

        >>> # shift=1
        """

    scale.__module__ = "tinygnn"  # only the library's own functions are checked
    monkeypatch.setattr(site("public"), "homes", lambda: {"scale": scale})
    assert list(site("public").unnamed_parameters()) == [("scale", ["shift"])]


def test_every_public_parameter_is_named(site):
    checked = dict(site("public").unnamed_parameters())
    assert len(checked) > 1000
    assert {path: names for path, names in checked.items() if names} == {}
