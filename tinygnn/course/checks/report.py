"""What a check finds, and how it is shown."""

import textwrap
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph


@dataclass(frozen=True, eq=False)
class Mistake:
    """A mistake's name, `advice` on it, and the smallest case found that shows it.

    `expected` and `actual` are the numbers that differ, and `where` says what they belong to.
    """

    name: str
    advice: str
    graph: Graph | None = None
    where: str = ""  # what `expected` and `actual` are the numbers of
    expected: ArrayLike | None = None
    actual: ArrayLike | None = None

    def __str__(self) -> str:
        lines = textwrap.wrap(f"{self.name}: {self.advice}", 96, subsequent_indent="  ")
        if self.graph is not None:
            lines.append(f"  smallest failing graph: {describe(self.graph)}")
        lines += [f"  {line}" for line in self.where.splitlines()]
        for label, numbers in ("expected", self.expected), ("actual  ", self.actual):
            if numbers is not None:
                with np.printoptions(precision=4, suppress=True, linewidth=96, threshold=24):
                    shown = np.array2string(np.add(numbers, 0.0), prefix=" " * 13)  # -0 + 0 is 0
                lines.append(f"    {label} {shown}")
        return "\n".join(lines)


@dataclass(repr=False)
class CheckReport:
    """True if `mistakes` is empty. `notes` are remarks that do not count against the subject."""

    subject: str
    mistakes: list[Mistake] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [mistake.name for mistake in self.mistakes]

    def __bool__(self) -> bool:
        return not self.mistakes

    def __repr__(self) -> str:
        verdict = f"{self.subject} {'passes' if self else 'fails'}."
        return "\n".join([verdict, *map(str, self.mistakes), *(f"Note: {n}" for n in self.notes)])


class CheckError(AssertionError):
    """A layer or an op has a mistake. `report` says which."""

    @property
    def report(self) -> CheckReport:
        return self.args[0]


def describe(graph: Graph) -> str:
    """A small graph in one line.

    >>> describe(Graph.from_edges([(0, 1), (1, 2)])), describe(Graph([[0], [1]]))
    ('3 nodes, edges 0-1 1-2', '2 nodes, edges 0->1')
    """
    pairs = graph.edge_index.T.tolist()
    if graph.is_undirected():
        edges = [f"{u}-{v}" for u, v in sorted(pairs) if u <= v]
    else:
        edges = [f"{u}->{v}" for u, v in pairs]
    parts = f" in {graph.num_graphs} graphs" if graph.num_graphs > 1 else ""
    listed = f"edges {' '.join(edges)}" if edges else "no edges"
    return f"{graph.num_nodes} nodes{parts}, {listed}"
