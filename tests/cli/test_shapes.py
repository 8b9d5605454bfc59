"""Sequences, images and graphs, from a run file to the table of predictions."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import dl4py

TRAINER = "trainer: {max_epochs: 2, enable_progress_bar: false}"
SEQUENCES = """
model:
  network:
    seed: 1
    layers: [{type: LSTM, nIn: 1, nOut: 4}, {type: RnnOutput, nOut: 2}]
data: {source: d/x/%d.csv, label_source: d/y/%d.csv, normalize: standardize, batch_size: 4}
"""
GRAPH = """
model:
  network:
    seed: 1
    inputs: [photo, visits]
    setInputTypes:
      - {type: convolutional, height: 3, width: 3, channels: 1}
      - {type: recurrent, size: 1}
    layers:
      - {type: Convolution, name: a, inputs: [photo], nOut: 2, kernelSize: 2}
      - {type: GlobalPooling, name: b}
      - {type: LSTM, name: c, inputs: [visits], nOut: 2}
      - {type: GlobalPooling, name: d}
      - {type: Output, name: kind, inputs: [b, d], nOut: 2}
      - {type: Output, name: price, inputs: [b, d], nOut: 1, activation: TANH, lossFunction: MSE}
  early_stopping: {patience: 3, monitor: val_price_rmse}
data:
  source: visits.csv
  sequence: house
  inputs: {photo: {source: photos.npy}, visits: [minutes]}
  outputs: {kind: sort, price: cost}
  validation_fraction: 0.25
"""
SEGMENTER = """
model:
  network:
    setInputType: {type: convolutional, height: 2, width: 3, channels: 1}
    layers: [{type: Convolution, nOut: 2, kernelSize: 1}, {type: CnnLoss, activation: SOFTMAX}]
data: {source: cells.npz}
"""
X = [np.linspace(1.5, 2.5 + index, 2 + index % 4)[:, None] for index in range(10)]


def train(cli, run):
    Path("run.yaml").write_text(run + TRAINER)
    cli("train --config run.yaml --out run")
    figures = json.loads(Path("run/metrics.json").read_text())["test"]
    return dl4py.load("run/model.ckpt"), figures, Path("run/report.html").read_text()


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize("by_step", [False, True])
def test_a_file_for_each_sequence(cli, by_step):
    Path("d/x").mkdir(parents=True)
    Path("d/y").mkdir()
    for index, x in enumerate(X):
        np.savetxt(f"d/x/{index}.csv", x)
        np.savetxt(f"d/y/{index}.csv", x > 3 if by_step else [index % 2], "%d")
    net, figures, report = train(cli, SEQUENCES)
    assert ("test steps" if by_step else "2 test rows") in report
    assert f"{figures['loss']:.6g}" in cli("test --ckpt_path run/model.ckpt")

    scaling = net.preprocessing.features
    outputs = [net.output((x.T[None] - scaling.mean) / scaling.std)[0, 1] for x in X]
    expected = torch.cat([each if by_step else each[-1:] for each in outputs])
    for command in ("run/model.ckpt d/x -", "--ckpt_path run/model.ckpt --data.source d/x"):
        predicted = table(cli(f"predict {command}"))
        assert list(predicted) == ["file", *["step"] * by_step, "class", "p(0)", "p(1)"]
        assert predicted["file"].unique().tolist() == [f"{index}.csv" for index in range(10)]
        np.testing.assert_allclose(predicted["p(1)"], expected, rtol=1e-5)


def test_a_graph_of_pictures_and_sequences(cli):
    houses = np.arange(10).repeat(list(map(len, X)))
    columns = {"house": houses + 100, "minutes": np.concatenate(X)[:, 0], "cost": houses / 10}
    pd.DataFrame(columns | {"sort": np.where(houses % 2, "old", "new")}).to_csv("visits.csv")
    photos = np.random.default_rng(0).random((10, 1, 3, 3))
    np.save("photos.npy", photos)
    net, figures, report = train(cli, GRAPH)
    assert {"loss", "kind_accuracy", "price_rmse"} <= figures.keys()
    assert "Result: kind" in report
    assert "Result: price" in report

    pairs = zip(photos, X, strict=True)
    expected = [net.output(photo[None], x.T[None])[1].item() for photo, x in pairs]
    for command in (
        "run/model.ckpt visits.csv - --input photo=photos.npy",
        "--ckpt_path run/model.ckpt --config run/config.yaml",
    ):
        predicted = table(cli(f"predict {command}"))
        assert list(predicted)[:3] == ["house", "kind.class", "kind.p(new)"]
        assert predicted["house"].tolist() == list(range(100, 110))
        np.testing.assert_allclose(predicted["price.cost"], expected, atol=1e-6)


def test_a_class_for_each_pixel(cli):
    x = np.random.default_rng(0).random((10, 2, 3))
    np.savez("cells.npz", x=x, y=x > 0.5)
    net, _, report = train(cli, SEGMENTER)
    assert "12 test pixels" in report
    assert 'alt="Filters"' in report
    predicted = table(cli("predict run/model.ckpt cells.npz -"))
    assert predicted[["row", "y", "x"]].values.tolist() == list(map(list, np.ndindex(10, 2, 3)))
    np.testing.assert_allclose(predicted["p(1)"], net.output(x[:, None])[:, 1].flatten(), rtol=1e-5)
