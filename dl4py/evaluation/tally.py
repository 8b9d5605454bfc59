"""The evaluation of one of a network's outputs, batch by batch."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.config.preprocessing import Preprocessing
from dl4py.data.normalizers import revert
from dl4py.data.ports import Outlet
from dl4py.data.prediction import class_scores
from dl4py.evaluation.classification import Evaluation
from dl4py.evaluation.regression import RegressionEvaluation
from dl4py.evaluation.report.facts import Examples, Result

EXAMPLES_KEPT = 2000
_VALUES_KEPT = 2**22
_UNITS = {1: "row", 2: "step", 3: "pixel", 4: "voxel"}


class Tally:
    """Each step or pixel that is not masked counts as a row does. The first rows are kept."""

    def __init__(self, outlet: Outlet, saved: Preprocessing, dl4j: Literal["0.9", "1.0"]) -> None:
        self.outlet, self.saved, self.dl4j = outlet, saved, dl4j
        self.name = outlet.name if outlet.is_one_of_several else ""
        self.unit = "row" if saved.last_step else _UNITS[outlet.rank]
        self.evaluation: Evaluation | RegressionEvaluation | None = None
        self._is_reconstruction = False
        self._examples: list[tuple[Tensor, ...]] = []

    def update(self, x: Tensor, labels: Tensor, outputs: Tensor, mask: Tensor | None) -> None:
        """All as the network has them. `x` is its first input."""
        is_copy, scaling = labels is x, self.saved.labels
        if is_copy and not self.outlet.is_sequence:
            counted = self._counted(mask, outputs[:, :1].flatten(1))
            self.add_copies(x, revert(scaling, labels), revert(scaling, outputs), counted)
            return
        self._is_reconstruction = is_copy
        counted = self._counted(mask, outputs)
        labels, outputs = (self._as_rows(each, outputs)[counted] for each in (labels, outputs))
        self.evaluation = self.evaluation or self._evaluation_for(labels)
        if isinstance(self.evaluation, Evaluation):
            labels, outputs = self._as_classes(labels, outputs)
        else:
            labels, outputs = revert(scaling, labels), revert(scaling, outputs)
        # Only rows that are one example each can be shown beside their inputs.
        is_aligned = self.outlet.rank == 1 and x.ndim != 3 and mask is None
        self._add(x if is_aligned and len(x) == len(labels) else labels[:, :0], labels, outputs)

    def add_copies(
        self, x: Tensor, originals: Tensor, copies: Tensor, counted: Tensor | slice = slice(None)
    ) -> None:
        """Whole rows or images in their own units, beside their reconstructions."""
        self._is_reconstruction, self.unit = True, "row"
        if self.outlet.channels_last:
            originals, copies = originals.movedim(-1, 1), copies.movedim(-1, 1)
        names = self.saved.output_names(originals[0].numel())
        self.evaluation = self.evaluation or RegressionEvaluation(names)
        self._add(x[counted], originals.flatten(1)[counted], copies.flatten(1)[counted])

    def _as_rows(self, given: Tensor, outputs: Tensor) -> Tensor:
        """[rows, columns], from the outputs' layout, or from that without its columns."""
        if outputs.ndim == 2:
            return given.reshape(len(outputs), -1)
        if given.ndim < outputs.ndim:
            return given.reshape(-1, 1)
        return self.outlet.by_place(given).flatten(0, -2)

    def _counted(self, mask: Tensor | None, outputs: Tensor) -> Tensor | slice:
        if mask is None:
            return slice(None)
        if outputs.ndim == 2:
            return mask.reshape(len(outputs), -1).any(1)
        mask = self.outlet.by_place(mask).any(-1) if mask.ndim == outputs.ndim else mask != 0
        places = self.outlet.by_place(outputs).shape[:-1]
        return mask.reshape(*mask.shape, *[1] * (len(places) - mask.ndim)).expand(places).flatten()

    def _evaluation_for(self, labels: Tensor) -> Evaluation | RegressionEvaluation:
        if self.saved.class_names or self.outlet.is_softmax or not labels.is_floating_point():
            return Evaluation(self.saved.class_names, dl4j=self.dl4j)
        return RegressionEvaluation(self.saved.output_names(labels.shape[1]))

    def _as_classes(self, labels: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Labels and outputs with one column for each class."""
        if outputs.shape[1] == 1:
            outputs, labels = class_scores(self.outlet, outputs), labels > 0.5
        if labels.shape != outputs.shape:
            labels = F.one_hot(labels.flatten().long(), outputs.shape[1])
        return labels, outputs

    def _add(self, x: Tensor, labels: Tensor, outputs: Tensor) -> None:
        assert self.evaluation
        most = min(EXAMPLES_KEPT, max(1, _VALUES_KEPT // max(1, x.shape[1:].numel())))
        if (room := most - self.evaluation.rows) > 0:
            self._examples.append(tuple(each[:room].cpu().clone() for each in (x, labels, outputs)))
        self.evaluation.update(labels.cpu().double(), outputs.cpu().double())

    def metrics(self) -> dict[str, float]:
        return self.evaluation.metrics() if self.evaluation else {}

    def stats(self) -> str:
        assert self.evaluation, "there are no statistics before the first batch"
        heading = f"Output {self.name}:\n" if self.name else ""
        remark = f"Each {self.unit} counts as a row.\n" if self.unit != "row" else ""
        return heading + remark + self.evaluation.stats()

    def result(self) -> Result:
        x, labels, outputs = (torch.cat(parts) for parts in zip(*self._examples, strict=True))
        examples = Examples(x, labels, outputs, self._is_reconstruction)
        return Result(self.evaluation, examples, self.name, self.unit)
