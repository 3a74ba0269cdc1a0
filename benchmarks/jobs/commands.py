"""The command line from start to finish, imports included."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from jobs.rows import Lazy, add

ROOT = Path(__file__).parents[2]


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    if (result := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise RuntimeError(result.stderr)


def tinygnn(line, before, folder):
    """`line` may name the input {folder} and a temporary one, {out}. `before` is not timed."""
    out = tempfile.TemporaryDirectory()

    def run(line):
        words = (word.format(folder=folder, out=out.name, root=ROOT) for word in line.split())
        python("-m", "tinygnn", *words)

    if before:
        run(before)
    return partial(run, line)


def pyg_example(_):
    """On a copy of Cora's raw files, which PyG has already turned into its own cache."""
    root = tempfile.TemporaryDirectory()
    parts = "x", "tx", "allx", "y", "ty", "ally", "graph", "test.index"
    download, raw = Lazy("tinygnn.datasets.download"), Path(root.name, "Cora", "raw")
    copy = partial(shutil.copytree, dst=raw)
    url = Lazy("tinygnn.datasets.planetoid").URL
    download.fetch("cora", [f"ind.cora.{part}" for part in parts], url, copy)
    python(ROOT / "benchmarks/pyg_cora.py", root.name, 0)
    return lambda: python(ROOT / "benchmarks/pyg_cora.py", root.name, 200)


def command(job, line=None, shapes=None, before=None, peers=()):
    prepare = partial(tinygnn, line or job, before)
    add("Command line", job, shapes or {"built in": (1,)}, prepare, peers, cap=0)


FILES, OWN = {"files": 2000}, "{folder}/edges.txt --nodes {folder}/nodes.csv"
command("--help")
command("train cora", peers={"pyg-docs": pyg_example})
command("train mutag --model gin --epochs 20")
command("train, 50 epochs", f"train {OWN} --epochs 50", FILES)
command(
    "predict",
    f"predict {{out}}/m.npz {OWN}",
    FILES,
    before=f"train {OWN} --epochs 1 --save {{out}}/m.npz",
)
command("explain, 5 epochs", f"explain {OWN} --epochs 5 --out {{out}}/page.html", FILES)
command("compare", "compare {folder}/edges.txt {folder}/names.txt --models gcn gin 1-wl", FILES)
command("embed aids700, 2 epochs", "embed aids700 --epochs 2 --pairs 5000 --out {out}/z.npy")
command("search aids700 0")
command("course build", "course build {root}/tutorials/assignments/3_layers.py --out {out}")
command(
    "course check",
    "course check {root}/tutorials/assignments/3_layers.py",
)
command("demo", "demo --out {out}/demo.png")
