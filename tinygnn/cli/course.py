"""tinygnn course build | grade | check"""

import argparse
import statistics
import time
from pathlib import Path

from tinygnn import course
from tinygnn.course.grader.runner import check
from tinygnn.course.grader.worker import Limits

ACTIONS = {
    "build": "write the handouts and the Gradescope zip of a solved assignment",
    "grade": "mark submissions; they run with your permissions, not in a sandbox",
    "check": "run the visible tests of your own .py or .ipynb file, as the grader will",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, summary in ACTIONS.items():
        add = actions.add_parser(name, help=summary, description=summary).add_argument
        if name == "check":
            add("file", metavar="FILE", type=Path)
        else:
            add("solved", metavar="SOLVED.py")
            add("--out", required=True, metavar="DIR")
        if name == "grade":
            add("submissions", nargs="+", metavar="SUBMISSION", help="a file, folder or .zip")
            add("--jobs", type=int, help="submissions at a time (default: one for each core)")
        each = "for each test and each top-level statement (default: %(default)s)"
        add("--timeout", type=float, default=Limits.timeout, metavar="SECONDS", help=each)
        add("--memory", type=int, default=Limits.memory, metavar="MB", help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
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
    mean = statistics.mean(result.score for result in results.values())
    most = next(iter(results.values())).max_score
    seconds = time.perf_counter() - began
    print(f"Graded {len(results)} in {seconds:.1f} s: mean {mean:.1f} of {most:g}.")
    if empty := [name for name, result in results.items() if not result.has_code]:
        print(f"{len(empty)} of them had no code to run, and got 0:", *empty, sep="\n  ")
    print(f"Marks: {Path(args.out, 'grades.csv')}")
    return 0
