"""Building handouts, grading whatever students hand in, and the Gradescope zip."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinygnn import course
from tinygnn.cli import main
from tinygnn.course.grader import submission
from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.roster import roster

pytest.importorskip("jupytext")

ROOT = Path(__file__).parents[2]
ASSIGNMENTS = sorted(
    ROOT.glob("tutorials/assignments/*.py"), key=lambda p: int(p.stem.split("_")[0])
)
REGION = re.compile(r"^( *)### BEGIN (SOLUTION|HIDDEN TESTS)\n(.*?)### END \2\n", re.M | re.S)

SOLVED = """# %% [markdown]
# Why?
# ### BEGIN SOLUTION
# Because of a secret reason.
# ### END SOLUTION

# %%
from tinygnn import course

def expect(a, b):
    assert a == b, f"{a} is not {b}"

def double(x):
    ### BEGIN SOLUTION
    return x + x
    ### END SOLUTION

# %%
@course.task("Double", points=1)
def test_double():
    expect(double(2), 4)
    ### BEGIN HIDDEN TESTS
    expect(double(617), 1234)
    ### END HIDDEN TESTS

# %%
def halve(x):
    ### BEGIN SOLUTION
    return x / 2
    ### END SOLUTION

# %%
@course.task("Halve", points=2)
def test_halve():
    expect(halve(4), 2)

# %%
### BEGIN SOLUTION
STUDENT_ID = "teacher"
secret = course.student_graph(STUDENT_ID)
total = secret.x.sum()
### END SOLUTION

# %%
@course.task("Own graph", points=4)
def test_total():
    ### BEGIN HIDDEN TESTS
    expect(total, course.student_graph(STUDENT_ID).x.sum())
    ### END HIDDEN TESTS
"""
DOUBLE, HALVE = "def double(x):\n    return 2 * x\n", "def halve(x):\n    return x / 2\n"


def notebook(*sources):
    cells = [{"cell_type": "code", "source": s.splitlines(keepends=True)} for s in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Hello"}, *cells]})


def own_total(student_id):
    return f"total = {course.student_graph(student_id).x.sum()}\n"


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


@pytest.fixture
def solved(tmp_path):
    (tmp_path / "hw.py").write_text(SOLVED)
    return tmp_path / "hw.py"


@pytest.mark.parametrize("path", ASSIGNMENTS, ids=lambda path: path.stem)
def test_assignment_builds_and_grades_the_solution_the_blank_and_half(path, tmp_path):
    script, book, _, _ = course.build(path, tmp_path)
    source, handout = path.read_text(), script.read_text()
    tests = list(re.finditer(r'@course.task\(\s*".*",\s*points=(\d)', source))
    assert 5 <= len(tests) <= 12
    for text in handout, book.read_text():
        assert "BEGIN" not in text and "instructor" not in text
    for region in REGION.finditer(source):
        assert region[3].strip() not in handout

    cut = source.index("# %% [markdown]", tests[len(tests) // 2 - 1].end())
    half = source[:cut] + REGION.sub(r"\1raise NotImplementedError\n", source[cut:])
    (tmp_path / "half.py").write_text(half)
    shutil.copy(path, tmp_path / "full.py")
    files = [tmp_path / "full.py", tmp_path / "half.py", book]
    full, half, blank = course.grade(path, files, tmp_path / "marks").values()
    assert full.score == sum(int(test[1]) for test in tests) and not full.notes
    assert [mark.failure is None for mark in half.marks] == [test.start() < cut for test in tests]
    assert blank.score == 0 and not blank.notes


@pytest.mark.parametrize("path", ASSIGNMENTS, ids=lambda path: path.stem)
def test_assignment_runs_to_its_end_solved_and_blank(path, capsys):
    assignment = Assignment.read(path)
    exec(assignment.source, {"__name__": "solved"})
    printed = capsys.readouterr().out
    assert printed.count("PASS") == len(assignment.tasks) and "cannot run" not in printed
    exec(assignment.handout(), {"__name__": "blank"})
    assert capsys.readouterr().out.count("TODO") == len(assignment.tasks)


def test_the_handout_keeps_nothing_secret(solved):
    handout = Assignment.read(solved).handout()
    assert "secret" not in handout and "617" not in handout and "x + x" not in handout
    assert "    # YOUR CODE HERE\n    raise NotImplementedError\n" in handout
    assert "STUDENT_ID = ...\ntotal = ...\n" in handout and "# YOUR ANSWER HERE" in handout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    ### END SOLUTION\n", "", "line 14: BEGIN SOLUTION needs its END"),
        ("    ### BEGIN SOLUTION\n", "", "END SOLUTION has no BEGIN"),
        ("    ### BEGIN SOLUTION", "    ### Begin solution", "a marker is a line of its own"),
        ("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST", "a marker is a line of its own"),
        ("# Why?", "# === BEGIN MARK SCHEME ===", "a marker is a line of its own"),
        ("# Why?", "# <!-- BEGIN SOLUTION -->", "a marker is a line of its own"),
        ('@course.task("Double", points=1)\n', "", "hidden tests belong inside"),
        ('"Halve"', '"Double"', "two tasks named"),
        ("points=2", "points=0", "points above 0"),
        ("def halve(x):", "def halve(x)", "line 27"),
        ("# Why?", "# expect(double(617), 1234)", "also outside them"),
        ("x + x", "x * x", "does not get full marks"),
        ("expect(halve(4), 2)", "assert halve", "already passes: Halve"),
    ],
)
def test_an_unsound_assignment_is_refused_and_nothing_is_written(solved, old, new, message, capsys):
    solved.write_text(SOLVED.replace(old, new, 1))
    assert main(["course", "build", str(solved), "--out", str(solved.parent / "out")]) == 1
    assert message in capsys.readouterr().err and not (solved.parent / "out").exists()


# What was handed in, its score, and what the feedback must say.
CLASS = {
    "right.py": (DOUBLE + HALVE + "STUDENT_ID = '007'\n" + own_total("007"), 7, "7 of 7"),
    "copied.py": ("STUDENT_ID = 'bo'\n" + own_total("007"), 0, "does not define double"),
    "sub/copied id.py": ("STUDENT_ID = '007'\n" + own_total("007"), 4, "PASS  Own"),
    "=1+1.py": ("def double(x):\n    return 4\n" + HALVE, 2, "4 is not 1234"),
    "edited tests.py": (SOLVED.replace("x + x", "0").replace("a == b", "True"), 6, "0 is not 4"),
    "syntax.py": ("def double(x:\n    return 2 * x\n" + HALVE, 2, "line 1: SyntaxError"),
    "loop.py": ("def double(x):\n    while True: print(x * 'a' * 999)\n" + HALVE, 2, "endless"),
    "top loop.py": (DOUBLE + "while True:\n    pass\n" + HALVE, 3, "line 3: It was stopped"),
    "exit.py": ("import sys\nsys.exit(3)\ninput()\n" + DOUBLE, 1, "sys.exit(3)"),
    "crash.py": ("import os\ndef double(x):\n    os._exit(7)\n" + HALVE, 2, "exit code 7"),
    "flood.py": ("for _ in range(300):\n    print('x' * 10**5)\n" + DOUBLE, 1, "flood of output"),
    "magic.ipynb": (
        notebook("%pip install x\n!ls\n" + DOUBLE, "%%bash\nls", "%%time\n" + HALVE, "halve?"),
        3,
        "cell 2, line 1: ignored the notebook magic %pip",
    ),
    "safari.ipynb.json": (
        notebook("  total = 1", "  " + DOUBLE.replace("\n", "\n  ")),
        1,
        "1 of 7",
    ),
    "notebook.py": (notebook(DOUBLE), 1, "1 of 7"),
    "stray.py": (DOUBLE + "print(double(\n" + HALVE, 3, "line 3: SyntaxError"),
    "scratch.py": (DOUBLE + HALVE + "double = double(4)\n", 3, "3 of 7"),
    "future.py": (
        "from __future__ import annotations\n__file__\n" + DOUBLE.replace("(x)", "(x: Later)"),
        1,
        "PASS  Double",
    ),
    "broken.ipynb": ("{", 0, "cannot be read"),
    "binary.py": ("\0\1\2", 0, "null bytes"),
    "empty.py": ("# to do", 0, "holds no code"),
    "powershell.py": (DOUBLE.replace("\n", "\r\n").encode("utf-16"), 1, "1 of 7"),
    "essay.pdf": (DOUBLE, 0, "neither a .py script nor an .ipynb notebook"),
    "interrupt.py": (
        "def double(x):\n    if x > 2: raise KeyboardInterrupt(x)\n    return 4\n" + HALVE,
        2,
        "(0 of 1)\n      It raised KeyboardInterrupt.\n",  # and no line of the hidden test
    ),
}
if sys.platform == "linux":
    CLASS["memory.py"] = ("hog = bytearray(3 * 2**30)\n" + DOUBLE, 1, "ran out of memory")


def test_every_submission_gets_a_result_that_says_what_happened(solved, tmp_path, capsys):
    folder, out = tmp_path / "class", tmp_path / "marks"
    (folder / "sub").mkdir(parents=True)
    for name, (text, _, _) in CLASS.items():
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    arguments = ["course", "grade", str(solved), str(folder), "--out", str(out)]
    assert main([*arguments, "--jobs", "3", "--timeout", "2"]) == 0
    assert "4 of them had no code to run" in capsys.readouterr().out

    table = read_csv(out / "grades.csv")
    assert len(table) == len(CLASS) and b"\0" not in (out / "grades.csv").read_bytes()
    for name, (_, score, said) in CLASS.items():
        assert said in (out / name / "feedback.txt").read_text(), name
        assert json.loads((out / name / "results.json").read_text())["score"] == score, name
        assert float(table["'" * name.startswith("=") + name]["score"]) == score
    assert "neither a .py script" in table["essay.pdf"]["notes"]
    assert table["right.py"]["student_id"] == "'007"
    assert "same STUDENT_ID" in table["right.py"]["notes"]

    # Late work joins the table, even under a name that is taken; a regrade replaces its own row.
    (tmp_path / "right.py").write_text(HALVE)
    (folder / "sub" / "copied id.py").write_text(DOUBLE)
    course.grade(solved, tmp_path / "right.py", out)
    course.grade(solved, folder / "sub" / "copied id.py", out)
    table = read_csv(out / "grades.csv")
    assert len(table) == len(CLASS) + 1
    scores = [table[name]["score"] for name in ("right.py", "right.py (2)", "sub/copied id.py")]
    assert scores == ["7", "2", "1"]
    with pytest.raises(ValueError, match="another assignment"):
        course.grade(ASSIGNMENTS[0], folder, out)


def test_zips_are_opened_and_every_file_has_a_row_or_is_named_in_one(solved, tmp_path):
    folder = tmp_path / "class"
    (folder / "bo").mkdir(parents=True)
    with zipfile.ZipFile(folder / "ada.zip", "w") as archive:
        archive.writestr("hw/hw.ipynb", notebook(HALVE))
        archive.writestr("hw/hw.py", DOUBLE)
        archive.writestr("figures/loss.png", "")
        for litter in "__MACOSX/hw/._hw.py", "hw/venv/lib/six.py":
            archive.writestr(litter, DOUBLE)
    with zipfile.ZipFile(folder / "only litter.zip", "w") as archive:
        archive.writestr(".DS_Store", "")
    for name in "cut short.zip", "bo/report.docx", "cy.pdf":
        (folder / name).write_text("PK")
    for _ in range(2):  # the second time, the marks that lie among the submissions are none
        course.grade(solved, folder, folder / "marks")
    table = read_csv(folder / "marks" / "grades.csv")
    assert {name: (row["score"], row["notes"]) for name, row in table.items()} == {
        "ada.zip/hw/hw.ipynb": ("2", "Handed in with it, and not graded: loss.png"),
        "ada.zip/hw/hw.py": ("1", ""),
        "bo/report.docx": ("0", "This file is neither a .py script nor an .ipynb notebook."),
        "cy.pdf": ("0", "This file is neither a .py script nor an .ipynb notebook."),
        "cut short.zip": ("0", "This zip is damaged, empty, encrypted or too large."),
        "only litter.zip": ("0", "This zip is damaged, empty, encrypted or too large."),
    }


@pytest.mark.parametrize(
    "names",
    [
        ["ada.py", "bo.pdf"],
        ["class/ada/hw.py", "class/bo/hw.pdf"],
        ["monday/ada.py", "monday/bo.py", "monday/cy.pdf", "friday/di.py"],
        ["bo.pdf"],
    ],
)
def test_a_pdf_among_other_students_code_is_a_submission(names, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "")
    entries = roster([tmp_path], {}, lambda path: False, lambda name: True)
    assert [entry.name for entry in entries] == [f"all.zip/{name}" for name in names]


def test_an_answer_may_take_the_name_of_the_function_that_computed_it(solved, tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(
        f"STUDENT_ID = 7\ndef total():\n    {own_total(7)}    return total\ntotal = total()"
    )
    assert course.grade(solved, mine, tmp_path / "marks")["mine.py"].score == 4


def test_slow_code_at_the_top_level_costs_no_answer(solved, tmp_path):
    slow = "import time\n" + "accuracy = time.sleep(0.4)\n" * 40
    answers = "STUDENT_ID = 'bo'\n" + own_total("bo").replace("total = ", "part = float(") + ")"
    (tmp_path / "slow.py").write_text(f"{slow}{answers}\ntotal = round(part)\n")
    (result,) = course.grade(solved, tmp_path / "slow.py", tmp_path / "marks", timeout=1).values()
    assert result.score == 4 and "took too long" in result.feedback()


def test_many_endless_statements_cost_three_timeouts_and_no_mark(solved, tmp_path):
    (tmp_path / "loops.py").write_text("while True: pass\n" * 40 + DOUBLE)
    (result,) = course.grade(solved, tmp_path / "loops.py", tmp_path / "marks", timeout=1).values()
    assert result.score == 1 and result.feedback().count("endless loop") == 3


def test_mistakes_in_the_grade_command_are_explained(solved, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    for arguments, said in [
        ([str(tmp_path / "nowhere")], "no file or folder"),
        ([str(tmp_path / "empty")], "no file to grade"),
        ([str(solved), "--jobs", "0"], "at least 1"),
        ([str(solved), "--timeout", "0"], "above 0"),
    ]:
        assert main(["course", "grade", str(solved), *arguments, "--out", str(tmp_path / "o")]) == 1
        assert said in capsys.readouterr().err


def test_the_handout_is_not_taken_for_the_solved_file(solved, tmp_path):
    (tmp_path / "handout.py").write_text(Assignment.read(solved).handout())
    with pytest.raises(ValueError, match="is it the solved file"):
        course.grade(tmp_path / "handout.py", solved, tmp_path / "marks")


def test_a_student_runs_the_visible_tests(solved, capsys):
    mine = solved.with_name("mine.ipynb")
    handout = Assignment.read(solved).handout()
    answer = "def double(x):\n    return 4"
    mine.write_text(notebook("%matplotlib inline", handout, answer, "double = double(2)"))
    assert main(["course", "check", str(mine)]) == 1
    assert "PASS  Double\nTODO  Halve" in capsys.readouterr().out


@given(st.lists(st.sampled_from(["%x", "(", "'''", "# %%", "  y", "def f():", "@", "x = 1", ""])))
def test_a_whole_cell_survives_whatever_comes_before_it(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "salvage.py"
    path.write_text("\n".join([*lines, "# %%", "kept = 1"]))
    assert submission.read(path, [])[-1].node.targets[0].id == "kept"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_zip_grades_in_a_copy_of_gradescopes_layout(solved, tmp_path):
    root = tmp_path / "autograder"
    with zipfile.ZipFile(course.build(solved, tmp_path / "out")[-1]) as archive:
        archive.extractall(root / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    assert "x + x" not in (root / "source" / "assignment.py").read_text()
    (wheel,) = (root / "source").glob("*.whl")
    assert f"pip install /autograder/source/{wheel.name}" in (root / "source/setup.sh").read_text()
    assert subprocess.run(["bash", "-n", root / "source/setup.sh"]).returncode == 0

    # In place of setup.sh, which downloads: the wheel in a new venv, beside this one's NumPy.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    (site,) = root.glob("venv/lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install"]
    subprocess.run([*pip, "--no-index", "--no-deps", "--no-compile", "-t", site, wheel], check=True)
    (site / "dependencies.pth").write_text(str(Path(nx.__file__).parents[1]))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # A tinygnn that was installed from a wheel can pack itself again.
    again = "from tinygnn.course.grader.wheel import *; print(tinygnn.__file__, wheel()[0])"
    said = subprocess.check_output(
        [root / "venv/bin/python", "-c", again], cwd=root, env=environment
    )
    assert said.decode().split() == [str(site / "tinygnn/__init__.py"), wheel.name]

    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    for folder in "submission", "results":
        (root / folder).mkdir()
    (root / "submission_metadata.json").write_text('{"users": [{"email": "ada@example.org"}]}')

    def run():
        subprocess.run([root / "run_autograder"], cwd=root, env=environment, check=True)
        return json.loads((root / "results/results.json").read_text())

    assert run()["score"] == 0
    shutil.copy(tmp_path / "out/handout/hw.py", root / "submission")
    answers = notebook("def double(x):\n    return 4", HALVE, "STUDENT_ID = 'bo'")
    (root / "submission/Copy of hw.ipynb").write_text(answers)
    results = run()
    assert results["score"] == 2 and "not the submitter's" in results["output"]
    assert "PASS  Double" in results["output"] and "1234" not in results["output"]
    assert [
        (t["score"], t["max_score"], t["status"], t["visibility"]) for t in results["tests"]
    ] == [
        (0, 1, "failed", "after_published"),
        (2, 2, "passed", "visible"),
        (0, 4, "failed", "after_published"),
    ]


@given(st.text(min_size=1).filter(str.strip), st.integers(1, 9), st.data())
def test_a_students_graph_is_simple_and_connected(student_id, n, data):
    m = data.draw(st.integers(n - 1, n * (n - 1) // 2))
    graph = course.student_graph(student_id, "q", n, m).to_networkx()
    assert type(graph) is nx.Graph and nx.is_connected(graph) and graph.number_of_edges() == m


def test_a_students_graph_depends_on_the_id_and_question_alone():
    def drawn(*arguments):
        return course.describe(course.student_graph(*arguments))

    assert drawn(" AB12 ") == drawn("ab12") != drawn("ab12", "other")
    assert len({drawn(i) for i in range(100)}) > 90
    # A change here would change the key of every assignment that is under way.
    assert drawn("instructor", "backward", 5, 6) == "5 nodes, edges 0-1 0-3 0-4 1-3 1-4 2-4"


@pytest.mark.parametrize("text", ['{"score": 1}', '{"sco', "[]"])
def test_a_foreign_result_in_the_output_folder_is_named(tmp_path, text):
    (tmp_path / "results.json").write_text(text)
    (tmp_path / "feedback.txt").touch()
    solved = Path(__file__).parents[2] / "tutorials/assignments/3_layers.py"
    with pytest.raises(ValueError, match=r"results\.json is damaged or not tinygnn's"):
        course.grade(solved, solved, tmp_path)
