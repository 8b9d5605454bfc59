"""Whichever kernel takes a product, the answer is that of float64."""

import pytest
import torch
from torch.nn import functional as F

import dl4py
from dl4py.nn import products
from dl4py.optim.descent import Descent
from tests.optim.gallery import rbm, train

# Rows, depth and columns, on both sides of each kernel's limits.
SIZES = [
    (1, 300, 200),
    (300, 16, 400),
    (16, 300, 500),
    (33, 200, 10),
    (100, 784, 10),
    (400, 784, 10),
    (90, 250, 99),
]


@pytest.fixture(params=["MKL", "oneDNN"], autouse=True)
def library(request, monkeypatch):
    if request.param == "oneDNN" and not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("this torch has no such operator")
    monkeypatch.setattr(products, "PREFERS_ONEDNN", request.param == "oneDNN")


def assert_near(ours, exact):
    torch.testing.assert_close(ours.double(), exact, atol=1e-5 * exact.abs().max().item(), rtol=0)


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize(("rows", "depth", "columns"), SIZES)
def test_a_product_and_its_gradients(rows, depth, columns, has_bias):
    shapes = [(rows, depth), (columns, depth), (columns,)][: 2 + has_bias]
    single = [torch.randn(shape, requires_grad=True) for shape in shapes]
    double = [each.detach().double().requires_grad_() for each in single]
    with products.tuned_products():
        ours = products.linear(*single).mul_(2)
    exact, upstream = 2 * F.linear(*double), torch.randn(rows, columns)
    ours.backward(upstream)
    exact.backward(upstream.double())
    assert ours.is_contiguous()
    assert_near(ours, exact)
    for mine, other in zip(single, double, strict=True):
        assert_near(mine.grad, other.grad)


@pytest.mark.parametrize(("rows", "depth", "columns"), SIZES)
def test_a_gradient_of_a_gradient(rows, depth, columns):
    def second_gradients(linear, *arrays):
        x, weight = (each.requires_grad_() for each in arrays)
        (slope,) = torch.autograd.grad(linear(x, weight).square().sum(), x, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), (x, weight))

    x, weight = torch.randn(rows, depth), torch.randn(columns, depth)
    exact = second_gradients(F.linear, x.double(), weight.double())
    with products.tuned_products():
        for mine, other in zip(second_gradients(products.linear, x, weight), exact, strict=True):
            assert_near(mine, other)


def test_a_bias_with_gaps_in_its_memory():
    x, weight, bias = torch.randn(200, 100), torch.randn(150, 100), torch.randn(300)[::2]
    with products.tuned_products():
        assert_near(products.linear(x, weight, bias), F.linear(x, weight, bias).double())


@pytest.mark.parametrize(("rows", "depth", "columns"), SIZES)
def test_a_product_added_in_place(rows, depth, columns):
    target, left = torch.randn(rows, columns), torch.randn(depth, rows).T
    right = torch.randn(depth, columns)
    exact = target.double() - 0.3 * left.double() @ right.double()
    products.add_product(target, left, right, -0.3)
    assert_near(target, exact)


@pytest.mark.parametrize("rules", ["0.9", "1.0"])
def test_an_rbm_takes_the_same_steps_with_its_gradient_written_down(rules, monkeypatch):
    network = rbm(updater="Sgd") | {"dl4j": rules, "learningRate": 0.1, "dataType": "DOUBLE"}
    direct, by_gradient = (dl4py.translate(network) for _ in range(2))
    assert train(direct)[0].descent.plain_rates(25)
    monkeypatch.setattr(Descent, "plain_rates", lambda *_: None)
    train(by_gradient)
    torch.testing.assert_close(direct.flat_params(), by_gradient.flat_params(), atol=1e-12, rtol=0)
