"""The vertices of a ComputationGraph."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from dl4py.config.layers import Vertex
from dl4py.config.preprocessors import Preprocessor
from dl4py.config.shapes import ANY, Shape
from dl4py.config.spec import Count, Integer, Natural, Number, Positive, one_of


class MergeVertex(Vertex, names="MergeVertex"):
    merge_axis: Count | None = None

    def arriving(self, shapes: Sequence[Shape | None]) -> Shape | None:
        known = [shape for shape in shapes if shape]
        widths = [shape.features if shape else ANY for shape in shapes]
        return known[0].but(features=sum(widths) if all(widths) else ANY) if known else None


class ElementWiseVertex(Vertex, names="ElementWiseVertex"):
    op: Annotated[str, one_of("Add", "Subtract", "Product", "Average", "Max")]


class SubsetVertex(Vertex, names="SubsetVertex"):
    first: Natural = Field(alias="from")
    last: Natural = Field(alias="to")


class StackVertex(Vertex, names="StackVertex"):
    pass


class UnstackVertex(Vertex, names="UnstackVertex"):
    part: Natural = Field(alias="from")
    stack_size: Count


class ScaleVertex(Vertex, names="ScaleVertex"):
    scale_factor: Number


class ShiftVertex(Vertex, names="ShiftVertex"):
    shift_factor: Number


class L2NormalizeVertex(Vertex, names="L2NormalizeVertex"):
    dimension: tuple[Count, ...] = ()
    eps: Positive = 1e-8


class L2Vertex(Vertex, names="L2Vertex"):
    eps: Positive = 1e-8


class LastTimeStepVertex(Vertex, names="LastTimeStepVertex"):
    mask_array_input_name: str | None = None


class DuplicateToTimeSeriesVertex(Vertex, names="DuplicateToTimeSeriesVertex"):
    input_name: str


class ReverseTimeSeriesVertex(Vertex, names="ReverseTimeSeriesVertex"):
    mask_array_input_name: str | None = None


class PreprocessorVertex(Vertex, names="PreprocessorVertex"):
    pre_processor: Preprocessor


class ReshapeVertex(Vertex, names="ReshapeVertex"):
    new_shape: tuple[Integer, ...]
    reshape_order: Literal["c", "f"] = "c"
    mask_shape: tuple[Integer, ...] | None = None


class PoolHelperVertex(Vertex, names="PoolHelperVertex"):
    pass
