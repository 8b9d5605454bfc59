"""Runs jobs one after another, and judges each against its targets."""

import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

from benchmarks import commands, targets
from benchmarks.jobs import Job
from benchmarks.preparation import prepare
from benchmarks.report import Outcome, duration
from benchmarks.results import Result, Results
from benchmarks.rounds import Workers
from dl4py import ConfigError


class Runner(Workers):
    @cached_property
    def lightning_import(self) -> float:
        return commands.lightning_import_megabytes()

    def outcome_of(self, job: Job, rounds: int) -> Outcome:
        start = time.perf_counter()
        try:
            results = self._measure(job, min(rounds, job.most_rounds or rounds))
        except ConfigError as error:
            results = {"dl4py": Result("dl4py", failure=str(error))}
        verdicts = [each for target in job.targets for each in targets.speed(target, results)]
        verdicts += [*targets.bf16_error(results), *targets.start_up(results)]
        if job.weighs_memory and "torch" in results:
            verdicts += targets.memory(results, self.lightning_import)
            note = f"importing Lightning adds {self.lightning_import:.0f} MB to torch"
            results["torch"].notes.append(note)
        outcome = Outcome(job, results, verdicts)
        _show_progress(outcome, time.perf_counter() - start)
        return outcome

    def _measure(self, job: Job, rounds: int) -> Results:
        if job.kind == "start-up":
            return commands.start_up(job, rounds)
        with tempfile.TemporaryDirectory() as folder:
            trial = prepare(job, 1 + rounds, Path(folder))
            if job.kind == "command":
                return commands.whole_command(trial, rounds)
            return self.run(trial)


def _show_progress(outcome: Outcome, seconds: float) -> None:
    results = outcome.results
    times = [f"{key} {duration(each.median)}" for key, each in results.items() if each.is_sound]
    print(f"{outcome.name} took {seconds:.0f} s: {', '.join(times)}", file=sys.stderr)
    for result in results.values():
        if result.failure:
            print(f"FAILED in {outcome.name}: {result.label} {result.failure}", file=sys.stderr)
