"""The command line, and the jobs that it chooses."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import machine
from benchmarks.contenders import CONTENDERS, ON_GPU
from benchmarks.jobs import GROUPS, Job
from benchmarks.targets import TORCH

LIMIT_ON_FEWER_ROWS = 0.7


def parse(description: str | None) -> argparse.Namespace:
    names = {group: dict.fromkeys(job.name for job in jobs) for group, (_, jobs) in GROUPS.items()}
    listing = "".join(f"\n  {group:<15}{' '.join(jobs)}" for group, jobs in names.items())
    parser = argparse.ArgumentParser(
        description=description,
        epilog=f"groups and their jobs:{listing}\n\ncontenders:\n  {' '.join(CONTENDERS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, known = parser.add_argument, sorted({*names}.union(*names.values()))
    add("--jobs", nargs="+", choices=known, metavar="NAME", help="jobs or groups (default: all)")
    add("--contenders", nargs="+", choices=CONTENDERS, metavar="NAME", help="in place of a job's")
    add("--batches", nargs="+", type=_count, metavar="N", help="only training at these batch sizes")
    add("--rounds", type=_count, default=5, help="timed turns for each contender (default: 5)")
    add("--threads", type=_count, default=len(machine.cores()), help="default: every core")
    add("--rows", type=_count, help="the most rows in an epoch or a call, for a quick look")
    add("--gpu", action="store_true", help="only training, by those that can train on a GPU")
    add("--json", type=Path, metavar="FILE", help="also save every round's time")
    options = parser.parse_args()
    if options.threads > len(machine.cores()):
        parser.error(f"--threads is at most {len(machine.cores())} on this machine")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")
    if not any(chosen(group, options) for group in GROUPS):
        parser.error("no job fits these --jobs, --batches and --contenders")
    return options


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def chosen(group: str, options: argparse.Namespace) -> list[Job]:
    return list(_chosen(group, options))


def _chosen(group: str, options: argparse.Namespace) -> Iterator[Job]:
    for job in GROUPS[group][1]:
        if options.jobs and not {group, job.name} & set(options.jobs):
            continue
        if options.batches and not (job.kind == "train" and job.batch in options.batches):
            continue
        if options.gpu:
            if job.kind != "train":
                continue
            able = [key for key in job.contenders if key in ON_GPU]
            job = replace(job, contenders=tuple(able), targets=(TORCH,), weighs_memory=False)
        if options.contenders and job.contenders:
            kind = "train" if job.kind == "command" else job.kind
            able = [key for key in options.contenders if kind in CONTENDERS[key].entries]
            if not able:
                continue
            job = replace(job, contenders=tuple(able))
        if options.rows and options.rows < job.rows and job.kind != "command":
            batch = job.batch if job.kind == "train" else 1
            limit = max(job.limit, LIMIT_ON_FEWER_ROWS) if job.kind == "train" else job.limit
            job = replace(job, rows=max(options.rows // batch, 1) * batch, limit=limit)
        yield job
