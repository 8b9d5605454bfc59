"""Contenders take turns at one job, each in a process that lives on for the next job."""

from collections.abc import Iterator

from benchmarks.contenders import CONTENDERS
from benchmarks.launching import worker_command
from benchmarks.preparation import Trial
from benchmarks.process import Process
from benchmarks.results import Result, Results

# These start afresh in each job that weighs memory. The others are weighed in their first job.
WEIGHED = {"dl4py", "torch"}


def in_turn(results: Results, round_number: int = 0) -> Iterator[tuple[str, Result]]:
    """Those still in the running. Each round begins with another, so that none is always first."""
    keys = list(results)
    first = round_number % max(len(keys), 1)
    return ((key, results[key]) for key in keys[first:] + keys[:first] if results[key].is_sound)


class Workers:
    def __init__(self) -> None:
        self._processes: dict[str, Process] = {}

    def close(self) -> None:
        while self._processes:
            self._processes.popitem()[1].close()

    def run(self, trial: Trial) -> Results:
        job, task, processes = trial.job, trial.task, self._processes
        results = {key: Result(CONTENDERS[key].entries[task.kind].label) for key in job.contenders}
        for key in processes.keys() & WEIGHED if job.weighs_memory else ():
            processes.pop(key).close()
        new = {key: results[key] for key in results if key not in processes}
        self._start(new, task.kind)
        for key, result in in_turn(results):
            with result.recording_trouble():
                processes[key].ask(task.to_json())
        for lap in range(task.laps):
            for key, result in in_turn(results, lap):
                with result.recording_trouble():
                    seconds = processes[key].ask()["seconds"] / task.calls
                    result.seconds += [seconds] if lap else []
        for key, result in in_turn(results):
            with result.recording_trouble():
                if job.weighs_memory and key in new:
                    result.peak = processes[key].peak_megabytes()
                result.notes = processes[key].ask()["notes"]
                if key != "products":
                    result.error = trial.error_of_answer()
                    trial.check(result.error)
        for key in processes.keys() & results.keys():
            if results[key].failure:
                processes.pop(key).close()
        return results

    def _start(self, results: Results, kind: str) -> None:
        """All import their libraries at once."""
        for key, result in in_turn(results):
            with result.recording_trouble():
                self._processes[key] = Process(worker_command(key, kind))
        for key, result in in_turn(results):
            with result.recording_trouble():
                self._processes[key].ask(None)
