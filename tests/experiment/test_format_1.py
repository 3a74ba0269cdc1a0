"""Models that the first release saved still load, and still give its predictions."""

import csv
import runpy
from pathlib import Path

import numpy as np
import pytest

from tinygnn.cli import main

OLD = Path(__file__).parent / "format_1"
MADE = runpy.run_path(str(OLD / "make.py"))


def columns(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file))}


@pytest.mark.parametrize("name", MADE["COMMANDS"])
def test_a_saved_model_gives_the_same_predictions(name, tmp_path, monkeypatch):
    monkeypatch.chdir(OLD)
    main(["predict", f"{name}.npz", *MADE["data_of"](name), "-o", str(tmp_path / "new.csv")])
    new, old = columns(tmp_path / "new.csv"), columns(f"{name}.expected.csv")
    assert list(new) == list(old)
    for title, cells in old.items():
        if title == "probability" or (title == "prediction" and "values" in name):
            np.testing.assert_allclose(np.double(new[title]), np.double(cells), rtol=1e-4)
        else:
            assert new[title] == cells


def test_a_saved_embedding_model_gives_the_same_vectors(tmp_path):
    model, out = OLD / "embedding.model.npz", tmp_path / "new.npy"
    main(["embed", "csl", "--model", str(model), "--out", str(out)])
    np.testing.assert_allclose(np.load(out), np.load(OLD / "embedding.npy"), rtol=1e-4, atol=1e-5)
