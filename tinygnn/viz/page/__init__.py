"""One HTML file that steps through a model, with no server and no network.

Python works out every number; the scripts beside this file only draw them.
"""

import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.io.writing import FilePath, replacing
from tinygnn.trace import Answer, Trace
from tinygnn.viz import style
from tinygnn.viz.page.model_view import ModelView
from tinygnn.viz.page.wl_view import pairs_data

SCRIPTS = ("drawing.js", "table.js", "tree.js", "model.js", "wl.js", "main.js")
# Each marker of `style` as a polygon: (corners, the part of a turn at which the first one stands).
CORNERS = {"o": None, "s": (4, 1 / 8), "D": (4, 0), "^": (3, 0), "v": (3, 1 / 2)}


class Page:
    """A `trace`, opened at `node`, and a second view of WL beside a GIN. Jupyter shows it inline.

    node          a receiver of the last layer, by its number or its name
    answer        a `trace.Answer`, which adds the head, the scores and the loss as steps
    classes       (N,) integers that colour the nodes, which `class_names` names
    features      a name for each column of the input; `feature_note` says how they were rescaled
    pair          two graphs for the second view, before the gallery's; `pair_names` names them
    title, about  the heading, and the line under it
    columns       how many numbers of each row to show
    head          the attention head to show first
    """

    def __init__(
        self,
        trace: Trace | None = None,
        node: int | str = 0,
        *,
        answer: Answer | None = None,
        classes: ArrayLike | None = None,
        class_names: Sequence[object] | None = None,
        features: Sequence[str] | None = None,
        feature_note: str = "",
        pair: tuple[Graph, Graph] | None = None,
        pair_names: tuple[str, str] = ("first graph", "second graph"),
        title: str = "Inside a graph neural network",
        about: str = "",
        columns: int = 4,
        head: int = 0,
    ) -> None:
        if not isinstance(trace, Trace | None):
            raise TypeError(f"a Page shows a Trace, not a {type(trace).__name__}")
        look = {
            "colours": style.COLOURS,
            "inks": [style.ink_on(colour) for colour in style.COLOURS],
            "corners": [CORNERS[marker] for marker in style.MARKERS],
        }
        pairs = pairs_data(pair, pair_names)
        data = {"about": about, "style": look, "model": None, "pairs": pairs}
        if trace is not None:
            names = class_names, features, feature_note
            data["model"] = ModelView(trace, node, answer, classes, *names, columns, head).data()
        self.html = Template(_asset("page.html")).substitute(
            title=html.escape(title),
            style=_asset("page.css"),
            script="\n".join(map(_asset, SCRIPTS)),
            # Without a "<", no label can close the script element that holds the data.
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        )

    def save(self, path: FilePath) -> None:
        """Write the HTML file `path`, whole or not at all."""
        with replacing(path, "wb") as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook keep their own styles and keys."""
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 800px; border: 0"'
        return f'<iframe title="tinygnn" {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"Page({len(self.html) // 1000} kB: save it to a file, or show it in a notebook)"


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
