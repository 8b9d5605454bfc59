"""Training goes on where real DL4J stopped, and DL4J goes on where dl4py stopped."""

import json

import pytest
import torch

import dl4py
from dl4py.config.preprocessing import Preprocessing
from dl4py.formats.dl4j_json.history import read_history
from dl4py.formats.updater_state import Layout
from tests.conformance.checker import (
    distance,
    network_of,
    output_distance,
    output_of,
    pads_maxima_with_zeros,
    train,
)
from tests.conformance.excuses import limit
from tests.networks import blobs, classifier, fitted
from tests.reference import jvm, recordings
from tests.reference.batches import PARTS

needs_java = pytest.mark.skipif(not jvm.available(), reason="needs a JDK and Maven")
each_table = pytest.mark.parametrize("table", recordings.TABLES)


def keeps_outputs(case):
    """Whether DL4J 1.0.0 can give them."""
    is_excused = limit(case, "output", 0) > 0 and "bias_noise" not in case.differs
    is_excused |= case.name == "convolutions/same_far_apart"  # 1.0.0 throws, as a notice says.
    return not (pads_maxima_with_zeros(case) or is_excused or "unsaved_ramp" in case.differs)


def fine_tunes(case):
    """Whether it is all backprop, and free of DL4J's faults."""
    return not case.differs and all(step.pretrain_layer is None for step in case.steps)


def each(cases):
    return pytest.mark.parametrize("case", list(cases), ids=lambda case: case.id)


def trained(case, count, dtype=torch.float64):
    net = network_of(case, dtype)
    list(train(net, case.steps[:count]))
    return net


def resumed_distance(case, model, saved_params, tmp_path):
    """`model` is DL4J's zip of `saved_params`, which it reached in five updates."""
    (tmp_path / "model.zip").write_bytes(model)
    net = dl4py.load(tmp_path / "model.zip").train()
    assert distance(net.flat_params(), saved_params) == 0
    *_, (_, parameters) = train(net, case.steps[5:10])
    return distance(parameters, case.steps[9].params)


@each(case for case in recordings.cases() if "model" in case and fine_tunes(case))
def test_dl4js_five_updates_and_our_five_equal_its_ten(case, tmp_path):
    assert resumed_distance(case, case.model, case.steps[4].params, tmp_path) < 1e-9


@each(
    case
    for case in recordings.cases()
    if case.name.startswith(("layer/", "updater/bias"))
    and len(case.updater_state)
    and fine_tunes(case)
)
def test_updater_state_is_found_in_dl4js_vector(case):
    net = trained(case, len(case.steps))
    marks = read_history(json.loads(case.json), net.config, case.id).block_marks
    layout = Layout(net.config, marks).variants()[len(case.updater_state)]
    theirs = layout.split(case.updater_state)
    ours = net.progress.fine_tuning.slots
    assert (
        max(distance(ours[name][slot], theirs[name][slot]) for name in ours for slot in ours[name])
        < 1e-9
    )


@each(recordings.records("models"))
def test_models_in_float_and_half_give_dl4js_outputs(case, tmp_path):
    (tmp_path / "model.zip").write_bytes(case.model)
    output = dl4py.load(tmp_path / "model.zip").output(case.steps[0].features.copy())
    assert distance(output, case.saved_output) < (2e-3 if case.name == "half" else 1e-6)


def batches(steps, first_epoch=0):
    return [
        {part: step.get(part) for part in PARTS} | {"epoch": step.epoch - first_epoch}
        for step in steps
    ]


def saved(net, path):
    dl4py.save(net, path)
    return str(path)


def misses(cases, results, measure, tolerance):
    found = {
        case.id: result.get("error", "")[:300] or measure(case, result)
        for case, result in zip(cases, results, strict=True)
    }
    assert found
    agreed = [gap for gap in found.values() if not isinstance(gap, str) and gap <= tolerance]
    print(f"{len(agreed)} of {len(found)} agree, to {max(agreed, default=0):.0e}")
    return {name: gap for name, gap in found.items() if isinstance(gap, str) or gap > tolerance}


@pytest.mark.slow
@needs_java
@each_table
@pytest.mark.parametrize("release", recordings.RELEASES)
def test_every_case_goes_on_from_dl4js_zip(release, table, tmp_path):
    cases = list(filter(fine_tunes, recordings.cases(release, table=table)))
    common = {"kind": "train", "want": ["steps"], "save_after": 5}
    jobs = [
        common
        | {"source": case.source, "params": case.params[None], "batches": batches(case.steps[:5])}
        for case in cases
    ]

    def measure(case, result):
        return resumed_distance(case, result.model, result.final_params, tmp_path)

    assert misses(cases, jvm.submit(release, jobs), measure, 1e-9) == {}


@pytest.mark.slow
@needs_java
@each_table
def test_our_five_updates_and_dl4js_seven_equal_its_twelve(table, tmp_path):
    cases = list(filter(fine_tunes, recordings.cases("1.0.0", table=table)))
    jobs = [
        {
            "kind": "train",
            "model": saved(trained(case, 5), tmp_path / f"{index}.zip"),
            "batches": batches(case.steps[5:], case.steps[4].epoch),
            "want": ["steps", "updater_state"],
        }
        for index, case in enumerate(cases)
    ]

    def measure(case, result):
        parameters = distance(result.final_params, case.steps[-1].params)
        return max(parameters, distance(result.updater_state, case.updater_state))

    assert misses(cases, jvm.submit("1.0.0", jobs), measure, 1e-9) == {}


def run_job(net, path, rows, mask=None):
    scales = bool(net.preprocessing and net.preprocessing.features)
    return {
        "kind": "run",
        "model": saved(net, path),
        "features": rows,
        "feature_mask": mask,
        "normalize": scales,
    }


@pytest.mark.slow
@needs_java
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-5)])
@each_table
def test_every_case_trained_here_gives_its_outputs_in_dl4j(table, dtype, tolerance, tmp_path):
    cases = list(filter(keeps_outputs, recordings.cases(table=table)))
    jobs, outputs = [], {}
    for index, case in enumerate(cases):
        net, first = trained(case, 2, getattr(torch, dtype)), case.steps[0]
        mask = first.get("feature_mask")
        if case.release == "0.9.1" and not net.config.inputs and first.features.ndim == 4:
            mask = mask if mask is None else mask[:, None, :, None]  # As 1.0 takes that of rows
        jobs.append(run_job(net, tmp_path / f"{index}.zip", first.features, mask))
        outputs[case.id] = output_of(net, first)

    def measure(case, result):
        return output_distance(outputs[case.id], result.output)

    assert misses(cases, jvm.submit("1.0.0", jobs, dtype), measure, tolerance) == {}


@pytest.mark.slow
@needs_java
@pytest.mark.parametrize("dtype", ["FLOAT", "DOUBLE"])
def test_dl4j_applies_our_normalizers(dtype, tmp_path):
    x, y = blobs()
    x = x * 40 + 100
    kinds = ["standardize", "minmax", {"type": "minmax", "low": -1, "high": 2}, None]
    first = {"type": "RBM", "nIn": 6, "nOut": 8, "visibleUnit": "GAUSSIAN"}
    network = classifier(layers=[first, {"type": "Output", "nOut": 3}], dataType=dtype)
    nets = [fitted(network, x, y, normalize=kind)[0] for kind in kinds]
    nets[-1].preprocessing = Preprocessing.of({"features": {"type": "image", "low": -1}})
    jobs = [run_job(net, tmp_path / f"{i}.zip", x.numpy()) for i, net in enumerate(nets)]
    results = jvm.succeed("1.0.0", jobs, dtype="float32" if dtype == "FLOAT" else "float64")
    for net, result in zip(nets, results, strict=True):
        assert distance(dl4py.predict(net, x), result.output) < (1e-5 if dtype == "FLOAT" else 1e-9)
