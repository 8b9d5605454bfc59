"""Whole runs on the GPU."""

import json
from pathlib import Path

import pytest
import torch

import dl4py
from dl4py.cli import main
from dl4py.optim.phases import Phase
from tests.networks import blobs, classifier, deep_belief_net, fitted

DIGITS = Path(__file__).parents[2] / "configs" / "digits_dbn.yaml"


def fitted_on_gpu(network, **options):
    net = dl4py.translate(network).cuda()
    dl4py.fit(net, *blobs(), batch_size=10, enable_progress_bar=False, **options)
    return net


def test_the_gpu_takes_the_steps_of_the_cpu():
    network = classifier(dataType="DOUBLE", l2=0.01)
    on_gpu, (on_cpu, _) = fitted_on_gpu(network, epochs=3), fitted(network, epochs=3, batch_size=10)
    assert on_gpu.device.type == "cuda"
    torch.testing.assert_close(on_gpu.flat_params().cpu(), on_cpu.flat_params(), atol=1e-9, rtol=0)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_deep_belief_net_learns(precision):
    net = fitted_on_gpu(deep_belief_net(), epochs=30, precision=precision)
    x, y = blobs(seed=1)
    assert torch.equal(net.output(x).argmax(1).cpu(), y)


def test_the_rows_go_to_the_gpu_once(monkeypatch):
    train, places = Phase.train, set()

    def noted(batch):
        places.add(batch.x.data_ptr())
        return batch

    monkeypatch.setattr(Phase, "train", lambda self, all, most: train(self, map(noted, all), most))
    fitted_on_gpu(classifier(), epochs=2)
    assert len(places) == 1


def test_a_model_saved_from_the_gpu_goes_on_as_if_never_stopped(tmp_path):
    whole = fitted_on_gpu(deep_belief_net(), epochs=4)
    dl4py.save(fitted_on_gpu(deep_belief_net(), epochs=2), tmp_path / "half.ckpt")
    resumed = dl4py.load(tmp_path / "half.ckpt")
    assert resumed.device.type == "cpu"
    dl4py.fit(resumed.cuda(), *blobs(), epochs=2, batch_size=10, enable_progress_bar=False)
    assert torch.equal(resumed.flat_params(), whole.flat_params())


def test_the_script_trains_tests_and_reports(tmp_path):
    out = tmp_path / "run"
    main(["train", "--config", str(DIGITS), "--out", str(out), "--trainer.accelerator", "gpu"])
    assert json.loads((out / "metrics.json").read_text())["test"]["accuracy"] > 0.96
    assert (out / "report.html").exists()
