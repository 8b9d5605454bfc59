"""Graphs with several inputs and outputs."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader

import dl4py
from dl4py import ConfigError
from tests.data.helpers import fitted, prepared, written

HEADS = (
    "{type: Output, name: kind, inputs: [both], nOut: 2}",
    "{type: Output, name: price, inputs: [both], nOut: 1, activation: IDENTITY, lossFunction: MSE}",
)
GRAPH = written(
    "{type: Dense, name: a, inputs: [size], nIn: 2, nOut: 3}",
    "{type: Dense, name: b, inputs: [age], nIn: 1, nOut: 3}",
    "{type: MergeVertex, name: both, inputs: [a, b]}",
    *HEADS,
    more="inputs: [size, age]",
)
RANDOM = np.random.default_rng(0)
SIZE, AGE, PRICE = RANDOM.normal(9, 2, (10, 2)), RANDOM.normal(size=(10, 1)), RANDOM.normal(size=10)
KIND = np.array(["flat", "house"] * 5)
TABLE = pd.DataFrame({"y": AGE[:, 0], "w": SIZE[:, 0], "h": SIZE[:, 1], "k": KIND, "p": PRICE})
ROUTES = {"inputs": {"size": ["w", "h"], "age": "y"}, "outputs": {"kind": "k", "price": "p"}}


def test_every_form_trains_to_the_same_weights():
    np.savez("all.npz", size=SIZE, age=AGE, kind=KIND, price=PRICE)
    items = [((SIZE[i], AGE[i]), (i % 2, PRICE[i])) for i in range(10)]
    classes, targets = torch.arange(10) % 2, torch.tensor(PRICE[:, None]).float()
    inputs = torch.tensor(SIZE).float(), torch.tensor(AGE).float()
    net = dl4py.translate(GRAPH)
    updater = dl4py.Updater(net)
    net.loss(inputs, (classes, targets)).backward()
    updater.step()
    for data, options in [
        (((SIZE, AGE), (KIND, PRICE)), {}),
        (({"age": AGE[:, 0], "size": SIZE}, {"price": PRICE, "kind": KIND}), {}),
        ((TABLE,), ROUTES),
        (("all.npz",), {}),
        ((DataLoader(items, batch_size=10),), {}),
    ]:
        other, _ = fitted(GRAPH, *data, **options)
        torch.testing.assert_close(other.flat_params(), net.flat_params())
        torch.testing.assert_close(dl4py.predict(other, data[0]), net.output(*inputs))


def test_each_output_has_its_metrics_in_its_own_units():
    outputs = {"kind": "k", "price": {"label": "p", "normalize": "standardize"}}
    options = ROUTES | {"outputs": outputs, "normalize": "minmax"}
    net, history = fitted(GRAPH, TABLE, validation=TABLE, **options)
    assert net.preprocessing.of_input(0).features.max == pytest.approx(SIZE.max(0))
    assert net.preprocessing.of_output(1).labels.mean == pytest.approx([PRICE.mean()])
    kinds, prices = (each.numpy() for each in dl4py.predict(net, TABLE[["h", "w", "y"]]))
    metrics = history.epochs[-1].metrics
    assert metrics["val_kind_accuracy"] == (kinds.argmax(1) == np.arange(10) % 2).mean()
    assert metrics["val_price_mae"] == pytest.approx(abs(prices[:, 0] - PRICE).mean(), rel=1e-5)


def test_a_split_keeps_each_row_together():
    for name, array in {"size": SIZE, "age": SIZE[:, :1], "price": SIZE[:, 1]}.items():
        np.save(name, array)
    pd.DataFrame({"large": SIZE[:, 0] > 9}).to_csv("kind.csv", index=False)
    inputs = {name: {"source": f"{name}.npy"} for name in ("size", "age")}
    outputs = {"kind": {"label_source": "kind.csv"}, "price": {"label_source": "price.npy"}}
    _, parts = prepared(GRAPH, inputs=inputs, outputs=outputs)
    assert [batch.rows for batch in parts.values()] == [8, 2]
    for (size, age), (kind, price), *_ in parts.values():
        assert torch.cat([age, price], 1).equal(size)
        assert kind.equal((size[:, 0] > 9).long())


def test_an_output_without_labels_copies_the_input_of_its_shape(caplog):
    copy = HEADS[1].replace("price", "copy").replace("nOut: 1", "nOut: 2")
    config = written(
        "{type: Dense, name: both, nIn: 2, nOut: 3}", copy, HEADS[1], more="inputs: [x]"
    )
    net, _ = fitted(config, SIZE, {"price": PRICE})
    other, _ = fitted(config, SIZE, {"price": PRICE, "copy": SIZE})
    torch.testing.assert_close(net.flat_params(), other.flat_params())
    assert caplog.text.count("learns to copy 'x'") == 1


def test_a_branch_is_pretrained_on_its_own_input():
    branch = "{type: AutoEncoder, name: a, inputs: [size], nIn: 2, nOut: 3, corruptionLevel: 0}"
    config = GRAPH | {"layers": [*written(branch)["layers"], *GRAPH["layers"][1:]]}
    start, net, other = (dl4py.translate(config) for _ in range(3))
    dl4py.pretrain(net, (SIZE, AGE))
    dl4py.pretrain(other, (SIZE, -AGE))
    assert net.flat_params().equal(other.flat_params())
    assert not net.layers[0].weight.equal(start.layers[0].weight)


def test_a_sequence_beside_a_vector():
    config = written(
        "{type: LSTM, name: memory, inputs: [visits], nIn: 2, nOut: 3}",
        "{type: LastTimeStepVertex, name: last, maskArrayInputName: visits}",
        "{type: MergeVertex, name: both, inputs: [last, age]}",
        HEADS[0],
        more="inputs: [visits, age], "
        "setInputTypes: [{type: recurrent, size: 2}, {type: feedForward, size: 1}]",
    )
    visits = [SIZE[: index + 1] for index in range(10)]
    net, _ = fitted(config, (visits, AGE), KIND, batch_size=4)
    alone = [net.output(x.T[None], age[None]) for x, age in zip(visits, AGE, strict=True)]
    torch.testing.assert_close(dl4py.predict(net, (visits, AGE)), torch.cat(alone))


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (SIZE, (KIND, PRICE), "a part for each of size, age"),
        ({"size": SIZE, "agee": AGE}, (KIND, PRICE), "did you mean age"),
        ({"size": SIZE}, (KIND, PRICE), "nothing for the input 'age'"),
        ((SIZE, AGE[:9]), (KIND, PRICE), "has 9 .*rows"),
        ((AGE, SIZE), (KIND, PRICE), "input 'size' takes 2"),
        ((SIZE, AGE), {"kind": KIND}, "no labels for output 'price'"),
    ],
)
def test_mistakes_are_named(x, y, message):
    with pytest.raises(ConfigError, match=message):
        fitted(GRAPH, x, y)
