"""What a network has learned about images."""

import io
import math
from collections.abc import Iterator
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from dl4py.config.convolutions import Convolution2D
from dl4py.config.pretrainable import Pretrainable
from dl4py.data.normalizers import revert
from dl4py.data.ports import ports_of
from dl4py.data.preparation import UNPROCESSED
from dl4py.evaluation import pictures
from dl4py.evaluation.report.facts import RunReport
from dl4py.evaluation.report.parts import Picture, Section, data_uri
from dl4py.nn import Network

COLUMNS = 8
MOST_FILTERS = 48
MOST_COPIES = 24
_MOST_PIXELS = 2**18


def image_sections(report: RunReport) -> Iterator[Section]:
    if not report.image_shape or ports_of(report.net).inputs[0].is_sequence:
        return
    *stacked, width = report.image_shape
    shape = (math.prod(stacked), width)
    most = _MOST_PIXELS // math.prod(shape)
    shown = [*_copies(report, shape, most), *_filters(report, shape, most)]
    if shown:
        has_channels = math.prod(stacked[:-1]) > 1
        text = "An image's channels are shown one above another." if has_channels else ""
        yield Section("What the network sees", text, pictures=shown)


def _copies(report: RunReport, shape: pictures.Shape, most: int) -> Iterator[Picture]:
    examples = report.results[0].examples if report.results else None
    if not (most and examples and examples.x.numel() and _makes_copies(report)):
        return
    count = min(MOST_COPIES, most)
    caption = "Each line of originals is above the network's copies of them."
    pair = examples.labels[:count], examples.outputs[:count]
    if not report.is_reconstruction:
        caption += " The first layer alone makes these; any fine-tuning tends to spoil them."
        pair = _first_layers_copies(report.net, examples.x[:count])
    yield _png("Reconstructions", caption, pictures.comparison(*pair, shape, COLUMNS))


def _makes_copies(report: RunReport) -> bool:
    first = report.net.config.layers[0]
    return report.is_reconstruction or (isinstance(first, Pretrainable) and not first.reshaper)


def _filters(report: RunReport, shape: pictures.Shape, most: int) -> Iterator[Picture]:
    """The first weights, if they are kernels or have the shape of the image."""
    weights = next((each for each in report.net.parameters() if each.ndim > 1), torch.empty(0))
    if type(report.net.config.layers[0]) is Convolution2D:
        shape, most = (weights.shape[1] * weights.shape[2], weights.shape[3]), MOST_FILTERS
    elif not (most and _makes_copies(report) and weights.shape[1:] == (math.prod(shape),)):
        return
    caption = "What units of the first layer look for: light excites a unit, and dark quiets it."
    picture = pictures.filters(report.net, min(MOST_FILTERS, most), shape, COLUMNS)
    yield _png("Filters", caption, picture)


def _first_layers_copies(net: Network, x: Tensor) -> tuple[Tensor, Tensor]:
    layer: Any = net.layers[0]
    with net.inference():
        copies = layer.reconstruct(x.to(net.device, net.dtype)).cpu()
    scaling = (net.preprocessing or UNPROCESSED).features
    return revert(scaling, x), revert(scaling, copies)


def _png(title: str, caption: str, image: Image) -> Picture:
    file = io.BytesIO()
    image.save(file, "PNG")
    return Picture(title, caption, data_uri("png", file.getvalue()))
