"""The inputs and outputs of an ONNX file: their names, and which of their sizes are free."""

from typing import NamedTuple

from dl4py.config import NetworkConfig
from dl4py.config.shapes import ANY, SEQUENCE, VECTOR, Shape
from dl4py.errors import ConfigError
from dl4py.models.example_shapes import example_shapes, open_shapes

_AXIS_NAMES = {"N": "batch", "C": "features", "D": "depth", "H": "height", "W": "width"}
# Tracing takes a size of 1 for a fixed one.
_ROWS = 3


class Port(NamedTuple):
    name: str
    position: int
    """Of the network's input that it is, or that it masks."""
    example: tuple[int, ...]
    free_axes: dict[int, str]
    is_mask: bool = False


def output_names(config: NetworkConfig) -> list[str]:
    return list(config.outputs or ["output"])


def ports_of(config: NetworkConfig, masks: bool) -> list[Port]:
    """The network's inputs, followed by any masks."""
    examples = example_shapes(config)
    if examples is None:
        raise ConfigError(
            "ONNX needs the size of each input, and the layers do not tell; "
            "give the network a setInputType"
        )
    names = config.inputs or ["input"]
    ports = [
        Port(name, position, (_ROWS, *example), _free_axes(shape, name, len(names) > 1))
        for position, (name, shape, example) in enumerate(
            zip(names, open_shapes(config), examples, strict=True)
        )
    ]
    if not masks:
        return ports
    # In a network that has both, the sequences are what is padded.
    rank = min((len(shape) for shape in examples if len(shape) > VECTOR), default=None)
    if rank is None:
        raise ConfigError("the network takes neither sequences nor images; leave out the masks")
    pairs = zip(ports, examples, strict=True)
    return ports + [_mask_of(port, shape) for port, shape in pairs if len(shape) == rank]


def _free_axes(shape: Shape, owner: str, is_one_of_several: bool) -> dict[int, str]:
    names = _AXIS_NAMES | ({"W": "steps"} if len(shape) == SEQUENCE else {})
    sizes = enumerate(zip(shape.data_format[1:], shape, strict=True), 1)
    prefix = f"{owner}_" if is_one_of_several else ""
    return {0: "batch"} | {axis: prefix + names[key] for axis, (key, size) in sizes if size == ANY}


def _mask_of(port: Port, shape: Shape) -> Port:
    """[N, T] for a sequence. That of an image has one channel."""
    channels = len(shape) if shape.channels_last else 1
    axes = [axis for axis in range(len(port.example)) if axis != channels or len(shape) > SEQUENCE]
    example = tuple(1 if axis == channels else port.example[axis] for axis in axes)
    free = {axes.index(axis): name for axis, name in port.free_axes.items() if axis != channels}
    return Port(f"{port.name}_mask", port.position, example, free, is_mask=True)
