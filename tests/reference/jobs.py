"""A job for the harness, and how its result becomes a record."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from tests.reference import archive, jvm
from tests.reference.batches import batches, time_steps
from tests.reference.recordings import Record

PROBES = ["forward", "gradient", "steps", "step_params", "updater_state"]


class Job(NamedTuple):
    group: str
    name: str
    fields: dict  # what Harness.java is given
    finish: Callable = dict  # from its result to what is kept
    dtype: str = "float64"
    may_fail: bool = False

    @property
    def digest(self):
        return hashlib.sha256(jvm.as_json(self.fields).encode()).hexdigest()[:12]

    def is_in(self, groups):
        """Whether it has been recorded as it now stands."""
        return groups.get(self.group, {}).get(self.name, {}).get("digest") == self.digest


def training(group, case, old, kept_steps=None, **options):
    """Probe and train a case, and keep each result together with what it was given."""
    given = {"kind": "train", "source": case.source(old), "batches": batches(case), "want": PROBES}
    given |= {"params_seed": case.seed, "params_scale": case.scale} if case.scale else {}
    given |= {"time_steps": time_steps(case)} if case.time_steps else {}
    given |= {"save_after": 5} if case.saved else {}
    given |= {"differs": case.faults()} | case.extra

    def finish(result):
        result.pop("final_params", None)
        steps = zip(given["batches"], result.get("steps", []), strict=False)
        result["steps"] = [batch | step for batch, step in steps] or given["batches"][:1]
        for count, step in enumerate(result.steps, 1):
            if kept_steps and count not in kept_steps:
                step.pop("params", None)
        if "time_steps" in result:
            pieces = zip(given["time_steps"], result.time_steps, strict=True)
            result["time_steps"] = [piece | {"output": output} for piece, output in pieces]
        if "model" in result:
            result["model"] = archive.without_times(result.model)
            result.update(saved_after=given["save_after"], normalizer=given.get("normalizer"))
        facts = {"differs": case.faults(), "own_params": not case.scale}
        return result | facts | {"source": given["source"]}

    return Job(group, case.name, given, finish, **options)


def run(release, jobs):
    """`{group: {name: record}}`, and a line for each job that should not have failed."""
    groups, failures = {}, []
    for dtype in sorted({job.dtype for job in jobs}):
        share = [job for job in jobs if job.dtype == dtype]
        results = jvm.submit(release, [job.fields | {"name": job.name} for job in share], dtype)
        for job, result in zip(share, results, strict=True):
            names = {"name": job.name, "release": release, "id": f"{release}/{job.name}"}
            trace = [line for line in result.pop("trace", []) if "deeplearning4j" in line]
            if "error" in result and not job.may_fail:
                failures.append("\n    at ".join([f"{names['id']}: {result.error}", *trace[:4]]))
            else:
                names["digest"] = job.digest
                groups.setdefault(job.group, {})[job.name] = Record(job.finish(result), **names)
    return groups, failures
