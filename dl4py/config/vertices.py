"""The vertices of a ComputationGraph."""

from collections.abc import Sequence

from dl4py.config.layers import Vertex
from dl4py.config.shapes import ANY, Shape


class MergeVertex(Vertex, names="MergeVertex"):
    def arriving(self, shapes: Sequence[Shape | None]) -> Shape | None:
        known = [shape for shape in shapes if shape]
        widths = [shape.features if shape else ANY for shape in shapes]
        return known[0].but(features=sum(widths) if all(widths) else ANY) if known else None
