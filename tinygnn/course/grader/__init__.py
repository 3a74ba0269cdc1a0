"""From one solved file to a handout, and from a class's files to their marks.

`assignment` reads the instructor's file and `submission` a student's. `worker` runs the tests in
a process that `runner` watches, for a `result`. `grading` does that for everyone on the `roster`.
`building` writes the handouts, with a `wheel` and the zip for `gradescope`.
"""
