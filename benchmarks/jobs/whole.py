"""Whole jobs, from the command to the final score, beside the same job in tuned PyG."""

import pickle
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from inputs import Arrays

from jobs.commands import ROOT, python, tinygnn
from jobs.rows import add, our_modules, tg

experiment, setups = our_modules("experiment experiment.setups")


def describe(name, model, runs, changes):
    """The prepared graphs, the splits and the settings that `tinygnn train` would use."""
    problem = experiment.load(name)
    s, task = experiment.default_settings(problem, model, **changes), experiment.TASKS[problem.task]
    folds = task.num_folds(problem, s)
    splits = [tuple(setups.split_labelled(problem, s, folds, 0, i)) for i in range(runs)]
    graphs = tg.unbatch(task.set_up(problem, s, 0, 0).graph)
    arrays = [Arrays(g.edge_index.copy(), g.num_nodes, g.x, g.y) for g in graphs]
    return {"graphs": arrays, "splits": splits, "settings": asdict(s)}


def in_pyg(job, setting, _):
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "job.pickle").write_bytes(pickle.dumps(describe(*job)))
    return lambda: python(ROOT / "benchmarks/pyg_job.py", Path(folder.name, "job.pickle"), setting)


def whole(name, model, runs, settings=("pyg-edges",), **changes):
    flags = "".join(f" --{key} {value}" for key, value in changes.items())
    line = f"train {name} --model {model} --runs {runs}{flags}"
    peers = {s: partial(in_pyg, (name, model, runs, changes), s) for s in settings}
    add("Whole jobs", line, {"built in": (1,)}, partial(tinygnn, line, None), peers, cap=0)


BOTH = "pyg-edges", "pyg-csr"
whole("cora", "gcn", 1, BOTH)
whole("cora", "gat", 1)
whole("citeseer", "sage", 10, BOTH)
whole("pubmed", "gcn", 4, BOTH)
whole("pubmed", "gat", 1)
whole("mutag", "gin", 10)
whole("nci1", "gin", 10, epochs=15)
