"""The citation graphs Cora, CiteSeer and PubMed, with the split of Yang et al. (2016)."""

import collections
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from tinygnn.datasets.containers import NodeDataset
from tinygnn.datasets.download import fetch
from tinygnn.graph import Graph
from tinygnn.splits import Split

URL = "https://github.com/kimiyoung/planetoid/raw/master/data"
_PICKLED = ("allx", "tx", "y", "ally", "ty", "graph")


def planetoid(name: str) -> NodeDataset:
    """Papers with their words as sparse features, their topic as label, and citations as edges.

    `name` is "cora", "citeseer" or "pubmed". The split is that of Yang et al. 2016,
    https://arxiv.org/abs/1603.08861
    """
    files = [f"ind.{name}.{part}" for part in (*_PICKLED, "test.index")]
    return fetch(name, files, URL, lambda folder: _read(folder, name))


class _Fields:
    """Stands in for a pickled SciPy matrix, so that its arrays are checked before use."""


class _DataOnly(pickle.Unpickler):
    """A pickle can call any function that it names, so it may name only these."""

    allowed: dict[str, Any] = {
        "numpy.dtype": np.dtype,
        "numpy.ndarray": np.ndarray,
        "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
        "scipy.sparse.csr.csr_matrix": _Fields,
        "collections.defaultdict": collections.defaultdict,
        "__builtin__.list": list,
    }

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.allowed:
            raise pickle.UnpicklingError(f"a data file may not use {module}.{name}")
        return self.allowed[f"{module}.{name}"]


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        value = _DataOnly(file, encoding="latin1").load()
    if isinstance(value, _Fields):
        parts = vars(value)
        value = csr_array((parts["data"], parts["indices"], parts["indptr"]), parts["_shape"])
        value.check_format(full_check=True)
    return value


def _read(folder: Path, name: str) -> NodeDataset:
    allx, tx, train_y, ally, ty, neighbours = (
        _unpickle(folder / f"ind.{name}.{part}") for part in _PICKLED
    )
    test = np.loadtxt(folder / f"ind.{name}.test.index", dtype=np.int64)
    if not np.array_equal(train_y, ally[: len(train_y)]):
        raise ValueError(f"ind.{name}.y should be the first rows of ind.{name}.ally")
    n = len(neighbours)

    # The test rows come in the order of `test`. The ids that CiteSeer skips get a row of zeros,
    # and belong to no part of the split.
    row = np.full(n, len(ally) + len(ty))
    row[np.concatenate([np.arange(len(ally)), test])] = np.arange(len(ally) + len(ty))
    x = vstack([allx, tx, csr_array((1, tx.shape[1]))], format="csr").astype(np.float32)[row]
    y = np.append(np.vstack([ally, ty]).argmax(axis=1), 0)[row]

    senders = np.repeat(list(neighbours), [len(others) for others in neighbours.values()])
    receivers = np.array([v for others in neighbours.values() for v in others])
    keys = np.concatenate([senders * n + receivers, receivers * n + senders])
    edge_index = np.divmod(np.unique(keys[np.tile(senders != receivers, 2)]), n)

    split = Split(np.arange(len(train_y)), len(train_y) + np.arange(500), np.sort(test))
    return NodeDataset(name, Graph(np.stack(edge_index), n, x, y), split)
