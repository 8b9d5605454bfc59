"""Putting the sections in order, and writing the file."""

import os
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

from dl4py.config.summary import LAYER_HEADS, effective_settings, layer_rows, spelled_groups
from dl4py.evaluation import Evaluation
from dl4py.evaluation.report import classes, targets
from dl4py.evaluation.report.facts import Result, RunReport
from dl4py.evaluation.report.images import image_sections
from dl4py.evaluation.report.learning import phase_sections
from dl4py.evaluation.report.parts import Section, Table, counted
from dl4py.formats.files import atomic_write

_ROWS = {
    "test": "Test rows were kept out of training, so they show how it does on new data.",
    "validation": (
        "Validation rows were kept out of training, but flatter a model that was chosen by them."
    ),
}


def write_report(path: str | os.PathLike[str], report: RunReport) -> None:
    """Write one HTML file, whole or not at all, that has no scripts and fetches nothing."""
    from jinja2 import StrictUndefined, Template

    template = Template(
        files(__package__).joinpath("page.html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    by_output = [_results(report, result) for result in report.results or [Result(None)]]
    verdicts = [verdict for verdict, *_ in by_output]
    details = [section for _, *sections in by_output for section in sections]
    images = list(image_sections(report))
    results = [*images, *details] if report.is_reconstruction else [*details, *images]
    blocks = {name.capitalize(): report.run.get(name) or {} for name in ("data", "trainer")}
    page = template.render(
        title=report.title,
        facts=_facts(report),
        sections=[*verdicts, *results, *phase_sections(report), _network(report)],
        settings=spelled_groups(blocks) | effective_settings(report.net.config),
    )
    with atomic_write(Path(path)) as file:
        # A title may come from a file name that is not valid Unicode.
        file.write(page.encode(errors="replace"))


def _facts(report: RunReport) -> list[str]:
    facts = [counted(report.net.config.parameter_count, "parameter")]
    if "updates" in report.metrics:
        facts.append(counted(report.metrics["updates"], "update"))
    if (seconds := report.metrics.get("seconds")) is not None:
        took = f"{seconds:.1f} seconds" if seconds < 100 else timedelta(seconds=round(seconds))
        facts.append(f"trained in {took}")
    return facts


def _results(report: RunReport, result: Result) -> list[Section]:
    """The verdict on one output, and then its details."""
    evaluation, counted_as = result.evaluation, f"{report.split} {result.unit}"
    if evaluation is None or not evaluation.rows:
        return [Section("Result", _why_unmeasured(report))]
    if isinstance(evaluation, Evaluation):
        verdict, details = classes.verdict(evaluation, counted_as), classes.details(evaluation)
    else:
        verdict = targets.verdict(evaluation, counted_as, result.is_reconstruction)
        details = targets.details(evaluation, result, report.image_shape)
    remark = f" Each {result.unit} counts as a row here." * (result.unit != "row")
    sections = [verdict._replace(text=f"{verdict.text}{remark} {_ROWS[report.split]}"), *details]
    suffix = f": {result.name}" if result.name else ""
    return [section._replace(title=section.title + suffix) for section in sections]


def _why_unmeasured(report: RunReport) -> str:
    if report.net.config.output_layer is None:
        return (
            "This network learns to describe its input and has no output layer, so there are no "
            "answers to mark right or wrong."
        )
    return (
        "No rows were kept out of training, so how well the model does on new data is unknown. "
        "To find out, set test_fraction or test_source under data."
    )


def _network(report: RunReport) -> Section:
    text = "Each row passes through these layers. Parameters are the numbers that training adjusts."
    table = Table(LAYER_HEADS, layer_rows(report.net.config), text_columns=2)
    return Section("The network", text, tables=[table])
