"""Exports a recorded case to ONNX, and measures how far onnxruntime is from DL4J and from dl4py."""

import numpy as np
import pytest
import torch

import dl4py
from tests.conformance.checker import each_of, network_of, output_distance, output_of
from tests.conformance.excuses import limit
from tests.reference.batches import BATCH_ROWS


def session_of(net, folder, **options):
    onnxruntime = pytest.importorskip("onnxruntime")
    dl4py.save(net, folder / "model.onnx", **options)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", settings)


def _run(session, step):
    features = each_of(step["features"])
    names = [each.name for each in session.get_inputs()]
    feeds = dict(zip(names, features, strict=False))
    masks = step.get("feature_mask")
    masks = [None] * len(features) if masks is None else each_of(masks)
    for name, x, mask in zip(names, features, masks, strict=False):
        declared = session.get_inputs()[names.index(name)].shape
        # DL4J takes an embedding's indices with or without the axis of features.
        feeds[name] = x = x if x.ndim == len(declared) else x[:, None]
        if f"{name}_mask" in names:
            feeds[f"{name}_mask"] = _in_full(mask, x)
    return session.run(None, {name: np.float32(values) for name, values in feeds.items()})


def _in_full(mask, x):
    """The recordings have images' masks by row, and none where there is no padding."""
    if x.ndim == 3:
        return np.ones_like(x[:, 0]) if mask is None else mask
    return np.broadcast_to(mask.reshape(len(x), 1, -1, 1), x[:, :1].shape)


def _first_row(part):
    if isinstance(part, list):
        return [_first_row(each) for each in part]
    return None if part is None else part[:1]


def onnx_distance(case, folder):
    """From DL4J's recorded output, and from dl4py's on other numbers of rows and steps."""
    net, steps = network_of(case, torch.float32), case.steps[: len(BATCH_ROWS)]
    has_masks = steps[0].get("feature_mask") is not None
    session = session_of(net, folder, masks=has_masks)
    alone = {part: _first_row(steps[0].get(part)) for part in ("features", "feature_mask")}
    pairs = [(step, output_of(net, step)) for step in [*steps, alone]]
    pairs += [] if limit(case, "output", 0) > 1e-5 else [(steps[0], case.output)]
    return max(output_distance(_run(session, step), expected) for step, expected in pairs)
