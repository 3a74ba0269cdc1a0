"""For teaching: checks that name a student's mistake, handouts from one solved file, and grading.

Read the checks in this order: `report`, `probe`, `properties`, `equations`, `matching`, `gin`,
`gat`, `layers`, `ops`. Then the assignments: `tasks`, `assignment`, `submission`, `worker`,
`runner`, `roster`, `grading`, `gradescope`, `wheel`, `building`.
"""

from tinygnn.course.building import build
from tinygnn.course.grading import grade
from tinygnn.course.layers import check_layer
from tinygnn.course.ops import check_op
from tinygnn.course.report import CheckError, Mistake, Report, describe
from tinygnn.course.tasks import demo, student_graph, task, without

__all__ = [
    "CheckError",
    "Mistake",
    "Report",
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
