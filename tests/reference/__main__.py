"""python -m tests.reference: record real DL4J, draw random networks, or run a saved model."""

import argparse
import sys
from pathlib import Path

import numpy as np

from tests.reference import jvm
from tests.reference.models import run_model
from tests.reference.random_networks import record_random
from tests.reference.record import record
from tests.reference.recordings import RELEASES, TABLES


def _record(options):
    releases = [options.release] if options.release else RELEASES
    tables = [options.table] if options.table else TABLES
    runs = (record(release, table, options.only) for release in releases for table in tables)
    return [line for failures in runs for line in failures]


def _random(options):
    tables = [options.table] if options.table else TABLES
    runs = (record_random(table, options.count, options.seed, options.out) for table in tables)
    return [line for failures in runs for line in failures]


def _run(options):
    is_array = options.rows.suffix == ".npy"
    rows = np.load(options.rows) if is_array else np.loadtxt(options.rows, delimiter=",", ndmin=2)
    result = run_model(
        options.model, rows, options.release, options.normalize, repeats=20, dtype=options.dtype
    )
    np.savetxt(sys.stdout, result.output, fmt="%.17g", delimiter=",")
    timing = f"{len(rows)} rows in {1000 * np.median(result.seconds):.3f} ms (median of 20)"
    print(f"Loaded in {result.load_seconds:.2f} s; {timing}", file=sys.stderr)
    return []


def _parser():
    parser = argparse.ArgumentParser("python -m tests.reference")
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("record", help="regenerate the committed recordings")
    command.add_argument("--release", choices=RELEASES)
    command.add_argument("--table", choices=TABLES)
    command.add_argument("--only", default="", help="a pattern for the GROUP/NAME to run again")
    command.set_defaults(action=_record)
    command = commands.add_parser("random", help="record networks with random options")
    command.add_argument("--table", choices=TABLES)
    command.add_argument("--count", type=int, default=100, help="of each table")
    command.add_argument("--seed", type=int, required=True)
    command.add_argument("--out", type=Path, required=True)
    command.set_defaults(action=_random)
    command = commands.add_parser("run", help="print a saved model's outputs, and time it")
    command.add_argument("model", type=Path)
    command.add_argument("rows", type=Path, help="a .npy file, or a CSV of numbers alone")
    command.add_argument("--release", choices=RELEASES, required=True)
    command.add_argument("--normalize", action="store_true", help="apply the model's normalizer")
    command.add_argument("--dtype", choices=["float32", "float64"], default="float64")
    command.set_defaults(action=_run)
    return parser


if __name__ == "__main__":
    arguments = _parser().parse_args()
    try:
        sys.exit("\n".join(arguments.action(arguments)) or None)
    except (jvm.HarnessError, OSError) as failure:
        sys.exit(str(failure))
