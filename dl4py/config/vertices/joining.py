"""The vertices that join several inputs."""

from typing import Annotated, ClassVar, Self

from dl4py.config.layers import Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import ANY, Shape
from dl4py.config.spec import Count, Positive, one_of
from dl4py.config.vertices.axes import Shapes, check_axes


class Joining(Vertex):
    """A vertex of several inputs."""

    takes_several: ClassVar[bool] = True
    keeps_features: ClassVar[bool] = False
    remedy: ClassVar[str] = "give them the same shape"

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        """Whether the sizes that its inputs have along an axis cannot go together."""
        return len(sizes) > 1

    def arriving(self, shapes: Shapes) -> Shape | None:
        known = [shape for shape in shapes if shape]
        if not known or any(len(shape) != len(known[0]) for shape in known):
            return None
        return known[0].with_sizes([max(sizes) for sizes in zip(*known, strict=True)])

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if len(shapes) == 1:
            mistakes.note(f"{self.type} {self.name!r} has only one input; list its `inputs`.")
        known = [shape for shape in shapes if shape]
        if len(set(map(len, known))) > 1 or any(
            self.sizes_clash(axis, set(sizes) - {ANY})
            for axis, sizes in enumerate(zip(*known, strict=True), 1)
        ):
            listing = " and ".join(list(dict.fromkeys(shape.spelled() for shape in known))[:4])
            mistakes.at("inputs").add(f"have the shapes {listing}; {self.remedy}")


def _check_two(vertex: str, shapes: Shapes, mistakes: Mistakes) -> None:
    if len(shapes) != 2:
        mistakes.at("inputs").add(f"should be two for {vertex}, not {len(shapes)}")


class MergeVertex(Joining, names="MergeVertex"):
    remedy: ClassVar[str] = "a merge needs them to agree on all axes but one"

    merge_axis: Count | None = None
    """By default, that of the features or channels."""

    def _axis(self, shape: Shape | None) -> int:
        return self.merge_axis or (len(shape) if shape and shape.channels_last else 1)

    def arriving(self, shapes: Shapes) -> Shape | None:
        common = super().arriving(shapes)
        if common is None or (axis := self._axis(common)) > len(common):
            return common
        sizes = [shape[axis - 1] if shape else ANY for shape in shapes]
        return common.along(axis, sum(sizes) if all(sizes) else ANY)

    def fed(self, shape: Shape | None) -> Self:
        return self.but(merge_axis=self._axis(shape))

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        return axis != self.merge_axis and len(sizes) > 1

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        check_axes([self._axis(None)], self.arriving(shapes), mistakes.at("mergeAxis"))
        super().check(shapes, mistakes)


class ElementWiseVertex(Joining, names="ElementWiseVertex"):
    """An axis of size 1 is broadcast."""

    op: Annotated[str, one_of("Add", "Subtract", "Product", "Average", "Max")]

    def arriving(self, shapes: Shapes) -> Shape | None:
        common = super().arriving(shapes)
        if common is None:
            return None
        unknown = [ANY] * len(common)
        each_axis = zip(*(shape or unknown for shape in shapes), strict=True)
        # Sizes of 1 say nothing about one that is unknown.
        return common.with_sizes([max(set(sizes) - {1}, default=1) for sizes in each_axis])

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        return len(sizes - {1}) > 1

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if self.op == "Subtract":
            _check_two("Subtract", shapes, mistakes)
        super().check(shapes, mistakes)


class StackVertex(Joining, names="StackVertex"):
    """Puts its inputs' rows one after another. Shorter sequences are padded at the end."""

    keeps_features: ClassVar[bool] = True


class L2Vertex(Joining, names="L2Vertex"):
    """The Euclidean distance between two inputs."""

    eps: Positive = 1e-8
    """The gradient divides by the distance, or by this if it is larger."""

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        _check_two(self.type, shapes, mistakes)
        super().check(shapes, mistakes)

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return Shape.of(1)
