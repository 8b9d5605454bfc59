"""Which layer feeds which. A list of layers is the simplest graph."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self


class Wiring(NamedTuple):
    """A position counts through `[*inputs, each layer's output]`; an index, through the layers."""

    input_count: int
    sources: tuple[tuple[int, ...], ...]
    """For each layer, the positions of its inputs."""
    outputs: tuple[int, ...]
    """The indices of the layers whose results the network returns."""
    order: tuple[int, ...]
    """The indices in an order of evaluation, which is also that of the flat parameters."""

    @classmethod
    def chain(cls, length: int) -> Self:
        indices = tuple(range(length))
        return cls(1, tuple((index,) for index in indices), indices[-1:], indices)

    @classmethod
    def by_name(
        cls,
        inputs: Sequence[str],
        layers: Sequence[tuple[str, Sequence[str]]],
        outputs: Sequence[str],
        order: Sequence[str] | None = None,
    ) -> Self:
        """`layers` holds each one's name and those of its inputs."""
        indices = {name: index for index, (name, _) in enumerate(layers)}
        positions = {name: position for position, name in enumerate([*inputs, *indices])}
        sources = tuple(tuple(positions[name] for name in names) for _, names in layers)
        return cls(
            len(inputs),
            sources,
            tuple(indices[name] for name in outputs),
            tuple(map(indices.__getitem__, order)) if order else dl4j_order(len(inputs), sources),
        )

    def position(self, index: int) -> int:
        return self.input_count + index

    def feeding(self, *indices: int) -> tuple[int, ...]:
        """The layers that have to run before these can, in order."""
        needed = {source for index in indices for source in self.sources[index]}
        for index in reversed(self.order):
            if self.position(index) in needed:
                needed.update(self.sources[index])
        return tuple(index for index in self.order if self.position(index) in needed)


def dl4j_order(input_count: int, sources: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """Kahn's topological sort, as ComputationGraph runs it. It leaves out the layers of a cycle."""
    consumers: list[list[int]] = [[] for _ in range(input_count + len(sources))]
    waiting = [len(set(each)) for each in sources]
    for index, each in enumerate(sources):
        for source in set(each):
            consumers[source].append(input_count + index)
    queue, order = deque(range(input_count)), []
    while queue:
        for position in _as_java_hashes(consumers[queue.popleft()]):
            index = position - input_count
            waiting[index] -= 1
            if not waiting[index]:
                queue.append(position)
                order.append(index)
    return tuple(order)


def _as_java_hashes(numbers: list[int]) -> list[int]:
    """The order in which a HashSet<Integer> gives back numbers that were added ascending."""
    buckets = 16
    while len(numbers) > 0.75 * buckets:
        buckets *= 2
    return sorted(numbers, key=lambda number: number % buckets)


def merge_name(layer_name: str | None) -> str:
    """Of the MergeVertex that DL4J puts before a layer with several inputs."""
    return f"{layer_name}-merge"
