"""Replaying a pass from a recording, once the shapes of its input recur.

In a small network, modules and autograd's bookkeeping cost more than the arithmetic. A replay
gives the bits that the pass itself would, so it makes no difference which of the two runs.
"""

from collections.abc import Callable, Hashable, Sequence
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


class Recording(NamedTuple):
    inputs: list[Tensor]
    program: Program
    results: Sequence[Tensor]
    carried: Carried


class Replayer:
    """Calls `function`. The tensors that come back are only good until the next call."""

    def __init__(self, function: Pass) -> None:
        self._function = function
        self._forget(None)

    def _forget(self, circumstances: Hashable) -> None:
        self._circumstances = circumstances
        self._seen: set[Hashable] = set()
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
        if key not in self._seen or key in self.recordings or not has_room:
            self._seen.add(key)
            return self._run(batch, rows, carried)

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
            self._bytes += recorder.bytes
        if carried:
            carried.update({name: each.clone() for name, each in left.items()})
        return results


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().clone()


def circumstances_of(net: nn.Module) -> Hashable:
    """What a pass depends on besides its input. None if it does something a replay would miss."""
    modules = list(net.modules())
    arrays = [
        array
        for module in modules
        for array in (*module._parameters.values(), *module._buffers.values())
        if array is not None
    ]
    is_watched = (
        torch.is_anomaly_enabled()
        or nn.modules.module._has_any_global_hook()
        or any(array._backward_hooks for array in arrays)
    )
    if is_watched or not arrays or not all(map(_is_replayable, modules)):
        return None
    device = arrays[0].device.type
    return (
        torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device),
        tuple((id(module), module.training, vars(module).get("amount")) for module in modules),
        tuple((array.data_ptr(), array.dtype, array.requires_grad) for array in arrays),
    )


def _is_replayable(module: nn.Module) -> bool:
    is_ours = type(module).__module__.startswith("dl4py.") or type(module) in (
        nn.Module,
        nn.ModuleList,
    )
    is_scheduled = isinstance(vars(module).get("schedule"), Schedule)
    return is_ours and not (is_hooked(module) or is_scheduled)
