"""The vertices of a ComputationGraph. Axes count as in a batch, whose rows are axis 0."""

from dl4py.config.vertices.joining import (
    ElementWiseVertex,
    Joining,
    L2Vertex,
    MergeVertex,
    StackVertex,
)
from dl4py.config.vertices.laid_out import (
    DuplicateToTimeSeriesVertex,
    LaidOut,
    LastTimeStepVertex,
    PoolHelperVertex,
    ReverseTimeSeriesVertex,
)
from dl4py.config.vertices.single import (
    L2NormalizeVertex,
    PreprocessorVertex,
    ReshapeVertex,
    ScaleVertex,
    ShiftVertex,
    SubsetVertex,
    UnstackVertex,
)

__all__ = [
    "DuplicateToTimeSeriesVertex",
    "ElementWiseVertex",
    "Joining",
    "L2NormalizeVertex",
    "L2Vertex",
    "LaidOut",
    "LastTimeStepVertex",
    "MergeVertex",
    "PoolHelperVertex",
    "PreprocessorVertex",
    "ReshapeVertex",
    "ReverseTimeSeriesVertex",
    "ScaleVertex",
    "ShiftVertex",
    "StackVertex",
    "SubsetVertex",
    "UnstackVertex",
]
