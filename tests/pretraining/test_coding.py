import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

import dl4py
from dl4py.data.rows import from_arrays
from dl4py.data.scaling import fit_preprocessing
from dl4py.data.settings import Normalize
from dl4py.evaluation import search
from tests.pretraining.machines import digits, log_joint, random_rbm, states

STACK = [{"type": "RBM", "nIn": 64, "nOut": 20}, {"type": "RBM", "nOut": 6}]
DENSE = [
    *({"type": "Dense", "nIn": 64, "nOut": 9}, {"type": "Dense", "nOut": 3}),
    *({"type": "Dense", "nOut": 9}, {"type": "Output", "nOut": 64}),
]


def scaled_network(layers, **settings):
    net = dl4py.translate({"seed": 0, "dropOut": 0.5, "layers": layers, **settings})
    fit_preprocessing(net, [from_arrays("x", 16 * digits())], Normalize.of("minmax"))
    return net


def test_an_autoencoder_codes_at_its_narrowest_and_decodes_as_it_predicts():
    net, x = scaled_network(DENSE), 16 * digits().repeat(2, 1)
    codes, predicted = dl4py.encode(net, x), dl4py.predict(net, x)
    assert codes.shape == (len(x), 3)
    torch.testing.assert_close(dl4py.decode(net, codes), predicted)
    torch.testing.assert_close(dl4py.decode(net, dl4py.encode(net, x, 0), 0), predicted)
    torch.testing.assert_close(dl4py.reconstruct(net, x), predicted)
    gaps, ranges = predicted - x, x.amax(0).where(x.amax(0) > 0, 1)
    torch.testing.assert_close(dl4py.reconstruction_error(net, x), gaps.square().sum(1))
    scaled = dl4py.reconstruction_error(net, x, scaled=True)
    torch.testing.assert_close(scaled, (gaps / ranges).square().sum(1))
    assert net.training


def test_a_stack_decodes_as_its_unrolled_twin_does():
    classifier = scaled_network([*STACK, {"type": "Output", "nOut": 10}])
    unrolled, x = scaled_network(STACK, unroll=True), 16 * digits()
    assert dl4py.encode(classifier, x).shape[1] == 6
    torch.testing.assert_close(dl4py.reconstruct(classifier, x), dl4py.predict(unrolled, x))


@pytest.mark.parametrize(
    ("layers", "call", "message"),
    [
        (DENSE[:2], lambda net: dl4py.encode(net, digits()), "choose a layer from 0 to 1"),
        (DENSE[:2], lambda net: dl4py.reconstruct(net, digits(), 1), "cannot run backwards"),
        (DENSE, lambda net: dl4py.sample(net, 1), "needs an RBM"),
        (STACK, lambda net: dl4py.sample(net, 0), "at least 1"),
        (STACK, lambda net: dl4py.encode(net, digits(), 2), "no layer 2"),
        (STACK, lambda net: dl4py.decode(net, digits()), r"64 values.*makes 6"),
        (STACK, lambda net: dl4py.decode(net, [[np.nan] * 6]), "NaN"),
        (STACK, lambda net: dl4py.search(net, digits(), digits(), 1, "cos"), "cosine"),
    ],
)
def test_mistakes_are_explained(layers, call, message):
    with pytest.raises(dl4py.ConfigError, match=message):
        call(dl4py.translate({"layers": layers}))


def frequencies(rows):
    return (rows[:, None] == states(rows.shape[1])).all(2).double().mean(0)


def test_samples_follow_the_distribution_of_the_rbm():
    net, before = random_rbm(), torch.get_rng_state()
    rows = dl4py.sample(net, 30_000, steps=20, seed=0)
    expected = log_joint(net.layer).exp().sum(1).detach()
    np.testing.assert_allclose(frequencies(rows), expected, atol=0.01)
    means = dl4py.sample(net, 30_000, steps=20, seed=0, means=True)
    assert means.min() > 0
    np.testing.assert_allclose(means.mean(0), expected @ states(4), atol=0.01)
    assert torch.equal(dl4py.sample(net, 9, steps=2, seed=1), dl4py.sample(net, 9, steps=2, seed=1))
    assert not torch.equal(dl4py.sample(net, 99, steps=2), dl4py.sample(net, 99, steps=2))
    assert torch.equal(torch.get_rng_state(), before)


def test_samples_follow_the_distribution_of_the_deep_belief_net():
    layers = [{"type": "RBM", "nIn": 4, "nOut": 3}, {"type": "RBM", "nOut": 2}]
    net = dl4py.translate({"seed": 0, "weightInit": {"type": "Normal", "std": 2}, "layers": layers})
    bottom, top = (log_joint(layer).detach() for layer in net.double().layers)
    rows = dl4py.sample(net, 30_000, steps=30, seed=0)
    np.testing.assert_allclose(frequencies(rows), bottom.softmax(0) @ top.exp().sum(1), atol=0.01)


def test_a_variational_autoencoder_samples_its_prior():
    layer = {"type": "VariationalAutoencoder", "nIn": 4, "nOut": 2, "activation": "TANH"}
    net = dl4py.translate({"seed": 0, "layers": [layer]})
    expected = dl4py.decode(net, torch.randn(20_000, 2)).std(0)
    np.testing.assert_allclose(dl4py.sample(net, 20_000, seed=1).std(0), expected, rtol=0.05)


@pytest.mark.parametrize("metric", search.METRICS)
@pytest.mark.parametrize("k", [1, 10, 150])
def test_search_matches_scikit_learn(monkeypatch, metric, k):
    monkeypatch.setattr(search, "ROWS_PER_TILE", 99)
    monkeypatch.setattr(search, "VALUES_AT_ONCE", 2000)
    net, (queries, collection) = scaled_network(STACK), (16 * digits()[:600]).split([100, 500])
    codes = [dl4py.encode(net, rows).double().numpy() for rows in (collection, queries)]
    distances, indices = NearestNeighbors(metric=metric).fit(codes[0]).kneighbors(codes[1], k)
    found = dl4py.search(net, queries, collection, k, metric)
    np.testing.assert_array_equal(found.indices, indices)
    np.testing.assert_allclose(found.distances, distances, atol=1e-12)


def test_search_tells_close_rows_apart_far_from_the_origin():
    rows = 1e9 + torch.arange(5).double()[:, None]
    found = search.nearest_rows(rows[4:], rows, k=10)
    assert found.indices.tolist() == [[4, 3, 2, 1, 0]]
    assert found.distances.tolist() == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize("rows", [1600, 1615])
def test_search_among_many_rows_misses_none(rows):
    collection = torch.randn(rows, 5, dtype=torch.float64)
    queries = collection[-40:] + 0.01
    expected = torch.cdist(queries, collection).topk(10, largest=False).indices
    assert torch.equal(search.nearest_rows(queries, collection, k=10).indices, expected)
