"""Feedback, follow-through, written answers, platforms' exports, edits by hand, and the audit."""

import csv
import io
import json
import os
import re
import shutil
import statistics
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import tinygnn as tg
from tinygnn import course, nn
from tinygnn.cli import main
from tinygnn.course.grader import gradescope, submission
from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.roster import roster
from tinygnn.course.grader.worker import Limits

SOLVED = """# %%
from tinygnn import course

def double(x):
    ### BEGIN SOLUTION
    return x * 2
    ### END SOLUTION

@course.task("Double", points=1)
def test_double():
    course.check_call(double, 2, gives=4)

def quadruple(x):
    ### BEGIN SOLUTION
    return double(double(x))
    ### END SOLUTION

@course.task("Quadruple", points=2, uses=["double"])
def test_quadruple():
    course.check_call(quadruple, 3, gives=12)

### BEGIN SOLUTION
primes = [2, 3]
### END SOLUTION

@course.task("Primes", points=4)
def test_primes():
    course.check_value("their sum", sum(primes), 5)

# %% [markdown]
# ### BEGIN SOLUTION: Why (3 points)
# For a secret reason.
# ### END SOLUTION

# %% [markdown]
# ## The end
"""
RIGHT = re.sub(r" *### (BEGIN|END) SOLUTION\n", "", SOLVED.split("# %% [markdown]")[0])
HEADING = "**Your answer: Why** (3 points, marked by hand)"
WHY = "Why (by hand, of 3)"


@pytest.fixture
def solved(tmp_path):
    (tmp_path / "hw.py").write_text(SOLVED)
    return tmp_path / "hw.py"


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def graded(solved, files):
    (solved.parent / "all.zip").write_bytes(zipped(files))
    results = course.grade(solved, solved.parent / "all.zip", solved.parent / "marks")
    return {name.removeprefix("all.zip/"): result for name, result in results.items()}


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


@given(arrays(float, array_shapes(min_dims=0), elements=st.floats(-1e6, 1e6)), st.data())
def test_a_value_equals_its_key_in_any_container_until_an_entry_moves(key, data):
    for same in key.tolist(), tg.Tensor(key), key.astype(np.float32):
        course.check_value("x", same, key)
    moved = key.copy()
    moved.flat[data.draw(st.integers(0, key.size - 1))] += 100
    for wrong in moved, key[None], None, "text", [key, [None]], key * np.nan:
        with pytest.raises(AssertionError, match="(?s)x\nexpected .*\nbut got"):
            course.check_value("x", wrong, key)


def test_a_ban_follows_the_code_and_not_its_name():
    graph, alias = tg.Graph([[0], [1]]), nn.edge_softmax

    def edge_softmax(graph, scores):
        return nn.aggregate(graph, scores)

    with course.without(nn.edge_softmax, nn.GCNConv, sorted):
        edge_softmax(graph, [1.0])
    for banned, call in [
        (nn.edge_softmax, lambda: alias(graph, [1.0])),
        (nn.GCNConv, lambda: nn.GCNConv(1, 1)),
        (sorted, lambda: statistics.median([1])),
    ]:
        with (
            pytest.raises(AssertionError, match=banned.__name__),
            course.without(banned),
            course.without("networkx"),
        ):
            call()
    with pytest.raises(TypeError, match="cannot be seen"), course.without(np.exp):
        pass


def test_a_mistake_costs_once_and_the_mark_is_the_one_that_was_seen(solved):
    cells = [
        {"cell_type": "code", "source": "primes = []", "outputs": [{"text": ["PASS  Primes\n"]}]}
    ]
    commented = "".join(f"# {line}\n" for line in ["%%time", *RIGHT.split("\n")[1:]])
    expected = {
        "helper.py": (RIGHT.replace("x * 2", "x * 3"), 6, "with the solution's double"),
        "both.py": (RIGHT.replace("x * 2", "0").replace("double(double", "(double"), 4, "got  6"),
        "scratch.py": (RIGHT + "primes.append(5)\ndef double(x): return 0", 7, "reuses a name"),
        "edited.py": (RIGHT.replace("3]", "4]").replace("5)", "6)"), 3, "differs from the handout"),
        "stale.ipynb": (json.dumps({"cells": cells}), 0, "The notebook shows PASS"),
        "colab.py": (
            f"# Commented out IPython magic to ensure Python compatibility.\n{commented}",
            7,
            "",
        ),
    }
    results = graded(solved, {name: text for name, (text, _, _) in expected.items()})
    for name, (_, score, said) in expected.items():
        assert results[name].score == score and said in results[name].feedback(), name
    shipped = Assignment.read(solved).tests_only()
    assert "x * 2" in shipped and "double(x))" not in shipped and "secret" not in shipped


@pytest.mark.parametrize(
    ("prose", "answer"),
    [
        (
            f"# {HEADING}\n#\n# It is\n# so.\n#\n# *End of your answer.*\n\n# %%\nx = 1",
            "It is\nso.",
        ),
        (f'"""{HEADING}\n\nSo. YOUR ANSWER HERE\n\n*End of your answer.*\n\nMore"""', "So."),
        (
            f"{HEADING}\nYOUR ANSWER HERE\n*End of your answer.*\nNext cell.\n## The end",
            "Next cell.",
        ),
        (f"{HEADING} On its line.\n# %%\nOther", "On its line."),
        (Assignment(Path("hw.py"), SOLVED).handout(), ""),
        ("The heading was deleted.", ""),
    ],
)
def test_a_written_answer_is_found_in_a_script_a_notebook_and_colabs_download(prose, answer):
    assert submission.written_answer(prose, "Why") == answer


def test_what_is_done_by_hand_survives_regrading(solved, tmp_path):
    out, ada, bo = tmp_path / "marks", tmp_path / "ada.py", tmp_path / "bo.py"
    ada.write_text(f"{RIGHT}\n# {HEADING}\n# My reason.\n".replace("3]", "4]"))
    bo.write_text(RIGHT)
    course.grade(solved, ada, out)
    assert re.search(
        "(?s)secret reason.*--- ada.py\n    My reason", (out / "written.txt").read_text()
    )
    assert rows(out / "grades.csv")["ada.py"]["total"] == ""

    def save(**edits):  # as a German spreadsheet does
        table = rows(out / "grades.csv")
        table["ada.py"] |= edits
        table["absent"] = {"submission": "absent", "score": "0"}
        with open(out / "grades.csv", "w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, table["ada.py"], delimiter=";")
            writer.writeheader()
            writer.writerows(table.values())

    save(**{"3. Primes": "1,5", WHY: "2", "late": "=A1"})
    (out / "ada.py/feedback.txt").write_text("See me.")
    course.grade(solved, [ada, bo], out)
    table = rows(out / "grades.csv")
    assert list(table) == ["ada.py", "absent", "bo.py"]
    assert [table["ada.py"][key] for key in ("score", "total", "late")] == ["4.5", "6.5", "=A1"]
    assert "3. Primes was set by hand; the tests give 0" in table["ada.py"]["notes"]
    assert (out / "ada.py/feedback.kept-1.txt").read_text() == "See me."
    for edit, total in [({WHY: "3"}, "7.5"), ({}, "7.5"), ({"3. Primes": ""}, "6")]:
        save(**edit)
        assert main(["course", "grade", str(solved), "--out", str(out)]) == 0
        assert rows(out / "grades.csv")["ada.py"]["total"] == total


def test_no_file_of_someone_elses_is_replaced(solved, tmp_path):
    pytest.importorskip("jupytext")
    (tmp_path / "grades.csv").write_text("submission,score\nada,5\n")
    with pytest.raises(FileExistsError, match="not tinygnn's"):
        course.grade(solved, solved, tmp_path)
    script, book, wheel, _ = course.build(solved, tmp_path)
    first_cell = "".join(json.loads(book.read_text())["cells"][0]["source"])
    assert f'"install", "./{wheel.name}"' in first_cell
    script.write_text("mine")
    with pytest.raises(FileExistsError, match="was edited"):
        course.build(solved, tmp_path)
    assert script.read_text() == "mine" and "ada,5" in (tmp_path / "grades.csv").read_text()


def test_a_folder_of_marks_from_the_first_release_opens_whole(solved, tmp_path):
    out = shutil.copytree(Path(__file__).with_name("format_1") / "marks", tmp_path / "marks")
    solved.write_text(
        SOLVED.replace("Quadruple", "Halve")
        .replace("Primes", "Own graph")
        .replace(": Why (3 points)", "")
    )
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    course.grade(solved, [], out)
    assert {path: path.read_bytes() for path in before} == before

    (out / ".grades.json").unlink()
    (out / "grades.csv").write_bytes(before[out / "grades.csv"].replace(b"'007,3,", b"'007,6,"))
    graded(solved, {"late.py": RIGHT})
    scores = {name: row["score"] for name, row in rows(out / "grades.csv").items()}
    assert scores == {"'=cy.pdf": "0", "ada.py": "6", "bo/hw.py": "2", "all.zip/late.py": "7"}


METADATA = """---
submission_1:
  :submitters:
  - :name: Ada Lovelace
    :sid: '1'
  - :sid: '2'
    :name: 'Bo O''Neil'
  :results:
    tests:
    - name: Double
  :history:
  - :submitters:
    - :name: Former Partner
submission_2:
  :submitters:
  - :name: "Zo\\xEB ../x"
"""
OWN_ZIP = zipped({"./hw.py": RIGHT, "work\\plot.png": "", "__MACOSX/._hw.py": ""})
EXPORTS = {
    "gradescope": (
        {"export/submission_metadata.yml": METADATA, "export/submission_1/a.zip": OWN_ZIP},
        {"Ada Lovelace & Bo O'Neil": ["hw.py", "plot.png"], "Zoë .._x": []},
    ),
    "canvas": (
        {
            "lovelaceada_12_345_hw-1.py": "",
            "lovelaceada_12_346_report.pdf": "",
            "oneilbo_LATE_13_347_all.zip": OWN_ZIP,
            "liwei_14_348_hw.pdf": "",
            "liwei_15_text.html": "",
        },
        {
            "lovelaceada": ["lovelaceada_12_345_hw-1.py", "lovelaceada_12_346_report.pdf"],
            "oneilbo": ["hw.py", "plot.png"],
            "liwei (14)": ["liwei_14_348_hw.pdf"],
            "liwei (15)": ["liwei_15_text.html"],
        },
    ),
    "moodle": (
        {
            "Ada Lovelace_7_assignsubmission_file/a.zip": OWN_ZIP,
            "Ada Lovelace_7_assignsubmission_onlinetext/onlinetext.html": "",
            "Bo_8_assignsubmission_file_hw.py": "",
        },
        {
            "Ada Lovelace": ["hw.py", "plot.png", "onlinetext.html"],
            "Bo": ["Bo_8_assignsubmission_file_hw.py"],
        },
    ),
    "no platform": (
        {"hw_3_2027_ada.py": "", "hw_3_2027_bo.py": "", "week_3_text.py": ""},
        {
            f"all.zip/{name}": [name]
            for name in ("hw_3_2027_ada.py", "hw_3_2027_bo.py", "week_3_text.py")
        },
    ),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_has_one_entry_for_each_student(platform, tmp_path):
    files, expected = EXPORTS[platform]
    (tmp_path / "all.zip").write_bytes(zipped(files))
    entries = roster([tmp_path / "all.zip"], {}, lambda path: False, lambda name: True)
    assert {entry.name: [file.name for file in entry.files] for entry in entries} == expected


def test_an_export_grades_as_downloaded_and_again(solved):
    files = EXPORTS["gradescope"][0] | {"export/submission_1/draft.py": "primes = [5]"}
    graded(solved, files)
    ada, zoe = graded(solved, files).values()
    assert (ada.score, zoe.score) == (7, 0) and "No file" in zoe.feedback()
    assert "draft.py gets 4" in ada.feedback() and "not graded: plot.png" in ada.feedback()
    assert len(rows(solved.parent / "marks/grades.csv")) == 2


def test_on_gradescope_marks_are_written_as_they_are_earned(tmp_path):
    for folder in "source", "submission":
        (tmp_path / folder).mkdir()
    (tmp_path / "source/assignment.py").write_text(Assignment(Path(), SOLVED).tests_only())
    results = tmp_path / "results/results.json"
    waits = f"while '\"score\": 1,' not in open({str(results)!r}).read()[:20]: pass\n    return 12"
    (tmp_path / "submission/hw.py").write_text(RIGHT.replace("return double(double(x))", waits))
    gradescope.autograde(tmp_path, Limits(memory=gradescope.MEMORY))
    assert json.loads(results.read_text())["score"] == 7
    gradescope.autograde(tmp_path, Limits(), seconds=0)
    assert "ran out of time" in json.loads(results.read_text())["output"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_audit_finds_what_a_weak_test_lets_through(solved, capsys):
    # 2 + 2 is 4 too. Quadruple would notice, but the grader gives it the solution's double.
    assert main(["course", "audit", str(solved)]) == 1
    assert "1 get full marks" in (said := capsys.readouterr().out)
    assert "line 6: double: x * 2 -> x + 2" in said
    solved.with_suffix(".survivors.txt").write_text("double: x * 2 -> x + 2  # a reason\n")
    assert main(["course", "audit", str(solved)]) == 0
    solved.write_text(SOLVED.replace("x * 2", "x * 3"))
    with pytest.raises(ValueError, match="(?s)does not get full marks.*but got  6"):
        course.audit(solved)


@pytest.mark.parametrize("set_above", [False, True])
def test_only_an_id_that_changed_is_blamed_for_a_hidden_failure(tmp_path, set_above):
    visible = "    course.check_call(double, 2, gives=4)\n"
    hidden = "    ### BEGIN HIDDEN TESTS\n    assert double(3) == 6\n    ### END HIDDEN TESTS\n"
    (tmp_path / "solved.py").write_text(SOLVED.replace(visible, visible + hidden))
    work = 'STUDENT_ID = "a"\n' * set_above + RIGHT.replace("x * 2", "x + 2") + 'STUDENT_ID = "b"'
    (tmp_path / "ada.py").write_text(work)
    (found,) = course.grade(tmp_path / "solved.py", tmp_path / "ada.py", tmp_path / "out").values()
    assert "a hidden one fails" in found.feedback()
    assert ("STUDENT_ID was set again" in found.feedback()) == set_above
