"""Convolutions, sequences and graphs in onnxruntime."""

import numpy as np
import pytest
import torch

import dl4py
from dl4py.config.preprocessing import Preprocessing
from dl4py.nn.layers import Dense
from tests.conformance.checker import id_of, network_of, output_distance, recorded
from tests.models.onnx_checker import onnx_distance, session_of
from tests.reference import recordings

CASES = recordings.cases_beyond_dense()
TOLERANCE = 1e-5
# A file takes no mask for these, which is refused as for any vectors.
MASKED_VECTORS = ("recurrent/rows_masked", "graphs/reshape_mask")


def network(name):
    return network_of(recorded(f"1.0.0/{name}"), torch.float32)


def ports(listed):
    return {port.name: port.shape for port in listed}


@pytest.mark.parametrize("name", ["convolutions/lenet", "graphs/two_by_two"])
def test_usual_networks_agree(name, tmp_path):
    assert onnx_distance(recorded(f"1.0.0/{name}"), tmp_path) < TOLERANCE


def test_a_masked_lstm_is_one_operator_for_any_length(tmp_path):
    onnx = pytest.importorskip("onnx")
    assert onnx_distance(recorded("1.0.0/recurrent/lstm_gaps"), tmp_path) < TOLERANCE
    graph = onnx.load(tmp_path / "model.onnx").graph
    assert [node.op_type for node in graph.node if node.op_type in ("LSTM", "Scan")] == ["LSTM"]
    axes = [[dim.dim_param for dim in port.type.tensor_type.shape.dim] for port in graph.input]
    assert axes == [["batch", "", "steps"], ["batch", "steps"]]


@pytest.mark.slow
@pytest.mark.parametrize("case", [c for c in CASES if c.name not in MASKED_VECTORS], ids=id_of)
def test_every_case_agrees(case, tmp_path):
    assert onnx_distance(case, tmp_path) < TOLERANCE


@pytest.mark.slow
def test_each_port_of_a_graph_is_scaled_as_predict_does(tmp_path):
    (tmp_path / "model.zip").write_bytes(recorded("1.0.0/graphs/two_by_two_normalized").model)
    net = dl4py.load(tmp_path / "model.zip")
    session = session_of(net, tmp_path)
    assert ports(session.get_inputs()) == {"a": ["batch", 4], "b": ["batch", 3]}
    assert ports(session.get_outputs()) == {"class": ["batch", 3], "value": ["batch", 2]}
    a, b = torch.randn(5, 4), torch.randn(5, 3)
    outputs = session.run(None, {"a": a.numpy(), "b": b.numpy()})
    assert output_distance(outputs, dl4py.predict(net, (a, b))) < TOLERANCE
    assert output_distance(outputs, net.output(a.double(), b.double())) > 0.01


@pytest.mark.slow
def test_a_sequence_with_one_label_is_answered_at_its_last_real_step(tmp_path):
    net = network("recurrent/lstm")
    scaling = {"type": "standardize", "mean": [1, 2, 3], "std": [2, 3, 4]}
    net.preprocessing = Preprocessing.of({"features": scaling, "lastStep": True})
    x, lengths = torch.randn(3, 3, 9), [9, 1, 4]
    mask = np.float32(np.arange(9) < np.c_[lengths])
    session = session_of(net, tmp_path, masks=True)
    (answers,) = session.run(None, {"input": x.numpy(), "input_mask": mask})
    alone = [dl4py.predict(net, x[[row], :, :length]) for row, length in enumerate(lengths)]
    assert output_distance(answers, torch.cat(alone)) < TOLERANCE


@pytest.mark.slow
def test_images_that_are_never_flattened_may_have_any_size(tmp_path):
    same = {"type": "Convolution", "kernelSize": 3, "stride": 2, "convolutionMode": "Same"}
    layers = [same | {"nIn": 2, "nOut": 3}, {"type": "GlobalPooling"}]
    net = dl4py.translate({"layers": layers})
    session = session_of(net, tmp_path)
    assert ports(session.get_inputs()) == {"input": ["batch", 2, "height", "width"]}
    for size in [(1, 1), (4, 7), (70, 9)]:
        x = torch.randn(2, 2, *size)
        assert output_distance(session.run(None, {"input": x.numpy()}), net.output(x)) < TOLERANCE


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        *((name, "model.onnx", "neither sequences nor images") for name in MASKED_VECTORS),
        ("recurrent/lstm", "model.zip", "only an .onnx file"),
    ],
)
def test_masks_are_refused_where_they_mean_nothing(name, file, message, tmp_path):
    with pytest.raises(dl4py.ConfigError, match=message):
        dl4py.save(network(name), tmp_path / file, masks=True)
    assert list(tmp_path.iterdir()) == []


def test_masks_are_refused_where_they_would_miss_the_last_step(tmp_path):
    halving = {"type": "Convolution1D", "nIn": 2, "nOut": 2, "kernelSize": 2, "stride": 2}
    net = dl4py.translate({"layers": [halving, {"type": "RnnOutput", "nOut": 3}]})
    net.preprocessing = Preprocessing.of({"lastStep": True})
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\] .* changes the number of steps"):
        dl4py.save(net, tmp_path / "model.onnx", masks=True)


class Branching(Dense):
    def forward(self, x, context):
        return x if x.sum() > 0 else -x


@pytest.mark.slow
def test_a_layer_that_cannot_be_traced_is_refused_by_name(tmp_path, capfd):
    net = dl4py.translate({"layers": [{"type": "Dense", "nIn": 2, "nOut": 2}]})
    net.layers[0] = Branching(net.config.layers[0])
    with pytest.raises(dl4py.ConfigError, match=r"cannot export layers\[0\] \(Dense\).*\.ckpt$"):
        dl4py.save(net, tmp_path / "model.onnx")
    with pytest.raises(dl4py.ConfigError, match="no equivalent of a custom layer"):
        dl4py.to_torch(net)
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr() == ("", "")
