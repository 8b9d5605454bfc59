"""A network as ONNX: raw float32 inputs in, outputs in their own units out."""

import copy
import io
import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from dl4py.config import NetworkConfig
from dl4py.config.preprocessing import Normalizer, Preprocessing
from dl4py.config.spatial import LARGEST_SIZE, OnSequences
from dl4py.config.spec import as_written
from dl4py.errors import ConfigError, notice
from dl4py.formats.files import atomic_write
from dl4py.models.exporting import column_steps, is_custom
from dl4py.models.onnx_ports import Port, output_names, ports_of
from dl4py.nn import Network
from dl4py.nn.flow import Flow, each_of
from dl4py.nn.recurrent import last_step
from dl4py.nn.route import Route

OPSET = 18
# One protobuf message holds at most 2 GB, and the graph needs some of it.
MOST_PARAMETERS = 500_000_000


def save_onnx(net: Network, path: Path, masks: bool = False) -> None:
    """With `masks`, the file also takes a mask for each of its sequences, or else its images."""
    if not (find_spec("onnx") and find_spec("onnxscript")):
        raise ConfigError(f"{path}: writing ONNX needs an extra; run pip install onnx onnxscript")
    if net.config.parameter_count > MOST_PARAMETERS:
        raise ConfigError(f"{path}: one ONNX file holds up to 2 GB; save as .safetensors")
    saved = net.preprocessing or Preprocessing.of({})
    try:
        ports = ports_of(net.config, masks)
        if masks:
            _check_last_steps(net.config, saved)
        program = _traced(_Predictor(net, saved, ports).eval(), ports, output_names(net.config))
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    except torch.onnx.OnnxExporterError as error:
        raise ConfigError(f"{path}: {_explained(error, net)}") from error
    program.model.metadata_props.update(_metadata(net, saved, ports))
    with atomic_write(path) as file:
        file.write(program.model_proto.SerializeToString())
    if net.dtype == torch.float64:
        notice(f"{path} computes in float32, where the network has float64.")
    if steps := column_steps(saved):
        notice(f"{path} takes numbers; apply {' and '.join(steps)} first, as its metadata lists.")


def _check_last_steps(config: NetworkConfig, saved: Preprocessing) -> None:
    """A mask calls a window real if it holds any real step, and `predict` only if it fits."""
    if not any(block.last_step for block in saved.outputs or [saved]):
        return
    for index, layer in enumerate(config.layers):
        if isinstance(layer, OnSequences) and layer.resized(0, LARGEST_SIZE) != LARGEST_SIZE:
            raise ConfigError(
                f"layers[{index}] ({layer.type}) changes the number of steps, so a mask would not "
                "tell which is the last; leave out the masks, and pass sequences unpadded"
            )


def _explained(error: BaseException, net: Network) -> str:
    """The exporter's own message is pages long."""
    while error.__cause__:
        error = error.__cause__
    reason = str(error).strip().partition("\n")[0]
    layers = enumerate(net.layers)
    custom = [f"layers[{i}] ({layer.config.type})" for i, layer in layers if is_custom(layer)]
    what = " or ".join(custom) or "this network"
    return f"torch cannot export {what} to ONNX ({reason}); save as .ckpt"


class _Predictor(nn.Module):
    """What `dl4py.predict` does to arrays, with an argument for each port."""

    def __init__(self, net: Network, saved: Preprocessing, ports: Sequence[Port]) -> None:
        super().__init__()
        # Runtimes have few kernels for doubles.
        self.net = copy.deepcopy(net).to("cpu", torch.float32)
        self.saved, self.ports, self.route = saved, ports, Route(net.config)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        inputs, masks = [], {}
        for port, x in zip(self.ports, tensors, strict=True):
            if port.is_mask:
                masks[port.position] = x
            else:
                inputs.append(_scaled(self.saved.of_input(port.position).features, x))
        listed = [masks.get(position) for position in range(len(inputs))] if masks else None
        flow = Flow(self.route, list(self.net.layers), inputs, listed, state=None)
        outputs = enumerate(each_of(flow.results()))
        return tuple(self._answer(flow, position, y) for position, y in outputs)

    def _answer(self, flow: Flow, position: int, y: Tensor) -> Tensor:
        block, axis = self.saved.of_output(position), self.route.output_time_axes[position]
        if block.last_step and axis:
            mask = flow.arriving(self.route.wiring.outputs[position])[1].mask
            y = last_step(y.movedim(axis, 0), None if mask is None else mask.T[..., None])
        return _reverted(block.labels, y)


def _scaled(normalizer: Normalizer | None, x: Tensor) -> Tensor:
    if normalizer is None:
        return x
    origin, spread = _statistics(normalizer, x)
    return (x - origin) / spread + normalizer.low


def _reverted(normalizer: Normalizer | None, y: Tensor) -> Tensor:
    if normalizer is None:
        return y
    origin, spread = _statistics(normalizer, y)
    return (y - normalizer.low) * spread + origin


def _statistics(normalizer: Normalizer, x: Tensor) -> list[Tensor]:
    shape = (-1,) if normalizer.channels_last else (-1, *[1] * (x.ndim - 2))
    return [x.new_tensor(each).view(shape) for each in (normalizer.origin, normalizer.spread)]


def _traced(predictor: nn.Module, ports: Sequence[Port], outputs: Sequence[str]) -> Any:
    free = [dict.fromkeys(port.free_axes, torch.export.Dim.AUTO) for port in ports]
    with _quiet(), torch.no_grad():
        program = torch.onnx.export(
            predictor,
            tuple(torch.ones(port.example) for port in ports),
            input_names=[port.name for port in ports],
            output_names=outputs,
            dynamic_shapes=(tuple(free),),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    graph: Any = program.model.graph
    names: dict[Any, str] = {}
    for port, value in zip(ports, graph.inputs, strict=True):
        for axis, name in port.free_axes.items():
            if not isinstance(size := value.shape[axis], int):
                names.setdefault(size.value, name)
            else:
                notice(f"The ONNX input {port.name} takes only the size {size} along axis {axis}.")
    program.rename_axes(names)
    # The exporter notes where each node came from, with paths that are private to the user.
    for node in graph.all_nodes():
        node.metadata_props.clear()
    return program


def _metadata(net: Network, saved: Preprocessing, ports: Sequence[Port]) -> dict[str, str]:
    """Where there are several inputs or outputs, a key starts with the name of its own."""
    facts: dict[str, Any] = {}
    for port in (port for port in ports if not port.is_mask):
        block = saved.of_input(port.position)
        prefix = f"{port.name}." if saved.inputs else ""
        facts[f"{prefix}feature_names"] = block.input_names
        facts[f"{prefix}columns"] = as_written(block.columns, defaults=False)
        facts[f"{prefix}bgr"] = block.bgr
        facts[f"{prefix}white"] = block.white
    for position, name in enumerate(output_names(net.config)):
        block = saved.of_output(position)
        prefix = f"{name}." if saved.outputs else ""
        facts[f"{prefix}class_names"] = block.class_names
        facts[f"{prefix}label_names"] = block.label_names
    return {key: json.dumps(values) for key, values in facts.items() if values}


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs its progress, warns of its own internals, and prints a failed trace."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(before)
