"""Patterns: small connected graphs to be counted, and what they become when nodes are merged.

A homomorphism maps a pattern's nodes into a graph so that edges land on edges. It may send two
nodes to one, and is then a copy of a smaller pattern, an image. Inclusion and exclusion over the
images takes those away again (Curticapean, Dell and Marx 2017, https://arxiv.org/abs/1705.01595).
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, pairwise, permutations
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from tinygnn.graph import Graph

MAX_NODES = 8

NAMED = {
    "edge": "p2",
    "triangle": "c3",
    "square": "c4",
    "pentagon": "c5",
    "hexagon": "c6",
    "paw": "0-1-2-0-3",
    "diamond": "0-1-2-3-0-2",
    "house": "0-1-2-3-0-4-1",
    "bowtie": "0-1-2-0-3-4-0",
    "dumbbell": "0-1-2-0-3-4-5-3",
}
FAMILIES = {
    "c": lambda n: [(v, (v + 1) % n) for v in range(n if n > 2 else 0)],
    "p": lambda n: pairwise(range(n)),
    "k": lambda n: combinations(range(n), 2),
    "star": lambda n: [(0, leaf + 1) for leaf in range(n)],
}


class Pattern(NamedTuple):
    """The nodes 0 to size - 1, and sorted edges (u, v) with u < v. Node 0 is the root, if any."""

    size: int
    edges: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, int]]) -> Pattern:
        edges = tuple(sorted({(min(u, v), max(u, v)) for u, v in pairs}))
        return cls(1 + max((v for _, v in edges), default=0), edges)

    @property
    def graph(self) -> Graph:
        return Graph.from_edges(self.edges, self.size)

    def neighbours(self) -> dict[int, set[int]]:
        return {v: {sum(edge) - v for edge in self.edges if v in edge} for v in range(self.size)}

    def rooted_at(self, root: int) -> Pattern:
        """The same pattern, in which `root` and 0 have swapped numbers."""
        if not isinstance(root, int | np.integer) or not 0 <= root < self.size:
            raise ValueError(f"the root must be a node from 0 to {self.size - 1}, not {root}")
        swap = {0: int(root), root: 0}
        return Pattern.of((swap.get(u, u), swap.get(v, v)) for u, v in self.edges)

    def __str__(self) -> str:
        """As `parse` reads it: walks, joined by +."""
        left, walks = list(self.edges), []
        while left:
            walk = list(left.pop(0))
            while edge := next((edge for edge in left if walk[-1] in edge), None):
                left.remove(edge)
                walk.append(sum(edge) - walk[-1])
            walks.append("-".join(map(str, walk)))
        return "+".join(walks)


PatternLike = Pattern | Graph | str


def parse(pattern: PatternLike) -> Pattern:
    """A Graph; a name in `NAMED`; c5, p4, k4 or star3; or walks along its edges, joined by +.

    >>> parse("0-1-2+1-3").edges
    ((0, 1), (1, 2), (1, 3))
    """
    if isinstance(pattern, Graph):
        found = Pattern.of(map(tuple, pattern.edge_index.T.tolist()))
        found = found._replace(size=pattern.num_nodes)
    elif isinstance(pattern, str):
        found = Pattern.of(_edges(NAMED.get(pattern.lower(), pattern.lower())))
    elif isinstance(pattern, Pattern):
        found = pattern
    else:
        raise TypeError(f"a pattern is a name or a tinygnn Graph, not {type(pattern).__name__}")
    if not 2 <= found.size <= MAX_NODES:
        raise ValueError(f"a pattern has 2 to {MAX_NODES} nodes, and a cycle at least 3")
    reached, neighbours = {0}, found.neighbours()
    for _ in range(found.size):
        reached = reached.union(*(neighbours[v] for v in reached))
    if len(reached) < found.size or any(u == v for u, v in found.edges):
        raise ValueError("a pattern must be connected, without loops, and numbered from 0")
    return found


def _edges(text: str) -> Iterable[tuple[int, int]]:
    if match := re.fullmatch(rf"({'|'.join(FAMILIES)})(\d+)", text):
        return FAMILIES[match[1]](min(int(match[2]), MAX_NODES + 1))
    if not re.fullmatch(r"\d+(-\d+)+(\+\d+(-\d+)+)*", text):
        raise ValueError(
            f"there is no pattern {text!r}: choose from {', '.join(NAMED)}, cN, pN, kN, starN, or "
            "write walks along its edges, as in 0-1-2-0+2-3"
        )
    return [edge for walk in text.split("+") for edge in pairwise(map(int, walk.split("-")))]


def name(pattern: Pattern) -> str:
    """Its name if it has one, and otherwise its edges."""
    names = [*NAMED, *(f"{family}{pattern.size - (family == 'star')}" for family in FAMILIES)]
    alike = (each for each in names if each != "c2" and parse(each).size == pattern.size)
    form = canonical(pattern)[0]
    return next((each for each in alike if canonical(parse(each))[0] == form), str(pattern))


@cache
def canonical(pattern: Pattern, rooted: bool = False) -> tuple[Pattern, int]:
    """One numbering that all isomorphic patterns share, and the number of automorphisms.

    With `rooted`, node 0 stays where it is.

    >>> canonical(parse("square"))[1], canonical(parse("square"), rooted=True)[1]
    (8, 2)
    """
    new = _numberings(pattern.size, rooted)
    u, v = (new[list(ends)] for ends in zip(*pattern.edges))
    codes = (1 << MAX_NODES * np.minimum(u, v) + np.maximum(u, v)).sum(axis=0)  # a bit for an edge
    best, automorphisms = codes.argmin(), int((codes == codes.min()).sum())
    return Pattern.of(zip(u[:, best].tolist(), v[:, best].tolist())), automorphisms


@cache
def _numberings(size: int, rooted: bool) -> np.ndarray:
    """(size, how many): in each column, a new number for every node."""
    return np.array([new for new in permutations(range(size)) if not (rooted and new[0])]).T.copy()


def orbits(pattern: Pattern) -> list[int]:
    """The first node of each role. Two nodes have one role if a symmetry takes one to the other.

    >>> orbits(parse("p4"))  # an end, and an inner node
    [0, 1]
    """
    forms = [canonical(pattern.rooted_at(v), True) for v in range(pattern.size)]
    return [v for v, form in enumerate(forms) if forms.index(form) == v]


@cache
def images(pattern: Pattern, rooted: bool = False) -> dict[Pattern, int]:
    """Each image with a coefficient: one-to-one maps = sum of coefficient * homomorphisms.

    >>> {name(image): coefficient for image, coefficient in images(parse("square")).items()}
    {'edge': 1, 'p3': -2, 'square': 1}
    """
    found: Counter[Pattern] = Counter()
    for group in _mergers(pattern.neighbours(), []):
        image = Pattern.of((group[u], group[v]) for u, v in pattern.edges)
        sizes = Counter(group).values()
        found[canonical(image, rooted)[0]] += prod(
            (-1) ** (k - 1) * factorial(k - 1) for k in sizes
        )
    return dict(sorted(found.items(), key=lambda item: (item[0].size, len(item[0].edges))))


def _mergers(neighbours: dict[int, set[int]], group: list[int]) -> Iterator[list[int]]:
    """Every way to go on putting the nodes into groups, with no two neighbours in one."""
    v = len(group)
    if v == len(neighbours):
        yield group
        return
    for number in range(max(group, default=-1) + 2):
        if all(group[u] != number for u in neighbours[v] if u < v):
            yield from _mergers(neighbours, [*group, number])
