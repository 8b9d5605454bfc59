"""DL4J's integration tests: from its untrained model, through one pass, to its evaluation."""

import json

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import dl4py
from dl4py.optim.batch import Batch
from tests.conformance.checker import mean_gradient
from tests.models.published.files import array, error, file, shuffled_mnist

FOLDER = "dl4j-integration-tests"
PIECES = {"W": "weight", "RW": "recurrent_weight", "b": "bias"}


class Run:
    def __init__(self, name):
        self.folder = f"{FOLDER}/{name}"
        self.net = dl4py.load(self.file("Model_RANDOM_INIT_UNTRAINED.zip"))
        assert dl4py.read_config(self.file("config.mlc.json")) == self.net.config

    def file(self, name):
        return file(f"{self.folder}/{name}")

    def array(self, name):
        return array(f"{self.folder}/{name}")

    def output_error(self, *inputs):
        return max(
            error(self.net.output(x), self.array(f"predictions/output_{number}_0.bin"))
            for number, x in enumerate(inputs)
        )

    def gradient_error(self, x, y):
        """Of the flat vector, and of each array by its name. DL4J sums over the rows."""
        flat = len(x) * mean_gradient(self.net, Batch(x, y))
        errors = [error(flat, self.array("flattenedGradients.bin").ravel())]
        for path in self.file("gradients").iterdir():
            index, name = path.stem.split("_")
            ours = len(x) * self.net.layers[int(index)].get_parameter(PIECES[name]).grad
            errors.append(error(torch.atleast_2d(ours.t()), dl4py.read_array(path)))
        assert len(errors) == 1 + len(self.net.arrays())
        return max(errors)

    def score_error(self, x, y, batch_size):
        """Trains the network."""
        history = dl4py.fit(
            self.net, x, y, batch_size=batch_size, shuffle=False, enable_progress_bar=False
        )
        return error(history.scores, np.loadtxt(self.file("trainingCurve.csv"), delimiter=","))

    def parameter_errors(self):
        return (self.net.flat_params() - self.array("paramsPostTrain.bin").ravel()).abs()

    def saved(self, name):
        return json.loads(self.file(f"evaluation/{name}.json").read_text())

    def evaluate(self, x, y):
        """The rows that are right, with DL4J's confusion matrix, and the error of its ROC areas."""
        outputs = self.net.output(x)
        labels = F.one_hot(y, outputs.shape[1])
        evaluation, roc = dl4py.Evaluation(), dl4py.ROC()
        for each in evaluation, roc:
            each.update(labels, outputs)
        confusion = np.zeros_like(evaluation.confusion)
        for actual, (predicted, counts) in self.saved("0.Evaluation")["confusion"][
            "matrix"
        ].items():
            np.add.at(confusion[int(actual)], predicted, counts)
        assert evaluation.confusion.tolist() == confusion.tolist()
        curves = self.saved("1.ROCMultiClass")["underlying"]
        areas = roc.per_class().items()
        gap = max(error(ours, [curve[name] for curve in curves]) for name, ours in areas)
        return evaluation.confusion.trace(), gap


def moon(part):
    rows = np.loadtxt(file(f"{FOLDER}/data/moon_data_{part}.csv"), delimiter=",")
    return torch.tensor(rows[:, 1:]).float(), torch.tensor(rows[:, 0]).long()


def test_moon():
    run, (x, y) = Run("MLPMoon"), moon("eval")
    assert run.output_error(x[:1], x[:10]) < 1e-6
    assert run.gradient_error(x[:5], y[:5]) < 1e-6
    assert run.score_error(*moon("train"), batch_size=32) < 1e-6
    assert run.parameter_errors().max() < 1e-6
    assert run.evaluate(x, y) == (778, pytest.approx(0, abs=1e-5))


def test_dense_mnist():
    run, (x, y) = Run("MLPMnist"), shuffled_mnist()
    assert run.output_error(x[:1], x[:10]) < 1e-6
    assert run.gradient_error(x[:10], y[:10]) < 1e-6
    assert run.score_error(x[:512], y[:512], batch_size=16) < 1e-4
    # Where a weight is near zero, rounding decides the sign of its l1 term.
    assert run.parameter_errors().median() < 1e-7
    assert (run.parameter_errors() > 1e-4).float().mean() < 1e-3
    assert run.evaluate(x[:160], y[:160]) == (110, pytest.approx(0, abs=1e-5))


def test_lenet():
    run, (x, y) = Run("LenetMnist"), shuffled_mnist()
    assert run.output_error(x[:1], x[8:16]) < 1e-6
    assert run.score_error(x, y, batch_size=16) < 1e-5


def control_charts(part, count):
    """[N, 1, 60], standardized by the training series' mean and deviation."""
    x, y = (
        torch.tensor(np.array([np.loadtxt(folder / f"{row}.csv") for row in range(count)]))
        for folder in (file(f"{FOLDER}/data/uci_seq/{part}/{of}") for of in ("features", "labels"))
    )
    return ((x[:, None] - 28.979778) / 10.498714).float(), y.long()


def test_sequence_classifier():
    run, (x, y) = Run("RnnCsvSequenceClassification1"), control_charts("train", 101)
    assert run.output_error(x[:10]) < 1e-6
    assert run.gradient_error(x[:10], y[:10]) < 1e-5
    assert run.score_error(x, y, batch_size=10) < 1e-5
    assert run.parameter_errors().max() < 2e-5
    assert run.evaluate(*control_charts("test", 150)) == (90, pytest.approx(0, abs=1e-5))
