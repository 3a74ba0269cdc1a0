"""The social network on which DeepWalk and node2vec were measured."""

from pathlib import Path

import numpy as np

from tinygnn.datasets.containers import NodeDataset
from tinygnn.datasets.download import fetch
from tinygnn.graph import Graph

URL = "https://github.com/phanein/deepwalk/raw/master/example_graphs"


def blogcatalog3() -> NodeDataset:
    """Bloggers and friendships (Tang and Liu 2009): no features, and 39 interests, several each."""

    def read(folder: Path) -> NodeDataset:
        from scipy.io.matlab import MatReadError, loadmat

        try:
            data = loadmat(folder / "blogcatalog.mat", spmatrix=False)
        except (MatReadError, OSError) as error:
            raise ValueError(error) from None
        y = data["group"].toarray().astype(np.int64)
        return NodeDataset("blogcatalog3", Graph.from_scipy(data["network"], y=y))

    return fetch("blogcatalog3", ["blogcatalog.mat"], URL, read)
