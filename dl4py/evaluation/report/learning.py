"""The curves of each phase."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from dl4py.evaluation.batch import Floats
from dl4py.evaluation.report import charts
from dl4py.evaluation.report.charts import BLUE, ORANGE, Line
from dl4py.evaluation.report.facts import RunReport
from dl4py.evaluation.report.parts import Picture, Section, counted
from dl4py.optim.phases import FineTuning

Epochs = Sequence[tuple[str, int, int, Mapping[str, float]]]

_BY_EPOCH = {
    "accuracy": ("Accuracy", "The share of rows given the right class. Higher is better."),
    "squared_error": ("Squared error", "For each row, summed over its columns. Lower is better."),
    "reconstruction_error": (
        "Reconstruction error",
        "How far the layer's copy of its input is from the input. Lower is better.",
    ),
    "pseudo_likelihood": (
        "Pseudo-likelihood",
        "How well the layer predicts one input from all the others. Nearer to zero is better.",
    ),
    "free_energy_gap": (
        "Free energy gap",
        "A gap that keeps growing means that the layer is memorizing its training rows.",
    ),
}
_FINE_TUNING = (
    "The whole network learns its task. An epoch is one pass over the training rows; an update "
    "is one adjustment of the network."
)
_PRETRAINING = "This layer learns by itself, without labels, to describe what reaches it."


def phase_sections(report: RunReport) -> Iterator[Section]:
    scores = _scores_by_phase(report.curve)
    phases = dict.fromkeys([*scores, *(epoch[0] for epoch in report.epochs)])
    for phase in phases:
        epochs = [epoch for epoch in report.epochs if epoch[0] == phase]
        steps, values = scores.get(phase, np.empty((2, 0)))
        pictures = [*_loss(steps, values, epochs), *_by_epoch(epochs)]
        if pictures:
            is_last = phase == FineTuning.name
            title = "Training" if is_last and len(phases) == 1 else phase.capitalize()
            text = _FINE_TUNING if is_last else _PRETRAINING
            if epochs:
                text += f" It ran for {counted(len(epochs), 'epoch')}."
            yield Section(title, text, pictures=pictures)


def _scores_by_phase(curve: Sequence[tuple[int, str, float]]) -> dict[str, Floats]:
    """Steps and scores, as [2, N]."""
    scores: dict[str, Floats] = {}
    for phase, group in groupby(curve, itemgetter(1)):
        points = list(group)
        columns = [np.fromiter(map(itemgetter(i), points), np.float64) for i in (0, 2)]
        scores[phase] = np.hstack([scores.get(phase, np.empty((2, 0))), columns])
    return scores


def _loss(steps: Floats, scores: Floats, epochs: Epochs) -> Iterator[Picture]:
    ends = [step for _, _, step, _ in epochs]
    training = Line("Training", BLUE, steps + 1, scores)
    if not len(steps):
        training = _line("Training", BLUE, ends, epochs, "train_loss")
    if lines := _drawable(training, _line("Validation", ORANGE, ends, epochs, "val_loss")):
        caption = "The error that training tries to lower."
        if len(steps) > charts.MOST_POINTS:
            caption += " Nearby updates are averaged; the band shows their range."
        if len(lines) > 1:
            caption += " If validation rises while training falls, the network is memorizing."
        yield Picture("Loss", caption, charts.curves(lines, "Update"))


def _by_epoch(epochs: Epochs) -> Iterator[Picture]:
    numbers = [number + 1 for _, number, _, _ in epochs]
    for key, title, caption in _figures_in(epochs):
        lines = _drawable(
            _line("Training", BLUE, numbers, epochs, f"train_{key}"),
            _line("Validation", ORANGE, numbers, epochs, f"val_{key}"),
            _line("Between validation and training", ORANGE, numbers, epochs, key),
        )
        if lines:
            yield Picture(title, caption, charts.curves(lines, "Epoch", key.endswith("accuracy")))


def _figures_in(epochs: Epochs) -> Iterator[tuple[str, str, str]]:
    """Those of a graph's outputs have the output's name before theirs."""
    logged = dict.fromkeys(name for *_, metrics in epochs for name in metrics)
    for key, (title, caption) in _BY_EPOCH.items():
        yield key, title, caption
        for name in logged:
            if found := re.fullmatch(f"val_(.+)_{key}", name):
                yield f"{found[1]}_{key}", f"{title}: {found[1]}", caption


def _line(name: str, color: str, x: list[int], epochs: Epochs, key: str) -> Line:
    y = [metrics.get(key) for *_, metrics in epochs]
    return Line(name, color, np.array(x, np.float64), np.array(y, np.float64))


def _drawable(*lines: Line) -> list[Line]:
    return [line for line in map(Line.drawable, lines) if len(line.x)]
