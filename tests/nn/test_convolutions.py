"""Convolutions and their kin as a user meets them, with torch's own layers as the yardstick."""

import copy
import json
import zipfile
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

import dl4py
from dl4py.config import resolve, to_dict
from tests.nn import helpers
from tests.nn.helpers import normal, same

IMAGES = {"type": "convolutional", "height": 6, "width": 7, "channels": 2}
SEQUENCES = {"type": "recurrent", "size": 2}
VOLUMES = {"type": "convolutional3D", "depth": 3, "height": 4, "width": 5, "channels": 2}
OUTPUT = {"type": "Output", "nOut": 3, "activation": "SOFTMAX"}


network = partial(helpers.network, input_type=IMAGES)


def convolution(kind="Convolution", **settings):
    return {"type": kind, "nOut": 4, "kernelSize": 3} | settings


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (convolution(kernelSize=[3, 8]), r"kernelSize: spans 8, but the input's width is 7.*Same"),
        (convolution(dilation=4, padding=1), r"kernelSize: spans 9, .* 6 \(8 with its padding\)"),
        (convolution(stride=2, convolutionMode="strict"), r"convolutionMode: is Strict.*Truncate"),
        (convolution(convolutionMode="Causal"), r"convolutionMode: Causal is for 1D"),
        (convolution(kernelSize=[3, 3, 3]), r"kernelSize: should be one number, or \[height, w"),
        (convolution(stride=0), r"stride\[0\]: should be greater than or equal to 1"),
        (convolution(padding=10**9), r"padding\[0\]: should be less than"),
        (convolution(nIn=3), r"nIn: is 3, but 2"),
        (convolution(dataFormat="NHWC"), r"dataFormat: is NHWC, but its input is NCHW"),
        (convolution(weightInit="IDENTITY"), r"weightInit: IDENTITY needs"),
        (convolution("Convolution3D"), r"takes volumes, but images"),
        (convolution("Deconvolution2D", padding=4), r"padding: cuts away the output's whole hei"),
        (convolution(constrainWeights={"type": "UnitNorm", "dimensions": [4]}), r"below 4"),
        ({"type": "Subsampling", "poolingType": "PNORM"}, r"pnorm: is missing"),
        ({"type": "Subsampling", "kernelSize": 2, "padding": 2}, r"padding: fills a whole window"),
        ({"type": "Cropping2D", "cropping": [3, 0]}, r"cropping: leaves nothing of .* height"),
        ({"type": "ZeroPadding", "padding": [1, 2, 3]}, r"padding: .*top, bottom, left, right"),
        ({"type": "GlobalPooling", "poolingDimensions": [4]}, r"poolingDimensions: .* 1 to 3"),
        ({"type": "BatchNormalization", "nOut": 5}, r"nOut: is 5, but 2"),
        ({"type": "BatchNormalization", "dataFormat": "NHWC"}, r"dataFormat: is NHWC"),
    ],
)
def test_a_mistake_is_reported_once_with_its_place(layer, message):
    with pytest.raises(dl4py.ConfigError, match=rf"^The network: layers\[0\].*{message}"):
        dl4py.read_config(network(layer, OUTPUT))


def test_a_layer_for_images_may_be_named_like_its_kin():
    spelled_out = dl4py.read_config(network(convolution("Convolution2D")))
    assert spelled_out == dl4py.read_config(network(convolution()))


def test_a_convolution_on_vectors_asks_for_the_size_of_the_images():
    with pytest.raises(dl4py.ConfigError, match=r"takes images, but vectors.*setInputType"):
        dl4py.read_config(network(convolution(), input_type={"type": "feedForward", "size": 42}))


@pytest.mark.parametrize(
    ("layer", "notice"),
    [
        (convolution(padding=1, convolutionMode="Same"), "padding is ignored"),
        (convolution(activation="SOFTMAX"), "its outputs differ"),
        ({"type": "DepthwiseConvolution2D", "nOut": 5}, "nOut is ignored"),
        ({"type": "BatchNormalization", "activation": "RELU"}, "add an Activation layer"),
        ({"type": "BatchNormalization", "lockGammaBeta": True, "gamma": 2}, "only if both"),
        ({"type": "Subsampling", "dropOut": 0.5}, "dropOut is ignored"),
    ],
)
def test_a_setting_that_dl4j_ignores_gets_a_notice(layer, notice, caplog):
    config = dl4py.read_config(network(layer))
    assert notice in caplog.text
    assert resolve(to_dict(config)) == config


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((5, 2, 2, 9), r"layers\[0\].*kernelSize spans 3, but the input's height is 2"),
        ((5, 3, 6, 7), r"\[5, 3, 6, 7\].*\[rows, 2, any, any\]"),
        ((5, 2, 7, 7), r"layers\[1\].*\[rows, 4, 4, 5\], not \[5, 4, 5, 5\]"),
    ],
)
def test_a_loaded_model_refuses_images_of_another_size(shape, message, tmp_path):
    dl4py.save(dl4py.translate(network(convolution(), OUTPUT)), tmp_path / "model.zip")
    with pytest.raises(dl4py.ConfigError, match=message):
        dl4py.load(tmp_path / "model.zip")(normal(*shape))


def test_images_that_flatten_to_another_size_are_refused():
    net = dl4py.translate(network(convolution(nIn=2), OUTPUT | {"nIn": 80}, input_type=None))
    assert net(normal(5, 2, 6, 7)).shape == (5, 3)
    with pytest.raises(dl4py.ConfigError, match=r"layers\[1\].*80"):
        net(normal(5, 2, 7, 7))


@pytest.mark.parametrize(
    ("shape", "message"),
    [((5, 1, 2, 2), r"\[5, 1, 2, 2\] and the input"), ((5, 1, 6, 7), r"layers\[1\].*GlobalPool")],
)
def test_a_mask_that_does_not_suit_is_refused(shape, message):
    net = dl4py.translate(network(convolution(), OUTPUT))
    with pytest.raises(dl4py.ConfigError, match=message):
        net(normal(5, 2, 6, 7), mask=torch.ones(shape))


def test_a_fully_convolutional_network_takes_any_size():
    layers = convolution(nIn=2, stride=2, convolutionMode="Same"), {"type": "GlobalPooling"}, OUTPUT
    net = dl4py.translate(network(*layers, input_type=None))
    assert net(normal(5, 2, 1, 30)).shape == net(normal(5, 2, 9, 8)).shape == (5, 3)


def test_an_output_can_be_viewed_flat():
    assert dl4py.translate(network(convolution()))(normal(5, 2, 6, 7)).view(5, -1).shape == (5, 80)


@pytest.mark.parametrize(
    ("input_type", "shape", "theirs"),
    [(SEQUENCES, (5, 2, 9), nn.BatchNorm1d), (VOLUMES, (5, 2, 3, 4, 5), nn.BatchNorm3d)],
)
def test_batch_normalization_where_dl4j_has_none(input_type, shape, theirs):
    net = dl4py.translate(network({"type": "BatchNormalization"}, input_type=input_type))
    x, reference = normal(*shape), theirs(2).double()
    same(net(x), reference(x))
    variance = x.transpose(0, 1).flatten(1).var(1, correction=0)
    reference.running_var = 0.9 + 0.1 * variance
    same(net.eval()(x), reference.eval()(x))
    with pytest.raises(dl4py.ConfigError, match="DL4J cannot run a BatchNormalization on NC"):
        dl4py.save(net, "never written.zip")


@pytest.mark.parametrize(
    ("solver", "gradients"),
    [("STOCHASTIC_GRADIENT_DESCENT", 5), ("LINE_GRADIENT_DESCENT", 5), ("LBFGS", 10)],
)
def test_running_statistics_move_once_for_each_gradient(solver, gradients):
    net = dl4py.translate(network({"type": "BatchNormalization"}, OUTPUT, optimizationAlgo=solver))
    x, y = normal(8, 2, 6, 7) + 3, torch.arange(8) % 3
    unlike = (normal(4, 2, 6, 7) - 50, y[:4])
    dl4py.fit(net, x, y, epochs=5, batch_size=8, validation=unlike, enable_progress_bar=False)
    same(net.layers[0].running_mean, (1 - 0.9**gradients) * x.mean((0, 2, 3)))


def test_a_frozen_normalization_keeps_its_statistics_and_passes_gradients():
    frozen = {"type": "BatchNormalization", "frozen": "WITH_BACKPROP"}
    net = dl4py.translate(network(convolution(), frozen, OUTPUT))
    before = copy.deepcopy(net)
    dl4py.fit(net, normal(8, 2, 6, 7), torch.arange(8) % 3, epochs=2, enable_progress_bar=False)
    torch.testing.assert_close(net.layers[1].state_dict(), before.layers[1].state_dict())
    assert not torch.equal(net.layers[0].weight, before.layers[0].weight)


def test_a_minibatch_of_one_row_leaves_finite_statistics():
    vectors = {"type": "feedForward", "size": 2}
    layer = {"type": "BatchNormalization", "decay": 0}
    net = dl4py.translate(network(layer, input_type=vectors)).float()
    assert net(torch.ones(1, 2)).eq(0).all()
    assert net.flat_params().isfinite().all()


@pytest.mark.parametrize("use_log_std", [False, True])
def test_saving_for_dl4j_converts_what_the_older_release_keeps_differently(use_log_std, tmp_path):
    layers = [
        convolution("Convolution1D"),
        {"type": "GlobalPooling"},
        {"type": "BatchNormalization", "eps": 0.3, "useLogStd": use_log_std},
    ]
    net, x = dl4py.translate(network(*layers, input_type=SEQUENCES, dl4j="0.9")), normal(5, 2, 9)
    net(x)
    dl4py.save(net, tmp_path / "model.zip")
    loaded = dl4py.load(tmp_path / "model.zip")
    assert loaded.config.layers[0].weight_order == "KIO"
    same(loaded(x), net.output(x))


def test_weight_order_can_be_stated_for_a_file_of_beta7(tmp_path, caplog):
    net = dl4py.translate(network(convolution("Convolution1D"), input_type=SEQUENCES))
    dl4py.save(net, tmp_path / "model.zip")

    def loaded_with(**stated):
        with zipfile.ZipFile(tmp_path / "model.zip") as saved:
            saved.extractall(tmp_path)
        tree = json.loads((tmp_path / "configuration.json").read_text())
        del tree["confs"][0]["layer"]["weightOrder"]
        tree["confs"][0]["layer"] |= stated
        (tmp_path / "configuration.json").write_text(json.dumps(tree))
        return dl4py.load(tmp_path / "configuration.json")

    x, weight = normal(5, 2, 9), net.layers[0].weight
    same(loaded_with(weightOrder="OIK")(x), F.conv1d(x, weight).tanh())
    assert "beta7" not in caplog.text
    same(loaded_with()(x), net(x))
    assert "beta7" in caplog.text


def test_identity_filters_pass_a_sequence_on():
    layer = convolution("Convolution1D", nOut=2, weightInit="IDENTITY", convolutionMode="Same")
    x = normal(5, 2, 9)
    same(dl4py.translate(network(layer, input_type=SEQUENCES))(x), x.tanh())


@pytest.mark.parametrize("kind", ["MAX", "AVG", "SUM", "PNORM"])
def test_global_pooling_of_a_padded_batch_is_that_of_each_sequence(kind):
    layers = [
        {"type": "Upsampling1D", "size": 2},
        convolution("Convolution1D", convolutionMode="Causal", stride=2),
        {"type": "GlobalPooling", "poolingType": kind},
    ]
    net, x = dl4py.translate(network(*layers, input_type=SEQUENCES)), normal(3, 2, 6)
    mask = torch.arange(6) < torch.tensor([[6], [4], [0]])
    pooled = net(x.requires_grad_(), mask=mask)
    same(pooled[0], net(x[:1])[0])
    assert not pooled[2].any()
    assert torch.autograd.grad(pooled.sum(), x)[0].isfinite().all()
    same(pooled[1], net(x[1:2, :, :4])[0])


def test_pooling_over_one_axis_of_an_image():
    layer = {"type": "GlobalPooling", "poolingType": "SUM", "poolingDimensions": 2}
    net, x = dl4py.translate(network(layer)), normal(5, 2, 6, 7)
    same(net(x), x.sum(2))
    assert net.config.output_shape == (2, 7)


@pytest.mark.parametrize("kind", ["MAX", "AVG", "PNORM"])
def test_a_dilated_pool_takes_every_third_step(kind):
    window = {"kernelSize": 3, "stride": 2, "dilation": 3, "padding": 2}
    layer = {"type": "Subsampling1D", "poolingType": kind, "pnorm": 2} | window
    x = normal(5, 2, 9)
    # The windows start at steps -2, 0, 2 and 4, and padding is left out.
    windows = [x[..., steps] for steps in ([1, 4], [0, 3, 6], [2, 5, 8], [4, 7])]
    pool = {"MAX": torch.amax, "AVG": torch.mean, "PNORM": torch.linalg.vector_norm}[kind]
    expected = torch.stack([pool(cells, dim=2) for cells in windows], 2)
    same(dl4py.translate(network(layer, input_type=SEQUENCES))(x), expected)


@pytest.mark.parametrize("preprocessor", ["FeedForwardToCnn", "RnnToCnn"])
def test_a_preprocessor_that_makes_images_needs_their_size(preprocessor):
    layer = convolution(nIn=2, inputPreProcessor=preprocessor)
    with pytest.raises(dl4py.ConfigError, match=r"inputPreProcessor.inputHeight: is missing"):
        dl4py.read_config(network(layer, input_type=None))


def test_a_window_of_zeros_has_a_gradient_of_zero():
    layer = {"type": "Subsampling", "poolingType": "PNORM", "pnorm": 2, "kernelSize": 2}
    x = torch.zeros(1, 2, 6, 7, requires_grad=True)
    assert not torch.autograd.grad(dl4py.translate(network(layer))(x).sum(), x)[0].any()


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
def test_a_loss_for_each_cell_takes_class_indices(data_format):
    loss = {"type": "CnnLoss", "activation": "SOFTMAX"}
    net = dl4py.translate(network(convolution(), loss, input_type=IMAGES | {"format": data_format}))
    x, y = normal(5, *net.config.input_shape), torch.randint(4, (5, 4, 5))
    logits = net.pre_output(x).movedim(data_format.index("C"), 1)
    same(net.loss(x, y), F.cross_entropy(logits, y, reduction="sum") / 5)
    with pytest.raises(dl4py.ConfigError, match=r"labels have shape \[5, 5, 4\]"):
        net.loss(x, y.mT)
    with pytest.raises(dl4py.ConfigError, match=r"mask has shape \[5, 3, 5\]"):
        net.loss(x, y, torch.ones(5, 3, 5))


@pytest.fixture
def varied():
    layers = [
        convolution(stride=2, convolutionMode="Same"),
        {"type": "BatchNormalization"},
        {"type": "Upsampling2D", "size": 2},
        {"type": "LocalResponseNormalization"},
        {"type": "Subsampling", "poolingType": "AVG", "kernelSize": 3, "padding": 1},
        convolution("Deconvolution2D", stride=2, convolutionMode="Same"),
        {"type": "GlobalPooling"},
    ]
    return dl4py.translate(network(*layers, OUTPUT))


def test_checkpointing_gives_the_same_gradient(varied):
    x = normal(5, 2, 6, 7).requires_grad_()
    outputs = varied(x), checkpoint(varied, x, use_reentrant=False)
    same(*(torch.autograd.grad(each[:, 0].sum(), x)[0] for each in outputs))


def test_mixed_precision_keeps_the_statistics_in_full(varied):
    full, x = copy.deepcopy(varied.float()), torch.randn(5, 2, 6, 7)
    with torch.autocast("cpu", torch.bfloat16):
        varied.loss(x, torch.arange(5) % 3).backward()
    full(x)
    torch.testing.assert_close(varied.flat_params(), full.flat_params(), atol=1e-2, rtol=0)


@pytest.mark.slow
def test_it_compiles_as_one_graph(varied):
    eager, x = copy.deepcopy(varied), normal(5, 2, 6, 7)
    same(torch.compile(varied, backend="aot_eager", fullgraph=True)(x), eager(x))
    same(varied.flat_params(), eager.flat_params())
