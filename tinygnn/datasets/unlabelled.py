"""Sets of graphs without labels, for measuring distances and expressive power."""

from pathlib import Path

import numpy as np

from tinygnn import io
from tinygnn.datasets.containers import GraphDataset
from tinygnn.datasets.download import fetch
from tinygnn.graph import Graph, unbatch
from tinygnn.splits import Split

MCKAY_URL = "https://github.com/balcilar/gnn-matlang/raw/0d90cb17/dataset"
_MCKAY = {"graph8c": ("graph8c.g6", 11117), "sr25": ("sr251256.g6", 15)}
BREC_GROUPS = ("basic", "regular", "str", "4vtx", "dr", "extension", "cfi")
_BREC_PAIRS = dict(zip(BREC_GROUPS, (60, 50, 50, 20, 20, 100, 100)))


def _no_download(folder: Path) -> None:
    raise OSError("its publisher offers no direct download")


def _all_of(path: Path, count: int) -> list[Graph]:
    """A graph6 file that was cut between two lines shows it only in their number."""
    if len(graphs := io.read_graphs(path)) != count:
        raise ValueError(f"{path.name} has {len(graphs)} graphs, not {count}")
    return graphs


def mckay(name: str) -> GraphDataset:
    """ "graph8c", all connected graphs on 8 nodes, or "sr25", the strongly regular (25,12,5,6)."""
    file, count = _MCKAY[name]

    def read(folder: Path) -> GraphDataset:
        return GraphDataset(name, _all_of(folder / file, count))

    return fetch(name, [file], f"{MCKAY_URL}/{name}/raw", read)


def brec(groups: tuple[str, ...] = BREC_GROUPS) -> GraphDataset:
    """Pairs that are hard to tell apart (Wang and Zhang 2023): pair i is graphs 2i and 2i + 1.

    `groups` chooses among `BREC_GROUPS`, which have 60, 50, 50, 20, 20, 100 and 100 pairs. The
    paper calls the second to the fifth "regular".

    Paper: https://arxiv.org/abs/2304.07702
    """
    if not set(groups) <= set(BREC_GROUPS):
        raise ValueError(f"choose groups from {BREC_GROUPS}, not {groups!r}")
    files = [f"{group}.g6" for group in groups]

    def read(folder: Path) -> GraphDataset:
        parts = [_all_of(folder / f"{group}.g6", 2 * _BREC_PAIRS[group]) for group in groups]
        return GraphDataset("brec", [graph for part in parts for graph in part])

    return fetch("brec", files, "https://github.com/GraphPKU/BREC (as graph6)", read, _no_download)


_SIMGNN = "the AIDS700nef folder of https://github.com/yunshengb/SimGNN"


def aids700() -> GraphDataset:
    """Small molecules (Bai et al. 2019): 560 for training, then 140 for testing. x is the atom."""

    def read(folder: Path) -> GraphDataset:
        source = io.read(folder)
        atom = [column for column in source.schema(level="graph").features if column.name == "type"]
        graphs = unbatch(source.graph(schema := io.Schema(features=atom)))
        train, test = (
            [i for i, name in enumerate(source.names) if name.startswith(f"{part}/")]
            for part in ("train", "test")
        )
        split = Split(np.arange(len(train)), np.arange(0), len(train) + np.arange(len(test)))
        names = [source.names[i] for i in train + test]
        return GraphDataset("aids700", [graphs[i] for i in train + test], split, names, schema)

    return fetch("aids700", ["train", "test"], _SIMGNN, read, _no_download)


def aids700_distances() -> np.ndarray:
    """(700, 700) published exact edit distances, in `aids700`'s order; -1 between test graphs."""
    file = "exact_ged.npy"
    return fetch("aids700", [file], _SIMGNN, lambda folder: np.load(folder / file), _no_download)
