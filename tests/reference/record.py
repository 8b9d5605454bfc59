"""Regenerates the recordings."""

import importlib
import re
from dataclasses import replace

from tests.reference import archive, jobs, jvm, recordings

# Beyond the dense table, parameters are kept after these minibatches only, to save room.
KEPT_STEPS = (1, 5, 10, 12)


def jobs_of(table, release):
    """A table's module has `cases(old)`, which yields Cases, or `other_jobs(old)`, or both."""
    module, old = importlib.import_module(f"tests.reference.cases.{table}"), release == "0.9.1"
    for case in getattr(module, "cases", lambda old: ())(old):
        named = replace(case, name=f"{table}/{case.name}")
        yield jobs.training("cases", named, old, kept_steps=KEPT_STEPS)
    yield from getattr(module, "other_jobs", lambda old: ())(old)


def record(release, table, only="", changed_only=False, folder=recordings.FOLDER):
    """Run the jobs whose `group/name` matches `only`, keep the other records, and list failures.

    A job that fails loses its record, as does one that the table no longer lists.
    """
    listed = list(jobs_of(table, release))
    if len({job[:2] for job in listed}) < len(listed):
        return [f"{release}/{table}: two cases have the same name"]
    path = recordings.path_of(release, table, folder)
    earlier = recordings.read(path)
    chosen = {job[:2]: job for job in listed if re.search(only, f"{job.group}/{job.name}")}
    if changed_only:
        chosen = {key: job for key, job in chosen.items() if not job.is_in(earlier)}
    new, failures = jobs.run(release, list(chosen.values()))
    with jvm.lock(f"{release}-{table}"):
        earlier, groups = recordings.read(path), {}
        for group, name, *_ in listed:
            if found := (new if (group, name) in chosen else earlier).get(group, {}).get(name):
                groups.setdefault(group, {})[name] = found
        if chosen or _names(groups) != _names(earlier):
            archive.write(path, groups)
    return failures


def _names(groups):
    return {group: list(records) for group, records in groups.items()}
