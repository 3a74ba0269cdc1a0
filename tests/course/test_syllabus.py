"""The syllabus covers the course, and the later weeks' assignments mark as they should."""

import re
from pathlib import Path

import pytest

from tinygnn import course
from tinygnn.course import tasks

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tutorials" / "assignments"
WEEKS = re.findall(r"^\| \d+ \|.*", (ROOT / "docs" / "syllabus.md").read_text(), re.MULTILINE)


def assignment(week):
    (path,) = FOLDER.glob(f"{week}_*.py")
    return path


def test_each_tutorial_and_assignment_has_one_week():
    linked = [ROOT / link for week in WEEKS for link in re.findall(r"\]\(\.\./(.*?)\)", week)]
    assert all(path.is_file() for path in linked)
    in_order = [assignment(week + 1) for week in range(len(list(FOLDER.glob("*.py"))))]
    assert [path for path in linked if path.parent == FOLDER] == in_order
    tutorials = sorted(FOLDER.parent.glob("[0-9]*.py"))
    assert sorted(path for path in linked if path.parent == FOLDER.parent) == tutorials


def test_no_assignment_needs_a_later_tutorial():
    taught = set()
    for number, week in enumerate(WEEKS, 1):
        taught |= set(map(int, re.findall(r"tutorials/(\d+)_", week)))
        text = assignment(number).read_text().replace("\n# ", " ")
        needed = set()
        for first, last in re.findall(
            r"(\d+)(?: to (\d+))?", re.search(r"Tutorials? \d.*?first", text)[0]
        ):
            needed |= set(range(int(first), int(last or first) + 1))
        assert needed and needed <= taught


# For each week, the task that should fail, and the slip: (right code, wrong code).
SLIPS = {
    7: {
        "Random walks": ("rng.integers(a.indptr", "np.random.randint(a.indptr"),
        "Label propagation": ("[y] * known[:, None]", "[y]"),
    },
    8: {"Edge shares": ("edge_type * graph.num_nodes + graph.receivers", "graph.receivers")},
    9: {
        "Scaffold": ("in range(graph.num_nodes):", "in range(5):"),
        "Attention": ("scores, -np.inf)", "scores, -1000)"),
    },
    10: {
        "Effective resistance": ("own - 2 * inverse", "own - inverse"),
        "2-FWL": (
            "sorted(zip(colours[u], colours[:, v]))",
            "sorted(colours[u]), *sorted(colours[:, v])",
        ),
    },
}


@pytest.mark.parametrize("week", SLIPS)
def test_a_slip_costs_only_its_own_task(week, tmp_path):
    source = assignment(week).read_text()
    for right, wrong in SLIPS[week].values():
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    (tmp_path / "work.py").write_text(source)
    (graded,) = course.grade(assignment(week), [tmp_path / "work.py"], tmp_path / "marks").values()
    assert {mark.task.name for mark in graded.marks if mark.failure} == set(SLIPS[week])


@pytest.mark.parametrize("week", SLIPS)
def test_the_working_by_hand_agrees_with_the_key_for_other_students(week, monkeypatch):
    monkeypatch.setattr(tasks, "run_at_once", False)
    source = assignment(week).read_text()
    for student in range(4):
        names = {"__name__": "submission"}
        exec(source.replace('"instructor"', f'"s{student}"'), names)
        names["test_by_hand"]()
