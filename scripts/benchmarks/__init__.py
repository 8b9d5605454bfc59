"""The parts of `scripts/benchmark.py`.

`jobs` says what is timed, `targets` what it must show, and `preparation` turns a job into a `task`.
`rounds` hands that to each of the `contenders` in a `process` of its own, and `report` prints.
"""
