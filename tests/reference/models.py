"""Saved models in real DL4J. These need Java: see `jvm.available`."""

from pathlib import Path

from tests.reference import jvm
from tests.reference.batches import PARTS


def run_model(path, rows, release, normalize=False, repeats=0, dtype="float64"):
    """`.output` for `rows`, `.load_seconds`, and the `.seconds` of each of `repeats` more calls.

    `normalize` applies the model's own normalizer first. 0.9.1 computes in `dtype`, whatever
    the model holds; 1.0.0 computes in the model's.
    """
    job = {"kind": "run", "model": str(Path(path).resolve()), "features": rows}
    job |= {"normalize": normalize, "repeats": repeats}
    return jvm.succeed(release, [job], dtype=dtype, quick_start=not repeats)[0]


def continue_training(path, steps, release, dtype="float64"):
    """Fit more minibatches, such as a case's last steps; the first continues the model's epoch.

    Gives `.steps`, each with its `.scores` and `.params`, and the final `.updater_state`.
    """
    first_epoch = steps[0].get("epoch", 0)
    batches = [
        {name: step.get(name) for name in PARTS} | {"epoch": step.get("epoch", 0) - first_epoch}
        for step in steps
    ]
    job = {"kind": "train", "model": str(Path(path).resolve()), "batches": batches}
    job["want"] = ["steps", "step_params", "updater_state"]
    return jvm.succeed(release, [job], dtype=dtype)[0]
