"""python -m tests.conformance TABLE [PATTERN]: record what has changed, and print distances."""

import argparse
import logging
import re
import sys
import traceback

from tests.conformance import checker
from tests.conformance.excuses import limit
from tests.reference import jvm, recordings
from tests.reference.record import record


def _report(case, dtype, options):
    """Prints one line, with `!` after a distance that is too large and `~` after an excused one."""
    words, agrees, tolerance = [], True, checker.TOLERANCES[dtype]
    try:
        config = checker.config_of(case, options.source)
        for thing, gap in checker.measure(case, dtype, config):
            mark = "!" if gap > limit(case, thing, tolerance) else "~" * (gap > tolerance)
            agrees &= mark != "!"
            words.append(f"{thing} {gap:.0e}{mark}")
            if (thing, mark) == ("activations", "!"):
                gaps = checker.activation_distances(checker.network_of(case, dtype, config), case)
                words.append(f"at {[name for name, gap in gaps.items() if gap > tolerance]}")
    except Exception:
        agrees = False
        words.append("\n" + traceback.format_exc(limit=-options.frames))
    if not (agrees and options.quiet):
        print("ok  " if agrees else "FAIL", case.id, *words, sep="  ", flush=True)
    return agrees


def _parser():
    parser = argparse.ArgumentParser("python -m tests.conformance")
    parser.add_argument("table", choices=recordings.TABLES)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the names of cases")
    parser.add_argument("--release", choices=recordings.RELEASES)
    parser.add_argument("--float32", action="store_true", help="replay in single precision")
    parser.add_argument("--source", action="store_true", help="read the Java, not DL4J's JSON")
    parser.add_argument("--quiet", action="store_true", help="print only the cases that fail")
    parser.add_argument("--frames", type=int, default=1, help="of each traceback")
    return parser


def main(options):
    refused = []
    for release in [options.release] if options.release else recordings.RELEASES:
        if options.table != "dense" and jvm.available():
            refused += record(release, options.table, options.only, changed_only=True)
    for line in refused:
        print("DL4J", line, sep="  ")
    dtype = list(checker.TOLERANCES)[options.float32]
    cases = recordings.cases(options.release, table=options.table)
    chosen = [case for case in cases if re.search(options.only, f"cases/{case.name}")]
    agreed = sum(_report(case, dtype, options) for case in chosen)
    print(f"{agreed} of {len(chosen)} agree; DL4J refused {len(refused)}")
    return bool(refused) or agreed < len(chosen)


if __name__ == "__main__":
    logging.disable()
    sys.exit(main(_parser().parse_intermixed_args()))
