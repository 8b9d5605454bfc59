"""A network as plain `torch.nn` modules, for use without dl4py."""

from collections import OrderedDict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from torch import fx, nn

from dl4py.config.preprocessing import Preprocessing
from dl4py.config.shapes import Shape
from dl4py.errors import ConfigError
from dl4py.models.example_shapes import open_shapes
from dl4py.models.exporting import report_left_out
from dl4py.models.plain_torch.layers import stages_of
from dl4py.models.plain_torch.scaling import scaling
from dl4py.models.plain_torch.stages import NoEquivalentError, Stage
from dl4py.nn import Network
from dl4py.nn.context import Context
from dl4py.nn.flow import one_or_all
from dl4py.nn.layers import Vertex
from dl4py.nn.route import Route
from dl4py.nn.time_axes import time_axis_of


def to_torch(net: Network) -> nn.Module:
    """A copy made of `torch.nn` modules, in eval mode, with the network's dtype and device.

    It is a `Sequential` where one can hold it, and otherwise a `torch.fx.GraphModule`. It takes
    no masks. Like `dl4py.predict`, and unlike `net(x)`, it scales raw inputs and gives targets in
    their own units. Those stages are named `scale_inputs` and `unscale_outputs`.
    """
    config, saved, trace = net.config, net.preprocessing or Preprocessing.of({}), _Trace()
    route, wiring, shapes = Route(config), config.wiring, config.shapes(open_shapes(config))
    values = {}
    for position in range(wiring.input_count):
        stages = scaling(saved.of_input(position).features, shapes[position])
        values[position] = trace.run(stages, trace.input(), shapes[position], "scale_inputs")
    count = len(values)
    context = Context(route.input_names, list(values.values()), [None] * count)

    for index in route.to_outputs:
        layer, sources = net.layers[index], wiring.sources[index]
        place = f"layers[{index}] ({layer.config.name or layer.config.type})"
        stages = stages_of(layer, [shapes[source] for source in sources], context, place)
        x = [values[each] for each in sources] if isinstance(layer, Vertex) else values[sources[0]]
        try:
            values[count + index] = trace.run(stages, x, shapes[count + index])
        except NoEquivalentError as error:
            remedy = "save as .onnx, or use torch.export"
            raise ConfigError(f"{place}: torch.nn has no equivalent of {error}; {remedy}") from None

    outputs = []
    for position, index in enumerate(wiring.outputs):
        block, shape, y = saved.of_output(position), shapes[count + index], values[count + index]
        y = trace.run(scaling(block.labels, shape, undo=True), y, shape, "unscale_outputs")
        axis = time_axis_of(shape)
        outputs.append(y.select(axis, -1) if block.last_step and axis else y)
    report_left_out(net.preprocessing, "A torch module")
    return trace.module(outputs).to(net.device, net.dtype).eval()


class _Trace:
    """Calls of modules and of operators, in the order in which they are made."""

    def __init__(self) -> None:
        self.graph = fx.Graph()
        self.tracer = fx.proxy.GraphAppendingTracer(self.graph)
        self.modules: OrderedDict[str, nn.Module] = OrderedDict()
        self.input_count = 0

    def input(self) -> fx.Proxy:
        self.input_count += 1
        return fx.Proxy(self.graph.placeholder(f"input_{self.input_count}"), self.tracer)

    def run(self, stages: Iterable[Stage], x: Any, shape: Shape | None, name: str = "") -> Any:
        """The result, whose shape is `shape`. Modules without a `name` are numbered."""
        for stage in stages:
            if not isinstance(stage, nn.Module):
                x = stage(x)
            elif not isinstance(stage, nn.Identity):
                number = str(len(self.modules))
                key = f"{name}_{number}" if name in self.modules else name or number
                self.modules[key] = stage
                x = self.tracer.create_proxy("call_module", key, (x,), {})
        # Vertices and pools branch on the rank, which a traced value would not know.
        x.ndim = 1 + len(shape or [0])
        return x

    def module(self, outputs: list[Any]) -> nn.Module:
        nodes = list(self.graph.nodes)
        links = (b.op == "call_module" and b.args == (a,) for a, b in pairwise(nodes))
        if all(links) and [output.node for output in outputs] == nodes[-1:]:
            return nn.Sequential(self.modules)
        self.graph.output(one_or_all([output.node for output in outputs]))
        return fx.GraphModule(self.modules, self.graph)
