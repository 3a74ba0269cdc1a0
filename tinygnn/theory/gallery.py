"""The graphs of the textbook examples, by name. Every node has the feature 1 unless coloured.

>>> graph("2c3")
Graph(num_nodes=6, num_edges=12, x=[6, 1])
>>> g, h = pair("hexagon-triangles").graphs
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from tinygnn.features.patterns import PatternLike, parse
from tinygnn.graph import Graph, batch

MAX_SIZE = 1000  # the largest number in a name


def _plain(pairs: Iterable[tuple[int, int]], n: int) -> Graph:
    return Graph.from_edges(pairs, n, x=np.ones((n, 1), np.float32))


def _ring(nodes: range, skip: int = 1) -> list[tuple[int, int]]:
    return [(v, nodes[(i + skip) % len(nodes)]) for i, v in enumerate(nodes)]


def cycle(n: int) -> Graph:
    """n nodes in a ring."""
    if n < 3:
        raise ValueError(f"a cycle has at least 3 nodes, not {n}")
    return _plain(_ring(range(n)), n)


def path(n: int) -> Graph:
    """n nodes in a line."""
    return _plain(zip(range(n), range(1, n)), n)


def complete(n: int) -> Graph:
    """n nodes, each joined to all the others."""
    return _plain(combinations(range(n), 2), n)


def star(leaves: int) -> Graph:
    """Node 0 is the centre, and is joined to each of the `leaves` other nodes."""
    return _plain([(0, leaf + 1) for leaf in range(leaves)], leaves + 1)


def csl(skip: int, n: int = 41) -> Graph:
    """Circular skip links: a cycle, and a chord from each node to the one `skip` places on.

    The cycle has n nodes. Murphy et al. 2019, https://arxiv.org/abs/1903.02541
    """
    if not 2 <= skip < n / 2:
        raise ValueError(f"on {n} nodes the skip is 2 to {(n - 1) // 2}, not {skip}")
    return _plain(_ring(range(n)) + _ring(range(n), skip), n)


def neighbourhood(centre: str, neighbours: str) -> Graph:
    """A star with one-hot features, from letters: node 0 is `centre`, and the rest `neighbours`.

    The edges point at the centre, so that all it ever learns is this multiset.

    >>> neighbourhood("a", "abb").x.argmax(axis=1)
    array([0, 0, 1, 1])
    """
    if len(centre) != 1 or not re.fullmatch("[abc]+", centre + neighbours):
        raise ValueError("the centre is one of the letters a, b and c, and so is each neighbour")
    x = np.eye(3, dtype=np.float32)[["abc".index(letter) for letter in centre + neighbours]]
    return Graph.from_edges([(leaf, 0) for leaf in range(1, len(x))], directed=True, x=x)


def _torus(steps: set[tuple[int, int]]) -> Graph:
    """The cells of a 4 x 4 board that wraps around, joined if one of the `steps` apart."""
    cells = combinations(range(16), 2)
    return _plain([(u, v) for u, v in cells if ((u // 4 - v // 4) % 4, (u - v) % 4) in steps], 16)


def furer(base: PatternLike, twisted: bool = False) -> Graph:
    """Fürer's form of the graphs of Cai, Fürer and Immerman (CFI), built on the pattern `base`.

    Each node v of the base becomes a node (v, S) for every even-sized subset S of its edges. Along
    an edge e of the base, (u, S) and (v, T) are joined if they agree on whether e is in the subset.
    If `twisted`, along one edge they are joined if they disagree. The twist can be moved to any
    other edge but never undone, so the two graphs differ, though they look alike from everywhere.

    >>> [furer("triangle", twisted).num_edges for twisted in (False, True)]  # 2c3 and c6
    [12, 12]
    """
    pattern = parse(base)
    nodes = [
        (v, subset)
        for v, others in pattern.neighbours().items()
        for size in range(0, len(others) + 1, 2)
        for subset in combinations(sorted(others), size)
    ]
    pairs = [
        (i, j)
        for (i, (u, s)), (j, (v, t)) in combinations(enumerate(nodes), 2)
        if (u, v) in pattern.edges
        and ((v in s) == (u in t)) != (twisted and (u, v) == pattern.edges[-1])
    ]
    return _plain(pairs, len(nodes))


GRAPHS: dict[str, Callable[[], Graph]] = {
    "triangle": lambda: cycle(3),
    "square": lambda: cycle(4),
    "hexagon": lambda: cycle(6),
    "two-triangles": lambda: graph("2c3"),
    # Lectures call these nodes 1 to 5.
    "lecture": lambda: _plain([(0, 1), (0, 4), (1, 4), (4, 3), (3, 2)], 5),
    # The carbon skeletons of decalin and bicyclopentyl.
    "fused-hexagons": lambda: _plain([*_ring(range(10)), (0, 5)], 10),
    "linked-pentagons": lambda: _plain([*_ring(range(5)), *_ring(range(5, 10)), (0, 5)], 10),
    "prism": lambda: _plain([*_ring(range(3)), *_ring(range(3, 6)), (0, 3), (1, 4), (2, 5)], 6),
    "utility": lambda: _plain(product(range(3), range(3, 6)), 6),  # K3,3
    "rook": lambda: _torus({(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)}),
    "shrikhande": lambda: _torus({(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)}),
}
FAMILIES: dict[str, Callable[[int], Graph]] = {
    "c": cycle,
    "p": path,
    "k": complete,
    "star": star,
    "csl": csl,
}


def graph(name: str) -> Graph:
    """By `name`: one of `GRAPHS`, or a family with its number: "c6", "p4", "k4", "star3", "csl2".

    A number in front makes that many disjoint copies: "2c3" is two triangles.
    """
    if name.lower() in GRAPHS:
        return GRAPHS[name.lower()]()
    match = re.fullmatch(rf"([1-9]\d*)?({'|'.join(FAMILIES)})-?(\d+)", name.lower())
    if not match:
        names = ", ".join([*GRAPHS, *(f"{family}N" for family in FAMILIES)])
        raise ValueError(f"the gallery has no graph {name!r}; it has {names}, and copies like 2c3")
    copies, size = int(match[1] or 1), int(match[3])
    if copies * max(size, 1) > MAX_SIZE:
        raise ValueError(f"{name} is too large: in the gallery, copies times size is <= {MAX_SIZE}")
    return batch([FAMILIES[match[2]](size)] * copies).replace(ptr=None)


@dataclass(frozen=True)
class Pair:
    """Two graphs g and h, or with `nodes` one node of each, and the `story` of what they show."""

    g: Graph
    h: Graph
    nodes: tuple[int, int] | None = None
    story: str = ""

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        return self.g, self.h


def _named(g: str, h: str, story: str, nodes: tuple[int, int] | None = None) -> Callable[[], Pair]:
    return lambda: Pair(graph(g), graph(h), nodes, story)


def _multisets(first: str, second: str, story: str) -> Callable[[], Pair]:
    return lambda: Pair(neighbourhood("c", first), neighbourhood("c", second), (0, 0), story)


def _cfi(base: str, story: str) -> Callable[[], Pair]:
    return lambda: Pair(furer(base), furer(base, twisted=True), story=story)


PAIRS: dict[str, Callable[[], Pair]] = {
    "count-failure": lambda: Pair(path(2), path(3), (0, 1), "one neighbour or two, all alike"),
    "mean-failure": _multisets(
        "ab", "aabb", "{a, b} and {a, a, b, b} have one mean, unless the node itself joins in"
    ),
    "max-failure": _multisets("ab", "aab", "{a, b} and {a, a, b} have one max, but not one mean"),
    "lecture": _named("lecture", "lecture", "degree 2 both, but unlike two hops away", (0, 3)),
    "triangle-square": _named("triangle", "square", "both unroll into one tree", (0, 0)),
    "hexagon-triangles": _named("hexagon", "two-triangles", "six nodes of degree 2 in each"),
    "hexagons-pentagons": _named("fused-hexagons", "linked-pentagons", "two real molecules"),
    "prism-utility": _named("prism", "utility", "the same distances, but only one has triangles"),
    "csl": _named("csl2", "csl3", "41 nodes of degree 4, with chords of different lengths"),
    "rook-shrikhande": _named("rook", "shrikhande", "strongly regular: beyond even 2-FWL"),
    "cfi-two-triangles": _cfi(
        "0-1-2-0-3-4-5-3+1-4", "CFI graphs on two linked triangles, where one mark is too few"
    ),
    "cfi-k5": _cfi("k5", "CFI graphs on five joined nodes, beyond even 3-FWL"),
}


def is_pair(name: str) -> bool:
    """Whether `name` is that of a pair, for `pair`."""
    return name.lower() in PAIRS or name.lower().startswith("cfi-")


def pair(name: str) -> Pair:
    """By `name`: one of `PAIRS`, or the CFI pair on any pattern: "cfi-k4", "cfi-0-1-2-0+2-3"."""
    if not is_pair(name):
        raise ValueError(f"the gallery has no pair {name!r}; it has {', '.join(PAIRS)}")
    return PAIRS.get(name.lower(), _cfi(name[4:], "CFI graphs, without and with a twist"))()
