"""What an assignment file calls: tests that report and carry on, and each student's own graph."""

import random
import textwrap
import traceback
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from tinygnn.course.checks.report import CheckError
from tinygnn.course.checks.values import WrongValue
from tinygnn.graph import Graph
from tinygnn.randomness import seeded

Test = Callable[[], object]
NOT_DONE = "not done yet"

run_at_once = True  # the grader turns this off, and runs the instructor's tests itself


def task(name: str, points: float = 1, uses: Sequence[str] = ()) -> Callable[[Test], Test]:
    """Mark a function as the test of one task. It runs at once, and prints how it went.

    `name` and `points` go in the table of marks. `uses` names the earlier answers that this one may
    call. Where one of them has lost its own marks, the grader puts the solution in its place.

    >>> @task("Addition", points=2)
    ... def test_addition():
    ...     assert 1 + 1 == 2
    PASS  Addition
    """

    def decorate(test: Test) -> Test:
        if run_at_once:
            print(verdict(name, attempt(test)))
        return test

    return decorate


def demo(function: Test) -> Test:
    """Mark a function that only shows something. It runs at once, but never in the grader."""
    if run_at_once and (failure := attempt(function)):
        print(f"{function.__name__} cannot run: {failure}")
    return function


def verdict(name: str, failure: str | None) -> str:
    if failure is None:
        return f"PASS  {name}"
    if failure.startswith(NOT_DONE):
        return f"TODO  {name}{failure.removeprefix(NOT_DONE)}"
    return f"FAIL  {name}\n{textwrap.indent(failure, ' ' * 6)}"


def attempt(test: Test) -> str | None:
    """None if `test()` returns, and otherwise what went wrong. Every test starts from one seed."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        with seeded(0):
            test()
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) and not run_at_once:
            raise
        return explain(error)
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
    return None


def explain(error: BaseException) -> str:
    """The error, with the last few lines of the assignment that led to it and none of a library."""
    if isinstance(error, NotImplementedError):
        return f"{NOT_DONE}: {error}".removesuffix(": ")
    if isinstance(error, CheckError | WrongValue):  # it has said all that there is to say
        return str(error)[:3000]
    said = f"{type(error).__name__}: {error}".strip(": \n")
    if isinstance(error, SystemExit):
        said = f"The code called sys.exit({'' if error.code is None else repr(error.code)})."
    entries = zip(traceback.walk_tb(error.__traceback__), traceback.extract_tb(error.__traceback__))
    lines = [
        f"in {entry.name}: {entry.line}"
        for (frame, _), entry in entries
        if not frame.f_globals.get("__package__") and entry.line
    ]
    call = [str(error.call)[:2000]] if hasattr(error, "call") else []  # from `check_call`
    return "\n".join([*call, *(line[:200] for line in lines[-3:]), said[:3000]])


def student_graph(
    student_id: Any, question: str = "", num_nodes: int = 6, num_edges: int = 8
) -> Graph:
    """A connected undirected graph that depends only on `student_id` and the question's name.

    It has `num_nodes` nodes, and `num_edges` counts each pair once. `x` is one whole number from 1
    to 9 for each node. Letter case and surrounding spaces in the id do not matter.

    >>> graph = student_graph("ab123", "degrees", 4, 4)
    >>> graph.num_edges, graph.x.shape
    (8, (4, 1))
    """
    if student_id in (..., None) or not str(student_id).strip():
        raise NotImplementedError("set STUDENT_ID first")
    if not (
        1 <= num_nodes <= 1000 and num_nodes - 1 <= num_edges <= num_nodes * (num_nodes - 1) / 2
    ):
        raise ValueError(
            f"cannot join {num_nodes} nodes by {num_edges} edges: n nodes, up to 1,000, take "
            "from n - 1 to n (n - 1) / 2"
        )
    # Python keeps this one stream the same in all its versions. NumPy makes no such promise.
    draw = random.Random(f"{str(student_id).strip().casefold()}/{question}").random
    order = sorted(range(num_nodes), key=lambda _: draw())
    tree = {tuple(sorted((order[i], order[int(draw() * i)]))) for i in range(1, num_nodes)}
    others = sorted(
        (p for p in combinations(range(num_nodes), 2) if p not in tree), key=lambda _: draw()
    )
    x = np.array([[1 + int(9 * draw())] for _ in range(num_nodes)], np.float32)
    return Graph.from_edges(sorted([*tree, *others[: num_edges - len(tree)]]), num_nodes, x=x)
