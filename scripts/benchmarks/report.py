"""The results as Markdown."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.jobs import Job
from benchmarks.results import Result, Results
from benchmarks.targets import Verdict


class Outcome(NamedTuple):
    job: Job
    results: Results
    verdicts: list[Verdict]

    @property
    def name(self) -> str:
        job = self.job
        is_unusual = job.kind == "train" and job.batch != 100
        return f"{job.name}, batch {job.batch:,}" if is_unusual else job.name


def section(title: str, outcomes: list[Outcome]) -> str:
    unit = {"train": "an epoch", "command": "a run", "start-up": "a run"}
    parts = [
        f"### {title}",
        f"Median time for {unit.get(outcomes[0].job.kind, 'a call')}, ± the median deviation:",
        _by_contender(outcomes, _time),
    ]
    if errors := _by_contender(outcomes, lambda result: _number(result.error, ".3g")):
        parts += ["Error on the test rows:", errors]
    if peaks := _by_contender(outcomes, lambda result: _number(result.peak, ".0f")):
        parts += ["Peak memory in MB:", peaks]
    parts += [_verdicts(outcomes), "\n".join(f"- {note}" for note in _notes(outcomes))]
    return "\n\n".join(filter(None, parts)) + "\n"


def conclusion(outcomes: list[Outcome]) -> str:
    judged = [(outcome, verdict) for outcome in outcomes for verdict in outcome.verdicts]
    missed = [
        f"- {outcome.name}, {outcome.results[verdict.subject].label}, {verdict.claim}: "
        f"{verdict.figure}, and the target is {verdict.must}"
        for outcome, verdict in judged
        if not verdict.is_met
    ]
    count = f"{len(judged) - len(missed)} of the {len(judged)} targets measured are met."
    return "\n\n".join(filter(None, ["### Missed", count, "\n".join(missed)]))


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def _time(result: Result) -> str:
    if not result.is_sound:
        return "**FAILED**" if result.failure else "skipped"
    return duration(result.median) + (f" ±{result.spread:.0%}" if result.seconds[1:] else "")


def _number(value: float | None, digits: str) -> str:
    return "" if value is None else f"{value:{digits}}"


def _by_contender(outcomes: list[Outcome], cell: Callable[[Result], str]) -> str:
    rows: dict[str, list[str]] = {}
    for column, outcome in enumerate(outcomes):
        for result in outcome.results.values():
            if text := cell(result):
                rows.setdefault(result.label, [""] * len(outcomes))[column] = text
    names = [outcome.name + _size(outcome.job) for outcome in outcomes]
    return _table(["", *names], [[label, *cells] for label, cells in rows.items()])


def _size(job: Job) -> str:
    return f" ({job.rows:,} rows)" if job.rows > 1 else ""


def _verdicts(outcomes: list[Outcome]) -> str:
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for outcome in outcomes:
        for verdict in outcome.verdicts:
            row = rows.setdefault((outcome.name, verdict.claim, verdict.must, verdict.aim), {})
            figure = verdict.figure if verdict.is_met else f"**{verdict.figure}, missed**"
            row[outcome.results[verdict.subject].label] = figure
    subjects = list(dict.fromkeys(label for row in rows.values() for label in row))
    lines = [[*key, *(row.get(label, "") for label in subjects)] for key, row in rows.items()]
    return _table(["Job", "Target", "Must", "Aim", *subjects], lines)


def _notes(outcomes: list[Outcome]) -> Iterator[str]:
    yield from (f"{outcome.name}: {outcome.job.note}." for outcome in outcomes if outcome.job.note)
    places: dict[tuple[str, str], list[str]] = {}
    for outcome in outcomes:
        for result in outcome.results.values():
            for note in [
                *result.notes,
                *([f"skipped, {result.skipped}"] if result.skipped else []),
            ]:
                places.setdefault((result.label, note), []).append(outcome.job.name)
    for (label, note), names in places.items():
        where = "" if len(names) == len(outcomes) else f" ({', '.join(names)})"
        yield f"{label}{where}: {note}."


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
