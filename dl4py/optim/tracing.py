"""Replaying a forward and backward pass as a flat list of tensor operations.

In a small network, modules and autograd's bookkeeping cost more than the arithmetic. A recording
runs the same operations in the same order, so its results are identical to the bit.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import GraphModule, Node, map_arg

from dl4py.config.schedules import Schedule
from dl4py.optim.batch import Batch
from dl4py.optim.seeding import borrowed_generator

Pass = Callable[..., Sequence[Tensor]]

# Recording takes as long as some hundred calls, so rare shapes are not worth it.
CALLS_BEFORE_RECORDING = 30
MOST_RECORDINGS = 8

_aten = torch.ops.aten
_COPIES = (_aten.detach.default, _aten.alias.default)
_FOLDABLE = (_aten.full.default, _aten.div.Tensor, _aten.div.Scalar, _aten.expand.default)
# Python reaches these several times faster by their usual names, which take the same arguments.
_BY_NAME = (
    *("add", "addmm", "clamp", "div", "expand", "full_like", "mm", "mul", "neg", "ones_like"),
    *("pow", "relu", "scatter_", "sigmoid", "sub", "sum", "t", "tanh", "view", "xlogy"),
)


class Replayer:
    """Calls `function` on tensors and plain values, from a recording once its shapes recur."""

    def __init__(self, function: Pass, net: nn.Module) -> None:
        self.function = function
        self.net = net
        self._circumstances: Hashable = None
        self._recordings: dict[Hashable, Pass] = {}
        self._calls: Counter[Hashable] = Counter()

    def check(self) -> None:
        """Drop the recordings if anything that they took for granted has changed."""
        now = _circumstances(self.net)
        if now != self._circumstances:
            self._circumstances = now
            self._recordings.clear()
            self._calls.clear()

    def __call__(self, batch: Batch, factor: int) -> Sequence[Tensor]:
        tensors = batch.tensors()
        key = (
            factor,
            *(part is None for part in batch),
            *((a.shape, a.stride(), a.dtype) for a in tensors),
        )
        if recording := self._recordings.get(key):
            with torch.no_grad():
                return recording(*tensors)
        if self._circumstances and len(self._recordings) < MOST_RECORDINGS:
            self._calls[key] += 1
            if self._calls[key] > CALLS_BEFORE_RECORDING:
                self._recordings[key] = self._try_to_record(batch, factor)
        return self.function(batch, factor)

    def _try_to_record(self, batch: Batch, factor: int) -> Pass:
        def function(*tensors: Tensor) -> Sequence[Tensor]:
            given = iter(tensors)
            return self.function(batch.map(lambda _: next(given)), factor)

        try:
            with borrowed_generator(batch.first.device):
                return _record(function, batch.tensors())
        except RuntimeError:  # Its steps depend on the values, as those of rejection sampling do.
            return function


def _circumstances(net: nn.Module) -> Hashable:
    """None if the pass does something that a recording would miss."""
    modules = list(net.modules())
    parameters = list(net.parameters())
    is_watched = (
        torch.is_anomaly_enabled()
        or torch.is_autocast_enabled(parameters[0].device.type)
        or nn.modules.module._has_any_global_hook()
        or any(parameter._backward_hooks for parameter in parameters)
    )
    if is_watched or not all(map(_is_replayable, modules)):
        return None
    return (
        tuple((id(module), module.training, getattr(module, "amount", None)) for module in modules),
        tuple((id(parameter), parameter.requires_grad) for parameter in parameters),
    )


def _is_replayable(module: nn.Module) -> bool:
    is_ours = type(module).__module__.startswith("dl4py.") or type(module) in (
        nn.Module,
        nn.ModuleList,
    )
    hooks = (
        module._forward_hooks,
        module._forward_pre_hooks,
        module._backward_hooks,
        module._backward_pre_hooks,
    )
    return is_ours and not any(hooks) and not isinstance(getattr(module, "schedule", 0), Schedule)


def _record(function: Pass, arguments: Sequence[Any]) -> Pass:
    from torch.fx.experimental.proxy_tensor import make_fx

    # The tracer tells its inputs apart by identity, and an autoencoder's labels are its features.
    distinct = [a.detach() if isinstance(a, Tensor) else a for a in arguments]
    recording = make_fx(lambda *inputs: function(*inputs))(*distinct)
    graph = recording.graph
    for node in list(graph.nodes):
        is_transposed_back = node.target is _aten.t.default and node.args[0].target is node.target
        if node.target in _COPIES or is_transposed_back:
            node.replace_all_uses_with(node.args[0].args[0] if is_transposed_back else node.args[0])
    graph.eliminate_dead_code()
    _fold_constants(recording)
    for node in graph.nodes:
        name = node.target.__name__.split(".")[0] if node.op == "call_function" else None
        if name in _BY_NAME and isinstance(node.args[0], Node):
            is_method = hasattr(Tensor, name)
            node.target = name if is_method else getattr(torch, name)
            node.op = "call_method" if is_method else node.op
    recording.recompile()
    return recording.forward


def _fold_constants(recording: GraphModule) -> None:
    """Work out now what depends on no input, such as the gradient of a mean."""
    known: dict[Node, Tensor] = {}
    for node in list(recording.graph.nodes):
        if node.target in _FOLDABLE and all(source in known for source in node.all_input_nodes):
            known[node] = node.target(*map_arg(node.args, known.__getitem__), **node.kwargs)
    for node, value in known.items():
        # What is overwritten later, or handed to the updater, has to be made anew each time.
        if all(user.target in (*_FOLDABLE, _aten.mul.Tensor) for user in node.users):
            setattr(recording, node.name, value)
            node.op, node.target, node.args, node.kwargs = "get_attr", node.name, (), {}
    recording.graph.eliminate_dead_code()
