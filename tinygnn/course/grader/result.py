"""The marks of one submission, and the feedback that its author reads."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tinygnn.course.grader.assignment import Assignment, MarkedTask, Question
from tinygnn.course.tasks import verdict


class Mark(NamedTuple):
    task: MarkedTask
    failure: str | None
    hidden: bool = False  # whether the visible tests passed, and a hidden one failed
    remark: str = ""  # on how a task passed

    @property
    def score(self) -> float:
        return self.task.points if self.failure is None else 0

    def __str__(self) -> str:
        points = f"{self.score:g} of {self.task.points:g}{', hidden test' if self.hidden else ''}"
        said = f"The visible tests pass, but a hidden one fails.\n{self.failure}"
        text = verdict(f"{self.task.name} ({points})", said if self.hidden else self.failure)
        return f"{text}\n      {self.remark}" if self.remark else text


@dataclass
class Grade:
    marks: list[Mark]
    notes: list[str] = field(default_factory=list)  # what happened outside the tests
    student_id: str = ""
    seconds: float = 0.0
    has_code: bool = True
    written: dict[Question, str] = field(default_factory=dict)  # the answer found to each

    @property
    def score(self) -> float:
        return sum(mark.score for mark in self.marks)

    @property
    def max_score(self) -> float:
        return sum(mark.task.points for mark in self.marks)

    def feedback(self, visible_only: bool = False) -> str:
        if visible_only:
            lines = [verdict(m.task.name, None if m.hidden else m.failure) for m in self.marks]
        else:
            lines = [f"Score: {self.score:g} of {self.max_score:g}", "", *map(str, self.marks)]
        for question, answer in self.written.items():
            worth = f" ({question.points:g} more, marked by hand)" if question.points else ""
            found = f"{len(answer.split())} words found" if answer else "no answer found"
            lines.append(f"TEXT  {question.name}{worth}: {found}")
        if self.notes:
            lines += ["", "Notes:"]
            lines += ["- " + note.replace("\n", "\n    ") for note in self.notes]
        return "\n".join(lines)


def unmarked(assignment: Assignment, reason: str) -> Grade:
    """A score of 0, for work that cannot be run."""
    marks = [Mark(task, "Not tested: see the notes.") for task in assignment.tasks]
    return Grade(marks, [reason], has_code=False, written=dict.fromkeys(assignment.questions, ""))
