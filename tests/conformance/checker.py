"""Replays a case that real DL4J recorded, and measures how far dl4py is from it."""

import functools
import json
from unittest.mock import patch

import numpy as np
import torch

import dl4py
from dl4py.formats.dl4j_json.history import read_history
from dl4py.formats.updater_state import Layout
from dl4py.optim import replaying
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining
from dl4py.optim.phases import FineTuning
from tests.conformance.excuses import limit
from tests.formats.builder_source import read
from tests.reference import recordings
from tests.reference.batches import PARTS

TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-4}


def recorded(name, group="cases"):
    """The record with an id such as `1.0.0/updater/adam`."""
    release, name = name.split("/", 1)
    return recordings.load(release)[group][name]


def id_of(record):
    return record.id


@functools.cache
def read_json(text):
    return dl4py.read_config(json.loads(text))


def config_of(case, from_source=False):
    """The config in the JSON that DL4J wrote, with the mean-field chain that 0.9.1's RBM runs."""
    from_source = from_source or {"unsaved_ramp", "unsaved_eps"} & {*case.get("differs", ())}
    config = read(case.source, dl4j=case.release) if from_source else read_json(case.json)
    layers = [
        layer.but(chain="MEAN_FIELD", sample_visible=False) if layer.type == "RBM" else layer
        for layer in config.layers
    ]
    return config.but(layers=tuple(layers))


def pads_maxima_with_zeros(case):
    """0.9's MAX pooling does, and no zip for 1.0.0 can say so."""
    return any(getattr(each, "max_pool_include_pad", False) for each in config_of(case).layers)


def network_of(case, dtype=torch.float64, config=None, params=None):
    """The case's network with its first parameters, unless others are given."""
    net = dl4py.translate(config or config_of(case)).to(dtype)
    net.set_flat_params(np.array(case.params if params is None else params))
    return net


def each_of(part):
    """A tuple of the one array, or of the several, that a graph has."""
    return tuple(part) if isinstance(part, list | tuple) else (part,)


def tensors_of(part, dtype=torch.float64):
    if isinstance(part, list):
        return tuple(tensors_of(each, dtype) for each in part)
    return part if part is None else torch.tensor(part, dtype=dtype)


def batch_of(step, dtype=torch.float64):
    return Batch(*(tensors_of(step.get(part), dtype) for part in PARTS))


def output_of(net, step):
    batch = batch_of(step, net.dtype)
    return net.output(*each_of(batch.x), mask=batch.feature_mask)


def as_array(values):
    return np.array(values.detach().tolist() if torch.is_tensor(values) else values, float)


def distance(ours, theirs):
    """The largest difference, relative to the largest value where that is above 1."""
    ours, theirs = as_array(ours), as_array(theirs)
    assert ours.shape == theirs.shape, f"shapes {ours.shape} and {theirs.shape}"
    if not np.isfinite([ours, theirs]).all():
        return np.inf
    gap = np.abs(ours - theirs).max(initial=0) / max(1, np.abs(theirs).max(initial=0))
    return float(gap)


def output_distance(ours, theirs):
    """`distance`, for one output or for each of several."""
    return max(distance(*pair) for pair in zip(each_of(ours), each_of(theirs), strict=True))


def mean_gradient(net, batch):
    """The gradient of `net.loss`, flat and in DL4J's order."""
    net.zero_grad()
    net.loss(*batch).backward()
    flat = [(torch.zeros_like(w) if w.grad is None else w.grad).flatten() for w in net.arrays()]
    return as_array(torch.cat(flat))


def _refilled(kept, draws, dtype):
    """DL4J's draws, in the same tensors at every step, since a replayed pass reads those."""
    for position, draw in enumerate(draws):
        tensor = kept.setdefault((position, draw.shape), torch.empty(draw.shape, dtype=dtype))
        yield tensor.copy_(torch.tensor(draw))


def train(net, steps):
    """Yields the scores and the parameters after each minibatch, by the path that `fit` takes."""
    phases, noise = {}, {}
    for step in steps:
        index = step["pretrain_layer"]
        if isinstance(index, str):
            index = [layer.name for layer in net.config.layers].index(index)
        if index not in phases:
            phases[index] = FineTuning(net) if index is None else Pretraining(net, index)
        phase, batches = phases[index], [batch_of(step, net.dtype)]
        while phase.state.epoch < step["epoch"]:
            phase.end_epoch()
        if "noise" in step:
            draws = list(_refilled(noise, step["noise"], net.dtype))
            # Several passes over one minibatch would all replay the draws of one.
            room = replaying.MOST_RECORDINGS if net.config.iterations == 1 else 0
            with (
                patch("torch.randn_like", side_effect=draws),
                patch.object(replaying, "MOST_RECORDINGS", room),
            ):
                scores = phase.train(batches)
        else:
            scores = phase.train(batches)
        yield scores, as_array(net.flat_params())


def _state_distance(net, case):
    marks = read_history(json.loads(case.json), net.config, case.id).block_marks
    layout = Layout(net.config, marks).variants()[len(case.updater_state)]
    ours, theirs = net.progress.fine_tuning.slots, layout.split(case.updater_state)
    assert ours or not net.progress.fine_tuning.iteration, "training left no state"
    pairs = [(ours[name], theirs.get(name, {})) for name in ours]
    assert all(list(mine) == list(other) for mine, other in pairs), "the statistics differ"
    return max([0, *(distance(mine[slot], other[slot]) for mine, other in pairs for slot in mine)])


def activation_distances(net, case):
    """By a vertex's name, or by position in a list that starts with the input."""
    config, first = net.config, batch_of(case.steps[0], net.dtype)
    with net.inference():
        ours = net.feed_forward(*each_of(first.x), mask=first.feature_mask)
    if config.inputs:
        names = [*config.inputs, *(layer.name for layer in config.layers)]
        assert sorted(names) == sorted(case.activations), "the vertices differ"
        theirs = [case.activations[name] for name in names]
    else:
        names, theirs = range(len(ours)), case.activations
    candidates = [[each] for each in ours]
    if "overwritten_input" in case.differs:
        wiring = config.wiring
        for index in reversed(wiring.order):
            if config.layers[index].type == "Activation":
                candidates[wiring.sources[index][0]] += candidates[wiring.position(index)]
    return {
        name: min(distance(each, other) for each in mine if each.shape == mine[0].shape)
        for name, mine, other in zip(names, candidates, theirs, strict=True)
    }


def _gradient_distance(net, case):
    """DL4J's vector also holds the changes to running statistics, which training checks."""
    first = batch_of(case.steps[0], net.dtype)
    learned = [np.full(w.numel(), isinstance(w, torch.nn.Parameter)) for w in net.arrays()]
    theirs = np.where(np.concatenate(learned), case.gradient, 0)
    by_labels = net.config.inputs and net.config.dl4j == "1.0"  # as Network.loss divides
    rows = len(each_of(first.y)[0]) if by_labels else first.rows
    return distance(rows * mean_gradient(net, first), theirs)


def _time_step_distances(net, case):
    for piece in case.time_steps:
        if piece["clear"]:
            net.rnn_clear_previous_state()
        ours = net.rnn_time_step(*each_of(tensors_of(piece["features"], net.dtype)))
        yield output_distance(ours, piece["output"])


def measure(case, dtype=torch.float64, config=None):
    """Yields each thing that was recorded, with the largest distance from it."""
    net, first = network_of(case, dtype, config), case.steps[0]
    yield "activations", max(activation_distances(net, case).values())
    yield "output", output_distance(output_of(net, first), case.output)
    if "time_steps" in case:
        yield "time_steps", max(_time_step_distances(net, case))
    yield "score", distance(FineTuning(net).objective.score(batch_of(first, dtype)), case.score)
    yield "gradient", _gradient_distance(net, case)
    net.set_flat_params(np.array(case.params))  # Those two have moved any running statistics.
    steps = list(zip(train(net, case.steps), case.steps, strict=True))
    kept = [(params, step.params) for (_, params), step in steps if "params" in step]
    yield "parameters", max(distance(*pair) for pair in kept)
    yield "scores", max(distance(scores, step.scores) for (scores, _), step in steps)
    yield "updater_state", _state_distance(net, case)


def distances(case, dtype=torch.float64, config=None):
    return dict(measure(case, dtype, config))


def disagreements(case, dtype=torch.float64, config=None):
    """The distances that are beyond the tolerance, and that no fault named by the case explains."""
    found = distances(case, dtype, config).items()
    return {what: gap for what, gap in found if gap > limit(case, what, TOLERANCES[dtype])}
