"""For teaching: checks that name a student's mistake, handouts, and grading."""

from tinygnn.course.checks.layers import check_layer
from tinygnn.course.checks.ops import check_op
from tinygnn.course.checks.report import CheckError, CheckReport, Mistake, describe
from tinygnn.course.grader.building import build
from tinygnn.course.grader.grading import grade
from tinygnn.course.tasks import demo, student_graph, task, without

__all__ = [
    "CheckError",
    "Mistake",
    "CheckReport",
    "build",
    "check_layer",
    "check_op",
    "demo",
    "describe",
    "grade",
    "student_graph",
    "task",
    "without",
]
