"""Images and volumes reach a network in its own layout, and their labels likewise."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import dl4py
from dl4py import ConfigError
from tests.data.helpers import fitted, prepared, written

RANDOM = np.random.default_rng(0)
PICTURES = RANDOM.integers(256, size=(6, 4, 5, 3), dtype=np.uint8) // np.uint8([1, 2, 4])
FIRST = PICTURES.transpose(0, 3, 1, 2)
CLASSES = np.arange(6) % 2
SIZE = "height: 4, width: 5, channels: 3"
CONVOLUTION = "{type: Convolution, nOut: 2, kernelSize: 1}"
INPUTS = {
    "first": (f"type: convolutional, {SIZE}", lambda x: x),
    "last": (f"type: convolutional, {SIZE}, format: NHWC", lambda x: x.transpose(0, 2, 3, 1)),
    "flat": (f"type: convolutionalFlat, {SIZE}", lambda x: x.reshape(len(x), -1)),
}


def taking(layout, head="{type: Output, nOut: 2}"):
    return written(CONVOLUTION, head, more=f"setInputType: {{{INPUTS[layout][0]}}}")


def save_pictures():
    Path("d/0").mkdir(parents=True)
    Path("d/1").mkdir()
    for index, picture in enumerate(PICTURES):
        Image.fromarray(picture).save(f"d/{index // 3}/{index}.png")


@pytest.mark.parametrize("layout", INPUTS)
@pytest.mark.parametrize("source", ["first.npz", "last.npz", "d"])
def test_each_channel_is_standardized_in_the_networks_layout(layout, source):
    save_pictures()
    np.savez("first.npz", x=FIRST, y=CLASSES)
    np.savez("last.npz", x=PICTURES, y=CLASSES)
    net, parts = prepared(taking(layout), source=source, normalize="standardize", test_fraction=0)
    scaled = (FIRST - FIRST.mean((0, 2, 3), keepdims=True)) / FIRST.std((0, 2, 3), keepdims=True)
    expected = INPUTS[layout][1](scaled)
    np.testing.assert_allclose(parts["train"].x, expected, atol=1e-5)
    torch.testing.assert_close(dl4py.predict(net, source), net.output(expected))


@pytest.mark.parametrize("normalize", ["standardize", "minmax"])
def test_a_model_that_was_fitted_on_bytes_takes_picture_files(normalize):
    save_pictures()
    net, _ = fitted(taking("first"), PICTURES, CLASSES, normalize=normalize)
    torch.testing.assert_close(dl4py.predict(net, "d"), dl4py.predict(net, PICTURES))


def test_pictures_are_resized_for_the_network_and_may_be_blue_first():
    Image.new("RGB", (20, 9), (255, 0, 51)).save("one.png")
    config = written(CONVOLUTION, more=f"setInputType: {{{INPUTS['first'][0]}}}")
    net, parts = prepared(config, source="one.png", bgr=True, test_fraction=0)
    expected = torch.tensor([0.2, 0, 1]).view(1, 3, 1, 1).expand(1, 3, 4, 5)
    torch.testing.assert_close(parts["train"].x, expected)
    torch.testing.assert_close(dl4py.predict(net, "one.png"), net.output(expected))


def test_a_volume_of_one_channel_needs_no_axis_for_it():
    volume = "{type: convolutional3D, depth: 4, height: 5, width: 3, channels: 1, format: NDHWC}"
    layer = "{type: Convolution3D, nOut: 2, kernelSize: 2}"
    config = written(layer, "{type: Output, nOut: 2}", more=f"setInputType: {volume}")
    net, _ = fitted(config, PICTURES, CLASSES, normalize="minmax")
    scaled = (PICTURES - PICTURES.min()) / np.ptp(PICTURES)
    torch.testing.assert_close(dl4py.predict(net, PICTURES), net.output(scaled[..., None]))


@pytest.mark.parametrize("layout", ["first", "last"])
@pytest.mark.parametrize("is_one_hot", [False, True])
def test_each_unmasked_pixel_has_its_class(layout, is_one_hot):
    config, laid = taking(layout, "{type: CnnLoss, activation: SOFTMAX}"), INPUTS[layout][1]
    x, classes, mask = FIRST / 255, (FIRST[:, 0] > 127).astype(int), FIRST[:, 1] > 30
    y = np.eye(2)[classes] if is_one_hot else classes
    outputs = dl4py.translate(config).output(laid(x)).numpy()
    by_pixel = np.moveaxis(outputs, 1, -1) if layout == "first" else outputs
    start = -np.log((by_pixel * np.eye(2)[classes]).sum(-1))[mask].sum() / len(x)
    net, history = fitted(config, x, y, mask=mask, validation=(x, y, mask))
    assert history.scores == pytest.approx([start], rel=1e-5)
    chosen = net.output(laid(x)).argmax(1 if layout == "first" else 3).numpy()
    accuracy = (chosen == classes)[mask].mean()
    assert history.epochs[-1].metrics["val_accuracy"] == pytest.approx(accuracy)


def test_large_images_are_not_evaluated_by_the_thousand():
    size = "setInputType: {type: convolutional, height: 512, width: 512, channels: 3}"
    net = dl4py.translate(written("{type: GlobalPooling}", "{type: Output, nOut: 2}", more=size))
    x, counts = np.zeros((6, 3, 512, 512), np.uint8), []
    net.layers[0].register_forward_pre_hook(lambda _, given: counts.append(len(given[0])))
    dl4py.fit(net, x[:2], [0, 1], validation=(x, CLASSES), batch_size=2, enable_progress_bar=False)
    dl4py.predict(net, x)
    assert set(counts) == {2}


def test_images_of_another_shape_are_refused():
    with pytest.raises(ConfigError, match=r"\[5, 4, 3\], but the network takes \[3, 4, 5\]"):
        dl4py.predict(dl4py.translate(taking("first")), PICTURES.swapaxes(1, 2))
