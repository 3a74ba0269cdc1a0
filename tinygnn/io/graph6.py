"""graph6: one graph in each line, as its size and then its upper triangle, six bits a letter."""

from pathlib import Path

import numpy as np

from tinygnn.io.source import Source
from tinygnn.io.text import read_text


def read_graph6(path: Path) -> Source:
    """All lines are decoded at once, because a file may hold a great many tiny graphs."""
    sizes, triangles = [], []
    for number, line in enumerate(read_text(path).replace(">>graph6<<", "").split("\n"), 1):
        if letters := line.strip().encode():
            n, start = letters[0] - 63, 1
            if n == 63 and len(letters) > 3:  # the size follows in three letters
                n, start = sum((c - 63) << shift for c, shift in zip(letters[1:], (12, 6, 0))), 4
            if (
                letters.strip(bytes(range(63, 127)))
                or len(letters) - start != (n * n - n + 10) // 12
            ):
                raise ValueError(f"{path}, line {number}: this is not graph6")
            sizes.append(n)
            triangles.append(letters[start:])
    if not sizes:
        raise ValueError(f"{path} holds no graph")

    six = np.frombuffer(b"".join(triangles), np.uint8) - np.uint8(63)
    ones = np.flatnonzero(np.unpackbits(six[:, None], axis=1)[:, 2:])
    first_bit, ptr = 6 * np.cumsum([0, *map(len, triangles)]), np.cumsum([0, *sizes])
    graph = np.searchsorted(first_bit, ones, side="right") - 1
    bit = ones - first_bit[graph]  # the pair u < v has bit v (v - 1) / 2 + u
    v = ((1 + np.sqrt(1 + 8 * bit)) // 2).astype(np.int64)
    pairs = (np.stack([bit - v * (v - 1) // 2, v]) + ptr[graph])[:, v < np.diff(ptr)[graph]]
    ids = np.arange(ptr[-1]) - ptr[:-1].repeat(sizes)
    names = list(map(str, range(len(sizes)))) if len(sizes) > 1 else [path.name]
    return Source(ids, pairs, False, names, ptr)
