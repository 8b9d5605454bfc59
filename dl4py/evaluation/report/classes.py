"""How good a classifier is, and where it goes wrong."""

import math
from collections.abc import Iterator

import numpy as np

from dl4py.evaluation import Evaluation
from dl4py.evaluation.report import charts
from dl4py.evaluation.report.parts import (
    Cell,
    Headline,
    Matrix,
    Picture,
    Section,
    Table,
    counted,
    percent,
)
from dl4py.evaluation.text import MOST_ROWS, listed

_Z_95 = 1.96


def verdict(evaluation: Evaluation, noun: str) -> Section:
    rows, right = evaluation.rows, int(evaluation.confusion.trace())
    present = evaluation.confusion.sum(axis=1)
    guessed, commonest = int(present.max()), listed([evaluation.class_names[present.argmax()]])
    text = f"The model chose the right class for {right:,} of {counted(rows, noun)}. "
    if right > guessed:
        text += (
            f"It made {counted(rows - right, 'mistake')}, where always answering with the "
            f"commonest class would make {rows - guessed:,}."
        )
    else:
        text += "That is no better than always answering with the commonest class."
    low, high = _wilson_interval(right, rows)
    headlines = [
        Headline(percent(right / rows), "Accuracy", "The share of rows given the right class."),
        Headline(
            percent(guessed / rows), "Baseline", f"The accuracy of always answering “{commonest}”."
        ),
        Headline(
            f"{math.floor(100 * low)}–{min(math.ceil(100 * high), 100)}%",
            "Likely range",
            "The accuracy to expect on more rows like these, with 95% confidence.",
        ),
    ]
    return Section("Result", text, headlines)


def _wilson_interval(right: int, rows: int) -> tuple[float, float]:
    centre = right + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(right * (rows - right) / rows + _Z_95**2 / 4)
    return max(centre - reach, 0) / (rows + _Z_95**2), (centre + reach) / (rows + _Z_95**2)


def details(evaluation: Evaluation) -> Iterator[Section]:
    yield _confusion(evaluation)
    yield _by_class(evaluation)


def _confusion(evaluation: Evaluation) -> Section:
    counts, names = evaluation.confusion, evaluation.class_names
    title = "Confusion matrix"
    text = "Which classes are taken for which. The diagonal is right; all else is a mistake."
    if len(names) <= MOST_ROWS:
        cells = [[Cell(n, n / max(sum(row), 1)) for n in row] for row in counts.tolist()]
        return Section(title, text, matrix=Matrix(names, cells))
    picture = Picture(
        f"All {len(names):,} classes",
        "Darker means more rows. Classes are in the order of the full list below, and beyond "
        f"{charts.MOST_POINTS} neighbours share a cell.",
        charts.heat_map(counts),
    )
    mistakes = [
        (names[actual], names[predicted], f"{counts[actual, predicted]:,}")
        for actual, predicted in _commonest_mistakes(evaluation)
    ]
    table = Table(("Actual", "Predicted", "Rows"), mistakes, "Commonest mistakes", text_columns=2)
    return Section(title, text, pictures=[picture], tables=[table] if mistakes else [])


def _commonest_mistakes(evaluation: Evaluation) -> list[tuple[int, int]]:
    counts = evaluation.confusion
    pairs = [(i, j) for i, j in np.argwhere(counts).tolist() if i != j]
    return sorted(pairs, key=lambda pair: -counts[pair])[: MOST_ROWS // 2]


def _by_class(evaluation: Evaluation) -> Section:
    figures = evaluation.per_class()
    predicted, present = evaluation.confusion.sum(axis=0), evaluation.confusion.sum(axis=1)
    columns = [
        np.where(rows > 0, figures[name], np.nan)
        for name, rows in (
            ("recall", present),
            ("precision", predicted),
            ("f1", present + predicted),
        )
    ]
    rows = [
        (name, f"{count:,}", *map(percent, shares))
        for name, count, *shares in zip(evaluation.class_names, present, *columns, strict=True)
    ]
    heads = ("Class", "Rows", "Recall", "Precision", "F1")
    tables = [Table(heads, rows)]
    if len(rows) > MOST_ROWS:
        weakest = [rows[i] for i in np.argsort(figures["f1"], kind="stable") if present[i]]
        tables = [
            Table(heads, weakest[: MOST_ROWS // 2], "Classes with the lowest F1"),
            Table(heads, rows, f"All {len(rows):,} classes", is_folded=True),
        ]
    text = (
        "Recall is the share of a class's rows that the model found. Precision is how often it "
        "was right when it named the class. F1 is high only when both are."
    )
    if np.isnan(columns).any():
        text += " A dash means that the class had no rows, or was never named."
    return Section("Each class", text, tables=tables)
