"""A Sphinx extension for our docstrings, which are plain text and not reStructuredText.

Each paragraph is a doctest, a list of terms in two columns, a list with dashes, prose or, if it is
laid out in any other way, text to show as it stands.
"""

import re
import textwrap
from typing import Any

TERM = re.compile(r"(\S+(?: \S+){0,5}) {2,}(\S.*)")
MARKUP = re.compile(r"`([^`]+)`|(https?://\S*[\w/])")


def as_rst(docstring: str) -> list[str]:
    lines = []
    for paragraph in re.split(r"\n\s*\n", docstring.strip("\n")):
        lines += [*_paragraph(textwrap.dedent(paragraph), paragraph.startswith(" ")), ""]
    return lines


def _paragraph(text: str, is_indented: bool) -> list[str]:
    if text.startswith(">>>"):
        return _block("pycon", text)
    entries = [re.sub(r"\n +", " ", entry) for entry in re.split(r"\n(?! )", text)]
    terms = [TERM.fullmatch(entry) for entry in entries]
    if not is_indented and all(term and "  " not in term[2] for term in terms):
        return [line for term in terms for line in (f"``{term[1]}``", f"   {_prose(term[2])}")]
    if all(entry.startswith("- ") for entry in entries):
        return [f"- {_prose(entry[2:])}" for entry in entries]
    if is_indented or "  " in text:
        return _block("text", text)
    return [_prose(text.replace("\n", " "))]


def _block(language: str, text: str) -> list[str]:
    return [f".. code-block:: {language}", "", *textwrap.indent(text, "   ").splitlines()]


def _prose(text: str) -> str:
    """`Code` and addresses are marked up, and every other sign stands for itself."""
    parts, done = [], 0
    for found in MARKUP.finditer(text):
        marked = f"``{found[1].strip()}``" if found[1] else f"`<{found[2]}>`__"
        parts += [_escaped(text[done : found.start()]), rf"\ {marked}\ "]
        done = found.end()
    return "".join([*parts, _escaped(text[done:])]).removesuffix("\\ ")


def _escaped(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9\s]", r"\\\g<0>", text)


def _convert(app: Any, what: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    lines[:] = as_rst("\n".join(lines))


def setup(app: Any) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", _convert)
    return {"parallel_read_safe": True}
