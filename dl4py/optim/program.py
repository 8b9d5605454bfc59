"""A recorded pass as a list of calls that write into the same tensors every time.

Modules, autograd, views and allocation all fall away. The arithmetic is unchanged, to the bit.
"""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, UntypedStorage

from dl4py.optim.recording import Operation, flat_results, memory_of, tensors_in

Call = partial[Any]

# About as much can be copied in the time that one operator saves by being replayed.
BYTES_PER_CALL = 50_000

ADOPTS = hasattr(UntypedStorage, "_swap_data_ptr_")

_ARITHMETIC = ("add", "sub", "mul", "div", "add_", "sub_", "mul_", "div_")
# Those that make a tensor, and the method by which an existing one becomes the same.
_REFILLS = {"rand_like": Tensor.uniform_, "randn_like": Tensor.normal_}
_COPIES = ("clone", "_to_copy")


class Program:
    def __init__(self, operations: list[Operation], results: list[Tensor]) -> None:
        operations = _needed(operations, results)
        self.is_random = any(operation.is_random for operation in operations)
        self.calls: list[Call] = []
        writers = Counter(place for each in operations for place in each.writes)
        # Whoever gets the results may overwrite them.
        writers.update(memory_of(results))
        constant: set[int] = set()
        for operation in operations:
            if operation.is_random or operation.changed or not operation.reads <= constant:
                self.calls.append(_call_for(operation))
            elif all(writers[place] == 1 for place in operation.writes):
                constant |= operation.writes
            elif "zeros" in operation.name:
                self.calls += [partial(each.zero_) for each in tensors_in(operation.results)]
            elif "empty" not in operation.name:
                self.calls += _copies(operation.results, _run(operation))
        self._operations = operations  # They keep the constants' addresses from being reused.

    @property
    def saves_time(self) -> bool:
        """Not where large results, such as a convolution's, can only be copied into place."""
        copied = [call.args[0].results for call in self.calls if call.func is _run_and_copy]
        return sum(each.nbytes for each in tensors_in(copied)) <= BYTES_PER_CALL * len(self.calls)

    def run(self) -> None:
        for call in self.calls:
            call()


def _needed(operations: list[Operation], results: list[Tensor]) -> list[Operation]:
    """Those that lead to a result, draw random numbers, or change something that outlasts them."""
    made = memory_of([operation.results for operation in operations])
    wanted, needed = memory_of(results), []
    for operation in reversed(operations):
        if operation.is_random or operation.writes & wanted or operation.writes - made:
            wanted |= operation.reads
            needed.append(operation)
    return needed[::-1]


def _run(operation: Operation) -> list[Any]:
    # Autocast has had its say in the recording, and may have been switched off for this operator.
    for device in ("cpu", "cuda"):
        if torch.is_autocast_enabled(device):
            with torch.autocast(device, enabled=False):
                return _run(operation)
    if not operation.had_grad:
        return flat_results(operation.operator(*operation.args, **operation.options))
    with torch.enable_grad():
        return flat_results(operation.operator(*operation.args, **operation.options))


def _run_and_copy(operation: Operation) -> None:
    for copy in _copies(operation.results, _run(operation)):
        copy()


def _run_and_adopt(operation: Operation, memories: list[tuple[int, UntypedStorage]]) -> None:
    """The recorded results, and every view of them, take over the memory of the new ones."""
    # Freed first, so that the allocator hands back what is already in the cache.
    for _, memory in memories:
        memory.resize_(0)
    values = _run(operation)
    for index, memory in memories:
        memory._swap_data_ptr_(values[index].untyped_storage())  # type: ignore[attr-defined]


def _copies(targets: list[Tensor | None], values: list[Any]) -> list[Call]:
    pairs = zip(targets, values, strict=True)
    return [partial(target.copy_, value) for target, value in pairs if target is not None]


def _call_for(operation: Operation) -> Call:
    """Python reaches an operator several times faster by its usual name than through `ops`."""
    name, args, options = operation.name, _with_wrapped_numbers(operation), operation.options
    if not operation.results:
        home = torch if "out" in options or name.startswith("_") else Tensor
        is_in_place = name.endswith("_") or "out" in options
        is_named = is_in_place and hasattr(home, name) and not operation.is_random
        return partial(getattr(home, name) if is_named else operation.operator, *args, **options)
    out = operation.results[0]
    if out is not None and len(operation.results) == 1 and not operation.changed:
        if name in _COPIES:
            return partial(out.copy_, args[0])
        if name == "relu":
            return partial(torch.clamp_min, args[0], 0, out=out)
        if name in _REFILLS:
            return partial(_REFILLS[name], out)
        if not operation.is_random and (call := _writing_to(out, operation, args)):
            return call
    memories = [(i, t.untyped_storage()) for i, t in enumerate(operation.results) if t is not None]
    are_separate = len(memory_of(operation.results) - operation.reads) == len(memories)
    if ADOPTS and are_separate and all(memory.device.type == "cpu" for _, memory in memories):
        return partial(_run_and_adopt, operation, memories)
    return partial(_run_and_copy, operation)


def _writing_to(out: Tensor, operation: Operation, args: tuple[Any, ...]) -> Call | None:
    """The operator's namesake with `out=`, if it has one that takes the same arguments."""
    if operation.operator is torch.ops.aten.sum.default:
        args = (*args, None)
    bindings: Any = torch._C
    for home in (bindings._VariableFunctions, bindings._nn, bindings._linalg, torch.ops.aten):
        key = "out"
        if home is torch.ops.aten:
            key = "grad_input"
        with suppress(AttributeError, TypeError, RuntimeError):
            function, trial = getattr(home, operation.name), torch.empty_like(out)
            function(*args, **operation.options, **{key: trial})
            if trial.shape == out.shape:
                function = getattr(function, key, function)
                return partial(function, *args, **operation.options, **{key: out})
    return None


def _with_wrapped_numbers(operation: Operation) -> tuple[Any, ...]:
    """Torch would otherwise make a tensor of the number at every call."""
    match operation.args:
        case (Tensor() as x, int() | float() as number) if operation.name in _ARITHMETIC:
            if x.is_cpu and x.dtype in (torch.float32, torch.float64):
                return x, x.new_tensor(number)
    return operation.args
