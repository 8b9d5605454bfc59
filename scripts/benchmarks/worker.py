"""One Python contender's process: `python -m benchmarks.worker CONTENDER KIND`.

It reads a task as a line of JSON, and a blank line for each turn. It answers in lines of JSON:
`ready`, then `seconds` as each lap ends (the first is its set-up), then `notes`, by when its
outputs are in answer.f32; or at any point `skipped`. `java/src/Worker.java` does the same.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.contenders import CONTENDERS
from benchmarks.task import Answer, Clock, Task, UnsupportedError


class Channel:
    def __init__(self) -> None:
        # Whatever a library prints goes to the terminal, with the progress bars.
        self._replies = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._start = time.perf_counter()

    def say(self, **message: Any) -> None:
        print(json.dumps(message), file=self._replies, flush=True)

    def end_lap(self) -> None:
        self.say(seconds=time.perf_counter() - self._start)
        if not sys.stdin.readline():
            os._exit(1)
        self._start = time.perf_counter()


def function_for(key: str, kind: str) -> Callable[[Task, Clock], Answer | None]:
    module, name = CONTENDERS[key].entries[kind].function.split(".")
    return getattr(import_module(f"benchmarks.contenders.{module}"), name)


def main(key: str, first_kind: str) -> None:
    channel = Channel()
    function_for(key, first_kind)
    channel.say(ready=True)
    while line := sys.stdin.readline():
        task = Task.from_json(line)
        clock = Clock(task, channel.end_lap)
        try:
            answer = function_for(key, task.kind)(task, clock)
        except UnsupportedError as reason:
            channel.say(skipped=str(reason))
            continue
        if answer:
            np.asarray(answer(task.load("test")), np.float32).tofile(task.path("answer.f32"))
        channel.say(notes=clock.notes)


if __name__ == "__main__":
    main(*sys.argv[1:])
