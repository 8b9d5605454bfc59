"""Sequences in lists and arrays. What is expected is padded by hand, or is each sequence alone."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

import dl4py
from dl4py import ConfigError
from tests.data.helpers import fitted, prepared, written

LSTM = "{type: LSTM, nIn: 2, nOut: 5, activation: TANH}"
BY_STEP = written(LSTM, "{type: RnnOutput, nOut: 3}")
POOLED = written(LSTM, "{type: GlobalPooling, poolingType: AVG}", "{type: Output, nOut: 3}")
TOKENS = written(
    "{type: EmbeddingSequence, nIn: 5, nOut: 4}", "{type: GlobalPooling}", "{type: Output, nOut: 2}"
)
LENGTHS = [4, 1, 6, 2, 6, 5]
RANDOM = np.random.default_rng(0)
X = [RANDOM.normal(5, 3, (length, 2)).astype(np.float32) for length in LENGTHS]
STEP_CLASSES = [RANDOM.integers(3, size=length) for length in LENGTHS]
CLASSES = np.array([0, 1, 2, 2, 1, 0])
MASK = np.arange(6) < np.array(LENGTHS)[:, None]


def padded(sequences, filler=0):
    """[N, F, T], or [N, T]."""
    array = np.full((6, 6, *sequences[0].shape[1:]), filler, sequences[0].dtype)
    array[MASK] = np.concatenate(sequences)
    return np.moveaxis(array, 1, -1)


def alone(net, x):
    return net.output(x.T[None])[0]


def test_a_list_trains_as_the_padded_array_does_whatever_the_padding_holds():
    options = {"normalize": "standardize", "epochs": 2, "batch_size": 4}
    net, _ = fitted(BY_STEP, X, STEP_CLASSES, **options)
    arrays = padded(X, np.nan), padded(STEP_CLASSES, -1)
    other, _ = fitted(BY_STEP, *arrays, feature_mask=MASK, **options)
    torch.testing.assert_close(net.flat_params(), other.flat_params())
    for scaling in (net.preprocessing.features, other.preprocessing.features):
        np.testing.assert_allclose(scaling.mean, np.concatenate(X).mean(0), rtol=1e-5)
        np.testing.assert_allclose(scaling.std, np.concatenate(X).std(0), rtol=1e-5)


def test_a_loader_brings_its_masks():
    arrays = padded(X), padded(STEP_CLASSES), MASK, MASK
    loader = DataLoader(TensorDataset(*map(torch.tensor, arrays)), batch_size=4)
    net, _ = fitted(BY_STEP, loader)
    other, _ = fitted(BY_STEP, X, STEP_CLASSES, batch_size=4, shuffle=False)
    torch.testing.assert_close(net.flat_params(), other.flat_params())


def test_one_label_counts_at_the_last_real_step():
    start = dl4py.translate(BY_STEP)
    losses = [-alone(start, x)[y, -1].log() for x, y in zip(X, CLASSES, strict=True)]
    net, history = fitted(BY_STEP, X, CLASSES)
    assert history.scores == pytest.approx([np.mean(losses)], rel=1e-5)
    expected = torch.stack([alone(net, x)[:, -1] for x in X])
    torch.testing.assert_close(dl4py.predict(net, X), expected)


def test_padding_is_not_evaluated():
    net, history = fitted(BY_STEP, X, STEP_CLASSES, validation=(X, STEP_CLASSES))
    chosen = np.concatenate([alone(net, x).argmax(0) for x in X])
    accuracy = (chosen == np.concatenate(STEP_CLASSES)).mean()
    assert history.epochs[-1].metrics["val_accuracy"] == pytest.approx(accuracy)


def test_targets_of_steps_are_scaled_and_come_back_in_their_units():
    config = written(LSTM, "{type: RnnOutput, nOut: 1, activation: IDENTITY, lossFunction: MSE}")
    y = [1000 * x[:, 0] for x in X]
    scaling = {"type": "standardize", "labels": True}
    net, history = fitted(config, X, y, normalize=scaling, validation=(X, y))
    assert net.preprocessing.labels.mean == pytest.approx([np.concatenate(y).mean()])
    misses = torch.cat(dl4py.predict(net, X))[:, 0].numpy() - np.concatenate(y)
    assert history.epochs[-1].metrics["val_mae"] == pytest.approx(abs(misses).mean(), rel=1e-4)


@pytest.mark.parametrize("config", [BY_STEP, POOLED])
def test_a_prediction_does_not_depend_on_its_neighbours(config):
    net = dl4py.translate(config)
    listed, masked = dl4py.predict(net, X), dl4py.predict(net, padded(X, 99), mask=MASK)
    for x, *answers in zip(X, listed, masked, strict=True):
        for answer in answers:
            torch.testing.assert_close(answer, alone(net, x).t())


def test_a_window_that_reaches_into_padding_gives_no_step():
    config = written(
        "{type: Convolution1D, nIn: 2, nOut: 4, kernelSize: 2}", "{type: RnnOutput, nOut: 3}"
    )
    net, long = dl4py.translate(config), [x for x in X if len(x) > 1]
    for x, answer in zip(long, dl4py.predict(net, long), strict=True):
        torch.testing.assert_close(answer, alone(net, x).T)
    with pytest.raises(ConfigError, match="too short"):
        dl4py.predict(net, X)


def test_an_array_may_have_time_on_either_axis():
    net, x = dl4py.translate(POOLED), torch.randn(3, 2, 7)
    for given in (x, x.mT, list(x.mT), list(x)):
        torch.testing.assert_close(dl4py.predict(net, given), net.output(x))


def test_a_table_of_steps_is_grouped_by_its_column():
    table = pd.DataFrame(np.concatenate(X), columns=["a", "b"])
    table["who"], table["kind"] = np.repeat(list("fedcba"), LENGTHS), np.repeat(CLASSES, LENGTHS)
    interleaved = table.iloc[np.argsort(table.groupby("who").cumcount(), kind="stable")]
    net, _ = fitted(POOLED, interleaved, "kind", sequence="who")
    other, _ = fitted(POOLED, X, CLASSES)
    torch.testing.assert_close(net.flat_params(), other.flat_params())
    tables = [part[["b", "a"]] for _, part in table.groupby("who", sort=False)]
    for given in (table, tables):
        torch.testing.assert_close(dl4py.predict(net, given), dl4py.predict(other, X))


def test_indices_reach_an_embedding_unscaled():
    x = [[4, 0, 2], [1], [3, 3]]
    net, _ = fitted(TOKENS, x, [0, 1, 0], normalize="standardize")
    torch.testing.assert_close(dl4py.predict(net, x)[2], net.output([[3, 3]])[0])
    with pytest.raises(ConfigError, match="holds 5, but the embedding takes whole numbers from 0"):
        dl4py.predict(net, [[1, 5], [2]])


def test_words_are_numbered_in_order_and_an_unseen_one_comes_last():
    net, _ = fitted(TOKENS, [["good", "film"], ["bad"]], ["yes", "no"])
    expected = net.output([[2, 3, 0]])
    torch.testing.assert_close(dl4py.predict(net, [["good", "book", "bad"]]), expected)
    with pytest.raises(ConfigError, match="raise the embedding's nIn to 7"):
        fitted(TOKENS, [list("abc"), list("def")], [0, 1])


def test_labels_of_steps_need_an_output_for_each_step():
    with pytest.raises(ConfigError, match="end the network with RnnOutput"):
        fitted(POOLED, X, STEP_CLASSES)


def test_a_picture_is_read_line_by_line():
    config = written("{type: LSTM, nIn: 8, nOut: 3}", "{type: RnnOutput, nOut: 10}")
    _, parts = prepared(config, source="digits", test_fraction=0)
    assert (16 * parts["train"].x[0, :, 0]).tolist() == [0, 0, 5, 13, 9, 1, 0, 0]
    assert parts["train"].mask[0].tolist() == [0] * 7 + [1]


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([*X[:5], X[5][:0]], CLASSES, {}, "sequence 5 .* is empty"),
        ([*X[:5], X[5][:, :1]], CLASSES, {}, "sequence 5 .* has 1 values in each step"),
        ([x[:, [0, 1, 1]] for x in X], CLASSES, {}, "3 features in each step"),
        (X, CLASSES[:5], {}, "6 sequences"),
        (X, STEP_CLASSES[::-1], {}, "has 5 labels, but the network gives 4 steps"),
        ([*X[:5], X[5] * np.nan], CLASSES, {}, r"feature 0 of sequence 5, step 0"),
        (padded(X), CLASSES, {"feature_mask": MASK[:, :5]}, r"feature mask of shape \[6, 6\]"),
        (padded(X), CLASSES, {"feature_mask": MASK & (CLASSES > 0)[:, None]}, "sequence 0 is mask"),
        (padded(X), CLASSES, {"mask": MASK}, "feature_mask"),
        (X, CLASSES, {"feature_mask": MASK}, "pass no feature mask"),
    ],
)
def test_mistakes_are_named(x, y, options, message):
    with pytest.raises(ConfigError, match=message):
        fitted(BY_STEP, x, y, **options)
