"""Noting the operators that a pass runs, with the very tensors that they read and write."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_aten = torch.ops.aten
# Their results steer Python code, which a replay does not run.
_STEERING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Operation(NamedTuple):
    operator: Any
    args: tuple[Any, ...]
    options: dict[str, Any]
    results: list[Tensor | None]
    """The tensors that it returns, unless it works in place."""
    changed: list[Tensor]
    """The arguments that it writes to."""
    had_grad: bool
    """oneDNN's LSTM only keeps what its backward pass needs if gradients are enabled."""

    @property
    def name(self) -> str:
        return self.operator.overloadpacket.__name__

    @property
    def is_random(self) -> bool:
        return torch.Tag.nondeterministic_seeded in self.operator.tags

    @property
    def reads(self) -> set[int]:
        takes_only_shape = self.name.endswith("_like") or self.name.startswith("new_")
        return set() if takes_only_shape else memory_of([self.args, list(self.options.values())])

    @property
    def writes(self) -> set[int]:
        return memory_of([self.results, self.changed])


def tensors_in(nested: Any) -> Iterator[Tensor]:
    if isinstance(nested, Tensor):
        yield nested
    elif isinstance(nested, list | tuple):
        for each in nested:
            yield from tensors_in(each)


def flat_results(result: Any) -> list[Any]:
    """cuDNN's LSTM gives the weights' gradients as a list among its other results."""
    if not isinstance(result, (list, tuple)):
        return [result]
    return [each for part in result for each in flat_results(part)]


def memory_of(nested: Any) -> set[int]:
    """The addresses by which tensors and their views are known as one."""
    return {tensor.untyped_storage().data_ptr() for tensor in tensors_in(nested)}


class Recorder(TorchDispatchMode):
    """Runs a pass as usual. Afterwards `operations` can repeat it, or is None."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self.operations: list[Operation] | None = []
        self.bytes = 0
        self.most_bytes = most_bytes

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Guarding against the compiler would import it, which takes seconds."""
        return False

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        # `torch.tensor` makes its values out of sight, and they may be overwritten later.
        operator = _aten.clone.default if func is _aten.lift_fresh.default else func
        result = operator(*args, **kwargs or {})
        if operator.namespace not in ("aten", "mkldnn") or _STEERING.intersection(operator.tags):
            self.operations = None
        if self.operations is not None:
            self._note(self.operations, operator, args, kwargs or {}, result)
        if self.bytes > self.most_bytes:
            self.operations = None
        return result

    def _note(
        self, noted: list[Operation], operator: Any, args: Any, options: Any, result: Any
    ) -> None:
        changed = list(tensors_in(_changed_arguments(operator, args, options)))
        fresh = memory_of(result) - memory_of([args, list(options.values())])
        # A view needs no repeating, since it goes on showing the same memory.
        if torch.Tag.inplace_view in operator.tags or not (changed or fresh):
            return
        results = flat_results(result) if fresh else []
        self.bytes += sum(tensor.nbytes for tensor in tensors_in(results))
        options = {key: _as_it_is_now(value) for key, value in options.items()}
        args, results, changed = map(_as_it_is_now, (args, results, changed))
        had_grad = torch.is_grad_enabled()
        noted.append(Operation(operator, tuple(args), options, results, changed, had_grad))


def _changed_arguments(operator: Any, args: Sequence[Any], options: dict[str, Any]) -> list[Any]:
    parameters = operator._schema.arguments
    given = dict(zip((parameter.name for parameter in parameters), args, strict=False)) | options
    return [
        given.get(parameter.name)
        for parameter in parameters
        # Batch normalization's schema does not own up to its running statistics.
        if parameter.is_write or parameter.name.startswith("running_")
    ]


def _as_it_is_now(value: Any) -> Any:
    """The same memory without autograd's history, and safe from a later change of shape."""
    if isinstance(value, list | tuple):
        return [_as_it_is_now(each) for each in value]
    return value.data if isinstance(value, Tensor) else value
