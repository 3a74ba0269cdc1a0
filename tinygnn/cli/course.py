"""tinygnn course build | audit | grade | check"""

import argparse
import statistics
import time
from pathlib import Path

from tinygnn import course
from tinygnn.course.grader import gradescope
from tinygnn.course.grader.result import Grade
from tinygnn.course.grader.runner import check
from tinygnn.course.grader.submission import OLDER
from tinygnn.course.grader.worker import Limits

ACTIONS = {
    "build": "write the handouts and the Gradescope zip of a solved assignment",
    "audit": "list the wrong variants of your solution that still get full marks",
    "grade": "mark submissions; they run with your permissions, not in a sandbox",
    "check": "run the visible tests of your own .py or .ipynb file, as the grader will",
}
SUBMISSION = (
    "a file, folder or .zip, such as a platform's export; with none, add up grades.csv anew"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, summary in ACTIONS.items():
        add = actions.add_parser(name, help=summary, description=summary).add_argument
        if name == "check":
            add("file", metavar="FILE", type=Path)
        else:
            add("solved", metavar="SOLVED.py")
            if name == "audit":
                continue
            add("--out", required=True, metavar="DIR")
        if name == "grade":
            add("submissions", nargs="*", metavar="SUBMISSION", help=SUBMISSION)
            add("--jobs", type=int, help="submissions at a time (default: one for each core)")
        each = "for each test and each top-level statement (default: %(default)s)"
        add("--timeout", type=float, default=Limits.timeout, metavar="SECONDS", help=each)
        memory = Limits.memory if name == "grade" else gradescope.MEMORY
        add("--memory", type=int, default=memory, metavar="MB", help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    if args.action == "audit":
        print(found := course.audit(args.solved))
        return int(bool(found.unexplained))
    limits = {"timeout": args.timeout, "memory": args.memory}
    if args.action == "check":
        result = check(args.file, Limits(**limits))
        passed = sum(mark.failure is None for mark in result.marks)
        print(result.feedback(visible_only=True))
        print(f"\n{passed} of {len(result.marks)} tasks pass their visible tests.")
        return int(passed < len(result.marks))
    if args.action == "build":
        *handout, autograder = course.build(args.solved, args.out, **limits)
        print("The solution gets full marks, and the blank gets none.")
        print("For students:", *handout, sep="\n  ")
        print("For Gradescope, with the hidden tests:", autograder, sep="\n  ")
        return 0
    began = time.perf_counter()
    results = course.grade(args.solved, args.submissions, args.out, jobs=args.jobs, **limits)
    if results:
        _summarise(results, time.perf_counter() - began)
    if Path(args.out, "written.txt").exists():
        print(f"Written answers, to mark by hand: {Path(args.out, 'written.txt')}")
    print(f"Marks: {Path(args.out, 'grades.csv')}")
    return 0


def _summarise(results: dict[str, Grade], seconds: float) -> None:
    mean = statistics.mean(result.score for result in results.values())
    most = next(iter(results.values())).max_score
    print(f"Graded {len(results)} in {seconds:.1f} s: mean {mean:.1f} of {most:g}.")
    if empty := [name for name, result in results.items() if not result.has_code]:
        print(f"{len(empty)} of them had no code to run, and got 0:", *empty, sep="\n  ")
    if newer := [name for name, r in results.items() if any(OLDER in note for note in r.notes)]:
        advice = "have a syntax error. If it is newer syntax, grade with Colab's version of Python:"
        print(f"{len(newer)} of them {advice}", *newer, sep="\n  ")
