"""How close predicted numbers are, or an autoencoder's copies."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dl4py.evaluation import RegressionEvaluation
from dl4py.evaluation.batch import Floats
from dl4py.evaluation.report import charts
from dl4py.evaluation.report.facts import Examples, Result
from dl4py.evaluation.report.parts import (
    Headline,
    Picture,
    Section,
    Table,
    counted,
    number,
    percent,
)
from dl4py.evaluation.text import MOST_ROWS, listed

Order = NDArray[np.intp]

MOST_PLOTTED = 4
_EXPLAINED = "100% is perfect; 0% is no better than the baseline (R²)."


def verdict(evaluation: RegressionEvaluation, noun: str, is_reconstruction: bool) -> Section:
    figures = _figures(evaluation)
    rows = counted(evaluation.rows, noun)
    if is_reconstruction:
        error, baseline = figures["mse"].sum(), figures["variance"].sum()
        explained = 1 - error / baseline if baseline else np.nan
        text = f"The network squeezed each of {rows} into a code, and rebuilt it from that code."
        headlines = [
            Headline(number(error), "Squared error", "Of a row's copy, summed over its columns."),
            Headline(number(baseline), "Baseline", "The error of using the average row as a copy."),
        ]
    elif len(evaluation.column_names) == 1:
        (explained,), name = figures["r_squared"], listed(evaluation.column_names)
        text = f"On {rows}, the model missed “{name}” by {number(figures['mae'][0])} on average."
        headlines = [
            Headline(
                number(figures["rmse"][0]),
                "Typical error",
                "In the target's own units. Large misses count for more (RMSE).",
            ),
            Headline(
                number(np.sqrt(figures["variance"][0])),
                "Baseline",
                "The typical error of always answering with these rows' average.",
            ),
        ]
    else:
        shares = figures["r_squared"]
        varying = shares[np.isfinite(shares)]
        explained = varying.mean() if len(varying) else np.nan
        text = f"The model predicted {len(shares):,} targets, which count alike here, for {rows}."
        headlines = [
            Headline(
                f"{(varying > 0).sum():,} of {len(shares):,}",
                "Targets that beat the baseline",
                "The baseline always answers with these rows' average.",
            )
        ]
    headlines.append(Headline(percent(explained), "Variation explained", _EXPLAINED))
    return Section("Result", f"{text} {_against_baseline(explained)}", headlines)


def _against_baseline(explained: float) -> str:
    if not np.isfinite(explained):
        return "The actual values do not vary, so there is no variation to explain."
    if explained <= 0:
        return "It does no better than always answering with the average."
    return f"It accounts for {percent(explained)} of the variation from row to row."


def _figures(evaluation: RegressionEvaluation) -> dict[str, Floats]:
    """With the labels' variance, which is the squared error of answering with their mean."""
    return evaluation.per_column() | {"variance": evaluation._spread[0] / evaluation.rows}


def details(
    evaluation: RegressionEvaluation, result: Result, image_shape: tuple[int, ...] | None
) -> Iterator[Section]:
    examples, is_copy = result.examples, result.is_reconstruction
    figures = _figures(evaluation)
    worst_first = np.argsort(-figures["mse"] if is_copy else figures["r_squared"], kind="stable")
    if examples and len(examples.labels):
        yield _row_errors(examples) if is_copy else _residuals(evaluation, examples, worst_first)
    if not (is_copy and image_shape):
        yield _by_column(evaluation, "column" if is_copy else "target", worst_first)


def _as_arrays(examples: Examples) -> list[Floats]:
    both = (examples.labels, examples.outputs)
    return [values.detach().double().reshape(len(values), -1).numpy() for values in both]


def _row_errors(examples: Examples) -> Section:
    actual, copies = _as_arrays(examples)
    errors = np.square(actual - copies).sum(axis=1)
    median, high = np.quantile(errors, [0.5, 0.95])
    picture = Picture(
        "Squared error by row",
        f"Of {counted(len(errors), 'row')}, half are at or below {number(median)}, "
        f"and 95% at or below {number(high)}.",
        charts.histogram(errors, "Squared error"),
    )
    text = "Rows that the network rebuilds badly are unlike those it learned from."
    return Section("Unusual rows", text, pictures=[picture])


def _residuals(evaluation: RegressionEvaluation, examples: Examples, order: Order) -> Section:
    actual, predicted = _as_arrays(examples)
    text = "Each dot is one row."
    if len(actual) < evaluation.rows:
        text += f" {len(actual):,} of the {evaluation.rows:,} rows are shown."
    if len(order) > MOST_PLOTTED:
        text += f" These are the {MOST_PLOTTED} targets that are predicted least well."
    pictures = []
    for column in sorted(order[:MOST_PLOTTED]):
        name, pair = evaluation.column_names[column], (actual[:, column], predicted[:, column])
        pictures += [
            Picture(
                f"Predicted and actual: {name}",
                "Perfect predictions lie on the line.",
                charts.predicted_against_actual(*pair),
            ),
            Picture(
                f"Misses: {name}",
                "An even band is good. A slope or a curve is a pattern that the model missed.",
                charts.residuals(*pair),
            ),
        ]
    return Section("Residuals", text, pictures=pictures)


def _by_column(evaluation: RegressionEvaluation, noun: str, order: Order) -> Section:
    figures = _figures(evaluation)
    errors = np.column_stack([figures["mae"], figures["rmse"], np.sqrt(figures["variance"])])
    rows = [
        (name, *map(number, values), percent(explained))
        for name, values, explained in zip(
            evaluation.column_names, errors, figures["r_squared"], strict=True
        )
    ]
    heads = (noun.capitalize(), "Average miss", "Typical error", "Baseline", "Explained")
    tables = [Table(heads, rows)]
    if len(rows) > MOST_ROWS:
        tables = [
            Table(heads, [rows[i] for i in order[: MOST_ROWS // 2]], f"The weakest {noun}s"),
            Table(heads, rows, f"All {len(rows):,} {noun}s", is_folded=True),
        ]
    text = (
        "The average miss (MAE) counts all misses alike; the typical error (RMSE) counts large "
        "ones for more. The baseline is the typical error of always answering with the average."
    )
    if not np.isfinite(figures["r_squared"]).all():
        text += f" A dash means that the {noun} does not vary."
    return Section(f"Each {noun}", text, tables=tables)
