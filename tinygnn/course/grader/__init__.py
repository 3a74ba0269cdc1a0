"""From one solved file to a handout, and from a class's files to their marks.

`assignment` reads the instructor's file and `submission` a student's. `worker` runs the tests in
a process that `runner` watches, for a `result`. `grading` does that for everyone on the `roster`.
The roster looks into `archives` and knows the exports of `platforms`; the marks go in a `table`.
`building` writes the handouts, with a `wheel` and the zip for `gradescope`. `auditing` tries the
tests on `mutants` of the solution.
"""
