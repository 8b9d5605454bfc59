"""What a finished run adds to its folder."""

import json
from typing import Any

from dl4py.evaluation.report import RunReport, write_report
from dl4py.formats.files import write_text
from dl4py.nn import Network
from dl4py.training.recorder import RunRecorder
from dl4py.training.scoring import OutputScorer


def write_results(
    recorder: RunRecorder, net: Network, totals: dict[str, Any], scorers: dict[str, OutputScorer]
) -> None:
    """`scorers` are by split. `metrics.json` comes last, and so marks the run as finished."""
    folder, history = recorder.folder.path, recorder.history
    metrics = totals | {split: scorer.metrics() for split, scorer in scorers.items()}
    split = "test" if "test" in scorers else "validation"
    results = [tally.result() for tally in scorers[split].tallies] if scorers else []
    run = recorder.run | {"trainer": _without_arguments(recorder.run["trainer"])}
    title = folder.resolve().name
    report = RunReport(title, net, run, history.curve, history.epochs, metrics, split, results)
    write_report(folder / "report.html", report)
    write_text(folder / "metrics.json", json.dumps(metrics, indent=2) + "\n")


def _without_arguments(option: Any) -> Any:
    """Reports get passed around, and a logger's arguments may hold its key."""
    if isinstance(option, list):
        return [_without_arguments(each) for each in option]
    if isinstance(option, dict):
        named = {key: _without_arguments(value) for key, value in option.items()}
        return option.get("class_path", named)
    return option
