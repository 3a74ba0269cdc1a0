"""Read a solved assignment: its regions, its tasks, and the versions with regions taken out."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

SOLUTION, HIDDEN = "SOLUTION", "HIDDEN TESTS"
ID = "STUDENT_ID"
CELL = re.compile(r"#\s*%%(\s|$)")
_TASK = re.compile(r"(\w+\.)*task\b")
_FORM = '@course.task("Name", points=2)'
_MARKER = re.compile(
    r"\s*#[#\s]*(BEGIN|END) (SOLUTION|HIDDEN TESTS)(?:: (.+) \((\d+(?:\.\d+)?) points?\))?[#\s]*"
)
PLACEHOLDER, END_OF_ANSWER = "YOUR ANSWER HERE", "*End of your answer.*"
# A marker that is nearly right would leave its region in the handout.
_NEAR_MARKER = re.compile(
    r"(?i:#[#\s]*(begin|end)[\s_-]*(sol|hid))|^\s*#[#\s]*(BEGIN|END)\b"
    r"|(BEGIN|END) (SOLUTION|HIDDEN|MARK SCHEME)|HIDDEN AUTOTEST"
)


class Region(NamedTuple):
    kind: str
    first: int  # the lines of its two markers, counted from 1
    last: int
    is_text: bool  # in a Markdown cell
    title: str = ""  # of a written answer,
    points: float = 0  # which is marked by hand


class Question(NamedTuple):
    """A question that is answered in words."""

    name: str
    points: float
    model_answer: str


def answer_heading(name: str) -> str:
    """The line of a handout under which a written answer goes."""
    return f"**Your answer: {name}**"


# Each top-level statement is one of three kinds of step for the grader.


class Given(NamedTuple):
    """Code that the instructor wrote for the student, such as an import or a helper."""

    code: str
    line: int


class Answers(NamedTuple):
    """Names to take from the submission, because a solution defines them."""

    names: list[str]


class MarkedTask(NamedTuple):
    """A test to run: `code` defines `function`."""

    name: str
    points: float
    function: str
    code: str
    visible_code: str  # without the hidden tests
    stand_ins: dict[str, str]  # the solution's code for each earlier answer that the task `uses`

    @property
    def has_hidden(self) -> bool:
        return self.code != self.visible_code


Step = Given | Answers | MarkedTask


class Assignment:
    """A `# %%` file with nbgrader's markers and a `@course.task` function for each task."""

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.source = path, source
        self.lines = self.source.split("\n")
        self.regions = list(self._regions())
        try:
            self.statements = ast.parse(self.source).body
        except SyntaxError as error:
            raise self._error(error.lineno or 1, error.msg) from None
        self.questions = [
            Question(r.title, r.points, "\n".join(s[2:] for s in self.lines[r.first : r.last - 1]))
            for r in self.regions
            if r.is_text and r.kind == SOLUTION
        ]
        self.steps = [self._step(node) for node in self.statements]
        self.tasks = [step for step in self.steps if isinstance(step, MarkedTask)]
        self.answers = [n for step in self.steps if isinstance(step, Answers) for n in step.names]
        self._validate()

    @classmethod
    def read(cls, solved: str | Path) -> "Assignment":
        """The instructor's file."""
        path = Path(solved)
        if path.suffix != ".py":
            raise ValueError(
                f"the solved file must be a .py script, not {path}. "
                "`jupytext --to py:percent` makes one from a notebook"
            )
        assignment = cls(path, path.read_text("utf-8-sig"))
        if not any(region.kind == SOLUTION for region in assignment.regions):
            raise ValueError(f"{path} has no ### BEGIN SOLUTION: is it the solved file?")
        return assignment

    def _error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.path}, line {line}: {message}")

    def _regions(self) -> Iterator[Region]:
        """What stands between each pair of markers. A region ends within its cell."""
        kind, first, is_text, title, points, count = None, 0, False, "", 0.0, 0
        for number, line in enumerate(self.lines, 1):
            marker = _MARKER.fullmatch(line)
            if CELL.match(line):
                if kind:
                    break
                is_text = "[markdown]" in line or "[md]" in line
            elif marker is None:
                if _NEAR_MARKER.search(line):
                    forms = f"### BEGIN or ### END, then {SOLUTION} or {HIDDEN}"
                    forms += f". A written answer may have ### BEGIN {SOLUTION}: Name (2 points)"
                    raise self._error(number, f"a marker is a line of its own: {forms}")
            elif marker[1] == "BEGIN":
                if kind:
                    break
                if marker[3] and not (is_text and marker[2] == SOLUTION):
                    raise self._error(
                        number, "only a solution in a Markdown cell has its points here"
                    )
                kind, first, count = marker[2], number, count + is_text
                title, points = marker[3] or f"Question {count}", float(marker[4] or 0)
            elif marker[2] != kind:
                raise self._error(number, f"END {marker[2]} has no BEGIN")
            else:
                yield Region(marker[2], first, number, is_text, title, points)
                kind = None
        if kind:
            raise self._error(first, f"BEGIN {kind} needs its END before the next cell or marker")

    def _step(self, node: ast.stmt) -> Step:
        decorators = getattr(node, "decorator_list", [])
        first, last = min(part.lineno for part in [node, *decorators]), node.end_lineno or 0
        solved = any(r.kind == SOLUTION and r.first < last and first < r.last for r in self.regions)
        for call in decorators:
            if isinstance(node, ast.FunctionDef) and _TASK.match(ast.unparse(call)):
                if solved:
                    raise self._error(first, "a task's test cannot hold a solution")
                code = "\n".join(self.lines[first - 1 : last])
                visible_code = self._without({HIDDEN}, first, last)
                name, points, uses = self._arguments(call)
                stand_ins = {used: self._solution_of(used, node) for used in uses}
                return MarkedTask(name, points, node.name, code, visible_code, stand_ins)
        if solved or ID in bound(node):
            return Answers(list(bound(node)))
        return Given(ast.unparse(node), first)

    def _solution_of(self, name: str, test: ast.stmt) -> str:
        for node in self.statements[: self.statements.index(test)]:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
                return ast.unparse(node)
        if not self.regions:  # a student's copy, in which the answer may be broken
            return ""
        raise self._error(test.lineno, f"uses= names {name!r}, which no function or class above is")

    def _arguments(self, call: Any) -> tuple[str, float, list[str]]:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            given = dict(zip(["name", "points", "uses"], call.args))
            given |= {keyword.arg: keyword.value for keyword in call.keywords}
            name, points = map(ast.literal_eval, [given["name"], given.get("points", "1")])
            uses = ast.literal_eval(given.get("uses", "[]"))
            if isinstance(name, str) and 0 < points < math.inf:
                return name, points, [uses] if isinstance(uses, str) else list(uses)
        raise self._error(call.lineno, f"write {_FORM}, with a literal name and points above 0")

    def _validate(self) -> None:
        for region in self.regions:
            if region.kind == HIDDEN and not self._is_in_task(region):
                raise self._error(region.first, f"hidden tests belong inside a test under {_FORM}")
        if not self.tasks:
            raise ValueError(f"{self.path} has no task: write each task's test under {_FORM}")
        names = [task.name for task in self.tasks] + [each.name for each in self.questions]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{self.path} has two tasks named {repeated[0]!r}")

    def _is_in_task(self, region: Region) -> bool:
        return any(
            isinstance(step, MarkedTask) and node.lineno < region.first < (node.end_lineno or 0)
            for node, step in zip(self.statements, self.steps)
        )

    def functions(self) -> list[str]:
        """The names that it defines or imports, but for those that a test reads as a variable."""
        functions: set[str] = set()
        variables: set[str] = set()
        for node, step in zip(self.statements, self.steps):
            if isinstance(step, MarkedTask):
                functions -= variables & mentioned(node)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                functions.add(node.name)
            elif isinstance(node, ast.ImportFrom):
                functions |= {alias.asname or alias.name for alias in node.names}
            else:
                variables |= set(bound(node))
        return sorted(functions)

    # What others may see

    def handout(self) -> str:
        return self._without({SOLUTION, HIDDEN}, 1, len(self.lines))

    def tests_only(self) -> str:
        """It grades as the solved file does, but keeps only the solutions that a task `uses`."""
        used = {name for task in self.tasks for name in task.stand_ins}
        kept = [node for node in self.statements if used & set(bound(node))]
        lines = self.lines.copy()
        for region in reversed(self.regions):
            is_used = any(n.lineno < region.first < (n.end_lineno or 0) for n in kept)
            if region.kind == SOLUTION and not is_used:
                lines[region.first : region.last - 1] = self._stub(region)
        return "\n".join(lines)

    def _without(self, kinds: set[str], first: int, last: int) -> str:
        """Lines `first` to `last`, with a stub for each region of these kinds."""
        lines = self.lines[:last]
        for region in reversed(self.regions):  # from the end, so that the line numbers hold
            if region.kind in kinds and first <= region.first <= last:
                lines[region.first - 1 : region.last] = self._stub(region)
        return "\n".join(lines[first - 1 :])

    def _stub(self, region: Region) -> list[str]:
        if region.is_text:
            worth = f" ({region.points:g} points, marked by hand)" if region.points else ""
            heading = answer_heading(region.title) + worth.replace("(1 points", "(1 point")
            return [f"# {heading}", "#", f"# {PLACEHOLDER}", "#", f"# {END_OF_ANSWER}"]
        inside = self.lines[region.first : region.last - 1]
        code = next((line for line in inside if line.strip()[:1] not in ("", "#")), "")
        indent = code[: len(code) - len(code.lstrip())]
        if region.kind == HIDDEN:
            above = [line.split("#")[0].rstrip() for line in self.lines[: region.first - 1]]
            opens_block = next(filter(None, reversed(above))).endswith(":")
            return [f"{indent}pass  # this task has hidden tests"] if opens_block else []
        if indent:
            return [f"{indent}# YOUR CODE HERE", f"{indent}raise NotImplementedError"]
        # Raising at the top level would stop the file before its other tests.
        within = [n for n in self.statements if region.first < n.lineno < region.last]
        used = {name for node in self.statements if node not in within for name in mentioned(node)}
        names = [name for node in within for name in bound(node) if name in used | {ID}]
        return ["# YOUR CODE HERE", *(f"{name} = ..." for name in dict.fromkeys(names))]

    def leaks(self) -> list[Region]:
        """The regions whose whole content is also somewhere in the handout, as in a comment."""

        def squeezed(text: str) -> str:
            return re.sub(r"[\s#]", "", text)

        handout = squeezed(self.handout())
        contents = {r: squeezed("".join(self.lines[r.first : r.last - 1])) for r in self.regions}
        return [region for region, text in contents.items() if len(text) >= 20 and text in handout]


def mentioned(node: ast.AST) -> set[str]:
    """Every name in a statement."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def bound(node: ast.AST) -> Iterator[str]:
    """The global names that a statement defines."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from bound(child)
