"""Build the manual, the tutorials and the API reference into one static site.

    python docs/site/build.py [FOLDER]      by default build/site; open FOLDER/html/index.html

A warning or a broken link fails the build. A tutorial runs again only if its code has changed:
delete the folder to run them all.
"""

import os
import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jupytext
import nbformat
import reference
from sphinx.cmd.build import build_main

from tinygnn import cli

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LINK = re.compile(r"(?<!!)\[([^\]]*)\]\((?!\w+:)([\w./-]+)(#[\w-]*)?\)")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
LIVE = {
    "A GCN on the karate club": "karate --model gcn --node 31",
    "Attention, head by head": "karate --model gat --node 8",
    "A GIN that classifies a graph": "csl --model gin --layers 2 --epochs 10",
    "Predicting a link": "karate --model gae --node 0 --to 33",
}

Files = Iterator[tuple[str, str | bytes]]  # each with its path in Sphinx's source folder


def manual(root: Path) -> Files:
    """The README as the front page, and the pages in the order in which it names them."""
    readme = (root / "README.md").read_text("utf-8")
    pages = [f"docs/{page.name}" for page in sorted(root.glob("docs/*.md"))]
    pages.sort(key=lambda page: (page not in readme, readme.rfind(page)))
    lessons = [f"tutorials/{path.stem}" for path in sorted(root.glob("tutorials/[0-9]*.py"))]
    contents = _toctree("Course", ["tutorials/README", "live", *lessons])
    contents += _toctree("Manual", pages) + _toctree("Reference", ["api/index"])
    yield from _page(root, "README.md", contents)
    for page in [*pages, "tutorials/README.md"]:
        yield from _page(root, page)
    for figure in root.glob("docs/figures/*.*"):
        yield figure.relative_to(root).as_posix(), figure.read_bytes()


def _toctree(caption: str, pages: list[str]) -> str:
    return "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"])


def _page(root: Path, name: str, ending: str = "") -> Files:
    """A page whose links lead within the site, and a listing of each other file that it links."""
    listed = []

    def relink(link: re.Match[str]) -> str:
        target = ((root / name).parent / link[2]).resolve()
        if not target.exists():
            return link[0]  # for Sphinx to report
        path = target.relative_to(root)
        if target.is_dir() or "assignments" in path.parts:  # which hold their solutions
            return link[1]
        if path.match("tutorials/[0-9]*.py"):
            path = path.with_suffix(".ipynb")
        elif path.as_posix() == "README.md":
            path = Path("index.md")
        elif not (path.match("docs/*.md") or path.match("tutorials/README.md")):
            listed.append(path)
            path = Path(f"{path}.md")
        return f"[{link[1]}](/{path.as_posix()}{link[3] or ''})"

    text = LINK.sub(relink, (root / name).read_text("utf-8"))
    yield "index.md" if name == "README.md" else name, text + ending
    for path in listed:
        text = (root / path).read_text("utf-8")
        if path.suffix != ".md":
            text = (
                f"# `{path.as_posix()}`\n\n`````{'python' * (path.suffix == '.py')}\n{text}`````\n"
            )
        yield f"{path.as_posix()}.md", f"---\norphan: true\n---\n{text}"


def tutorials(root: Path) -> Files:
    """Each as a notebook to download, and again as the page, which offers it."""
    for path in sorted(root.glob("tutorials/[0-9]*.py")):
        notebook = jupytext.read(path)
        notebook.metadata = {"kernelspec": KERNEL}
        for number, cell in enumerate(notebook.cells):
            cell.id = str(number)  # not random, so that an unchanged page is not built again
        yield f"downloads/{path.stem}.ipynb", nbformat.writes(notebook)
        yield f"downloads/{path.name}", path.read_bytes()
        title, _, rest = notebook.cells[0].source.partition("\n")
        files = f"/downloads/{path.stem}"
        offer = f"{{download}}`Notebook <{files}.ipynb>` · {{download}}`Script <{files}.py>`"
        notebook.cells[0].source = f"{title}\n\n{offer}\n{rest}"
        yield f"tutorials/{path.stem}.ipynb", nbformat.writes(notebook)


def live(site: Path) -> Files:
    """Step-through pages, as the command writes them."""
    text = "# Step through a model\n\nClick a node, and use the arrow keys.\n"
    (site / "live").mkdir(parents=True, exist_ok=True)
    for number, (title, arguments) in enumerate(LIVE.items()):
        page = f"live/{number}.html"
        if cli.main(["explain", *arguments.split(), "--out", str(site / page)]):
            raise SystemExit(1)
        text += (
            f"\n## {title}\n\n```sh\ntinygnn explain {arguments}\n```\n\n"
            f'<p><a href="{page}">Open it in the whole window</a></p>\n'
            f'<iframe title="tinygnn" src="{page}" style="width: 100%; height: 800px"></iframe>\n'
        )
    yield "live.md", text


def update(folder: Path, files: dict[str, str | bytes]) -> None:
    """Make `folder` hold these files. Those that are unchanged keep their dates, for Sphinx."""
    for old in folder.rglob("*"):
        if old.is_file() and old.relative_to(folder).as_posix() not in files:
            old.unlink()
    for name, content in files.items():
        path, content = folder / name, content.encode() if isinstance(content, str) else content
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


class Addresses(HTMLParser):
    """What a page links to, and what it loads."""

    def __init__(self, page: Path) -> None:
        super().__init__()
        self.found: list[tuple[str, str]] = []
        self.feed(page.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [(tag, value) for key, value in attrs if key in ("href", "src") and value]


def broken_links(site: Path) -> Iterator[str]:
    """Files that are missing, and anything that a page would load from the network."""
    for page in sorted(site.rglob("*.html")):
        for tag, address in set(Addresses(page).found):
            url = urlsplit(address)
            is_remote = bool(url.netloc or url.scheme not in ("", "data"))
            is_missing = not url.scheme and not (page.parent / unquote(url.path)).exists()
            if tag != "a" if is_remote else is_missing:
                yield f"{page.relative_to(site)}: broken or remote <{tag}> {address}"


def main(folder: Path, root: Path = ROOT) -> int:
    source, site = folder / "sphinx-source", folder / "html"
    api = {f"api/{name}": text for name, text in reference.pages()}
    update(source, dict([*manual(root), *tutorials(root), *live(site)]) | api)
    os.environ.pop("MPLBACKEND", None)  # so that the tutorials' figures appear inline
    # With -E every page is read again, since a page that is not read repeats no warning.
    options = ["-q", "-E", "-W", "-c", HERE, "-d", folder / "doctrees"]
    options += ["-D", "exclude_patterns=downloads", source, site]
    failed = build_main(list(map(str, options)))
    for problem in (problems := list(broken_links(site))):
        print(problem, file=sys.stderr)
    if failed or problems:
        return 1
    print(f"wrote {site / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build" / "site"))
