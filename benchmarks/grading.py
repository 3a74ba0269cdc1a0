"""Grade a class of 100 through the command line, ten of them broken, and check every mark.

python benchmarks/grading.py [--jobs N] [--timeout SECONDS]
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jupytext
from harness import table

SOLVED = Path(__file__).parent.parent / "tutorials" / "assignments" / "3_layers.py"
CONTRAST = "return abs(source(graph, x) - target(graph, x))"  # the answer to a task worth 1 of 20
START = "import numpy as np"
# (what is replaced, by what, the marks that it costs, what the feedback must say)
WORKING = {
    "right": (START, START, 0, "Score: 20 of 20"),
    "mean in GCN": ('"sum") + self.bias', '"mean") + self.bias', 3, "mean in place of sum"),
    "dropout left on": ("self.dropout, self.training", "self.dropout", 3, "dropout left on"),
}
BROKEN = {
    "syntax error": (CONTRAST, CONTRAST[:-1], 1, "SyntaxError"),
    "endless loop": (CONTRAST, "while True: pass", 1, "endless loop"),
    "sys.exit": (START, f"{START}\nimport sys\nsys.exit(1)", 0, "sys.exit(1)"),
    "flood": (START, f"{START}\nfor _ in range(10**6): print('x' * 100)", 0, "flood of output"),
    "magics": (START, f"%matplotlib inline\n!ls\n{START}", 0, "notebook magic"),
}


def write_class(folder):
    """Each kind as a script and as a notebook in turn. Returns {file name: kind}."""
    source, kinds = SOLVED.read_text("utf-8"), {}
    for number, kind in enumerate([*BROKEN] * 2 + [*WORKING] * 30):
        old, new, _, _ = (WORKING | BROKEN)[kind]
        assert source.count(old) == 1
        text = source.replace(old, new, 1).replace('"instructor"', f'"student{number}"')
        path = folder / f"{number:02} {kind}{'.ipynb' if number % 2 else '.py'}"
        if number % 2:
            jupytext.write(jupytext.reads(text, "py:percent"), path)
        else:
            path.write_text(text, "utf-8")
        kinds[path.name] = kind
    return kinds


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder, out = Path(temporary, "class"), Path(temporary, "marks")
        folder.mkdir()
        kinds = write_class(folder)
        command = [sys.executable, "-m", "tinygnn", "course", "grade", SOLVED, folder, "--out", out]
        start = time.perf_counter()
        subprocess.run([*command, *sys.argv[1:]], check=True)
        seconds = time.perf_counter() - start
        with open(out / "grades.csv", encoding="utf-8", newline="") as file:
            scores = {row["submission"]: float(row["score"]) for row in csv.DictReader(file)}
        rows = []
        for kind, (_, _, cost, said) in (WORKING | BROKEN).items():
            names = [name for name in kinds if kinds[name] == kind]
            marked = sum(scores.get(name) == 20 - cost for name in names)
            feedback = [(out / name / "feedback.txt").read_text("utf-8") for name in names]
            rows.append([kind, len(names), marked, sum(said in text for text in feedback)])
    print(table(["Submission", "Handed in", "Marked as expected", "Cause named"], rows))
    print(f"\n{len(scores)} of {len(kinds)} graded in {seconds:.1f} s")
    print(f"Processor time: {sum(os.times()[2:4]):.1f} s")


if __name__ == "__main__":
    main()
