"""Times dl4py against DL4J, Lightning, torch, scikit-learn, Keras, JAX and the bare products.

Each contender has its own process, on the same cores and the same rows. They take turns, an epoch
or a run of calls at a time, and are stopped between turns. The first turn warms up and is not
counted; the JVM warms up for longer. A Lightning epoch is timed from its start to the next one's,
within one fit, with the progress bar on a terminal. A contender whose error on held-out rows is
too large fails the run. That error is the share of wrong classes, or the squared error of a row,
or for given weights the largest gap from NumPy's answer.

It prints Markdown. It needs Linux, MNIST, and for all the peers dl4py[benchmark], a JDK and Maven.
"""

import json
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from benchmarks import machine, report
from benchmarks.jobs import GROUPS
from benchmarks.options import chosen, parse
from benchmarks.runner import Runner


def main() -> None:
    options = parse(__doc__)
    machine.keep_to(options.threads)
    machine.offer_gpu(options.gpu)
    if options.gpu and not machine.gpu_name():
        sys.exit("--gpu: torch finds no CUDA GPU")
    setting = machine.describe() | {"Rounds": str(options.rounds)}
    print("".join(f"- {name}: {value}\n" for name, value in setting.items()), flush=True)
    outcomes: list[report.Outcome] = []
    with closing(Runner()) as runner:
        for group, (title, _) in GROUPS.items():
            jobs = chosen(group, options)
            if jobs and group == "bf16" and not (machine.has_bf16() or options.jobs or options.gpu):
                print(f"### {title}\n\nSkipped: this CPU has no bf16 instructions.\n")
            elif jobs:
                found = [runner.outcome_of(job, options.rounds) for job in jobs]
                print(report.section(title, found), flush=True)
                outcomes += found
                if options.json:
                    save(options.json, setting, outcomes)
    print(report.conclusion(outcomes))
    if failed := [each.name for each in outcomes if any(r.failure for r in each.results.values())]:
        sys.exit(f"FAILED: a contender crashed or did not learn in {'; '.join(failed)}")


def save(path: Path, setting: dict[str, str], outcomes: list[report.Outcome]) -> None:
    jobs = [
        {
            "name": job.name,
            "batch": job.batch,
            "rows": job.rows,
            "results": {key: asdict(result) for key, result in results.items()},
            "targets": [verdict._asdict() for verdict in verdicts],
        }
        for job, results, verdicts in outcomes
    ]
    path.write_text(json.dumps({"setting": setting, "jobs": jobs}, indent=1))


if __name__ == "__main__":
    main()
