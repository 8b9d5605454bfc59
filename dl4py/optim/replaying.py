"""Replaying a pass from a recording, once the shapes of its input recur.

In a small network, modules and autograd's bookkeeping cost more than the arithmetic. A replay
gives the bits that the pass itself would, so it makes no difference which of the two runs.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dl4py.config.schedules import Schedule
from dl4py.nn.layers import is_hooked
from dl4py.optim.batch import Batch, Refilled
from dl4py.optim.program import Program
from dl4py.optim.recording import Recorder

# What one pass hands on to the next, such as recurrent state. The pass replaces its entries.
Carried = dict[str, Tensor]
Pass = Callable[[Batch, int, Carried | None], Sequence[Tensor]]

# A recording keeps every intermediate result, and a pass that has more gains nothing from it.
LARGEST_RECORDING = 48 * 2**20
ALL_RECORDINGS = 96 * 2**20
MOST_RECORDINGS = 64
# What describing an operator takes, which in a small recurrent layer is more than its results do.
BYTES_PER_OPERATION = 2000
# Recording takes as long as some 30 passes. After the first few, shapes have to earn it, or ragged
# sequences and rates that change every epoch would train slower than without.
FEW_RECORDINGS, PASSES_PER_RECORDING = 6, 30


class Recording(NamedTuple):
    inputs: list[Tensor]
    program: Program
    results: Sequence[Tensor]
    carried: Carried


class Replayer:
    """Calls `function`. The tensors that come back are only good until the next call."""

    def __init__(self, function: Pass) -> None:
        self._function = function
        self._ever_recorded = 0
        self._forget(None)

    def _forget(self, circumstances: Hashable) -> None:
        self._circumstances = circumstances
        self._seen: Counter[Hashable] = Counter()
        self._bytes = 0
        self.recordings: dict[Hashable, Recording | None] = {}
        self._in_place: tuple[Batch, int, Recording] | None = None
        self.may_be_random = True

    def _run(self, batch: Batch, rows: int, carried: Carried | None) -> Sequence[Tensor]:
        """Autocast's copies of the weights last one pass, and a recording must make them."""
        torch.clear_autocast_cache()
        results = self._function(batch, rows, carried)
        torch.clear_autocast_cache()
        return results

    def check(self, circumstances: Hashable) -> None:
        """Drop the recordings if anything that they took for granted has changed."""
        if circumstances != self._circumstances:
            self._forget(circumstances)

    def __call__(self, batch: Batch, rows: int, carried: Carried | None = None) -> Sequence[Tensor]:
        if self._circumstances is None:
            return self._run(batch, rows, carried)
        known = self._in_place
        if known and known[0] is batch and known[1] == rows and carried is None:
            return self._replay(known[2], batch, rows, carried)

        inputs = batch.tensors()
        key: Hashable = (rows, batch.layout, carried is None)
        if carried:
            inputs += carried.values()
            key = (key, *((name, each.shape, each.stride()) for name, each in carried.items()))
        if (recording := self.recordings.get(key)) is None:
            return self._run_afresh(key, batch, rows, carried)
        pairs = [
            pair for pair in zip(recording.inputs, inputs, strict=True) if pair[0] is not pair[1]
        ]
        for kept, given in pairs:
            kept.copy_(given)
        if not pairs and carried is None:
            self._in_place = (batch, rows, recording)
        return self._replay(recording, batch, rows, carried)

    def _replay(
        self, recording: Recording, batch: Batch, rows: int, carried: Carried | None
    ) -> Sequence[Tensor]:
        try:
            recording.program.run()
        except (IndexError, RuntimeError):
            # The pass itself knows how to word what is wrong with this batch.
            return self._run(batch, rows, carried)
        if carried is not None:
            carried.update({name: each.clone() for name, each in recording.carried.items()})
        return recording.results

    def _run_afresh(
        self, key: Hashable, batch: Batch, rows: int, carried: Carried | None
    ) -> Sequence[Tensor]:
        # Copies, even if nothing is recorded: a kernel's rounding can depend on their alignment.
        batch = batch if isinstance(batch, Refilled) else batch.map(_copy)
        if carried:
            carried.update({name: _copy(each) for name, each in carried.items()})
        has_room = len(self.recordings) < MOST_RECORDINGS and self._bytes < ALL_RECORDINGS
        wait = 1 if self._ever_recorded < FEW_RECORDINGS else PASSES_PER_RECORDING
        if self._seen[key] < wait or key in self.recordings or not has_room:
            self._seen[key] += 1
            return self._run(batch, rows, carried)

        self._ever_recorded += 1
        inputs = [*batch.tensors(), *(carried or {}).values()]
        with Recorder(LARGEST_RECORDING) as recorder:
            results = self._run(batch, rows, carried)
        self.recordings[key] = None
        if recorder.operations is None:
            return results
        left = dict(carried or {})
        program = Program(recorder.operations, [*results, *left.values()])
        self.may_be_random = program.is_random
        if program.saves_time:
            self.recordings[key] = Recording(inputs, program, results, left)
            self._bytes += recorder.bytes + BYTES_PER_OPERATION * len(recorder.operations)
        if carried:
            carried.update({name: each.clone() for name, each in left.items()})
        return results


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().clone(memory_format=torch.contiguous_format)


def circumstances_of(net: nn.Module) -> Hashable:
    """What a pass depends on besides its input. None if it does something a replay would miss."""
    modules = list(net.modules())
    arrays = [
        array
        for module in modules
        for array in (*module._parameters.values(), *module._buffers.values())
        if array is not None
    ]
    is_watched = torch.is_anomaly_enabled() or any(array._backward_hooks for array in arrays)
    if is_watched or not arrays or not all(map(_is_replayable, modules)):
        return None
    device = arrays[0].device.type
    return (
        torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device),
        tuple(map(_settings_of, modules)),
        tuple((each.data_ptr(), each.stride(), each.dtype, each.requires_grad) for each in arrays),
    )


def _settings_of(module: nn.Module) -> Hashable:
    """Those that a callback can change: of a noise, an activation or a loss."""
    get = vars(module).get
    return module, module.training, get("amount"), repr(get("options")), repr(get("weights"))


def _is_replayable(module: nn.Module) -> bool:
    is_ours = type(module).__module__.startswith("dl4py.") or type(module) in (
        nn.Module,
        nn.ModuleList,
    )
    is_scheduled = isinstance(vars(module).get("schedule"), Schedule)
    if not is_ours or is_hooked(module) or is_scheduled:
        return False
    kind: type = type(module)
    return _methods_of(kind).isdisjoint(vars(module))


@cache
def _methods_of(kind: type) -> set[str]:
    """A module that has its own stand-in for one of these runs a user's code."""
    return {name for name in dir(kind) if callable(getattr(kind, name))}
