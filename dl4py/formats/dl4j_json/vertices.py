"""DL4J's classes for the vertices of a graph."""

from dl4py.config.layers import Layer, Vertex
from dl4py.config.shapes import is_channels_last
from dl4py.config.spec import as_written
from dl4py.config.vertices import LaidOut
from dl4py.errors import ConfigError
from dl4py.formats.dl4j_json.family import Family, same_names
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.preprocessors import PREPROCESSORS
from dl4py.formats.dl4j_json.vocabulary import CONF

PACKAGE = f"{CONF}.graph"

_VERTICES = Family(
    "vertex",
    Layer,
    PACKAGE,
    same_names(
        "MergeVertex ElementWiseVertex SubsetVertex StackVertex UnstackVertex ScaleVertex "
        "ShiftVertex L2NormalizeVertex L2Vertex PreprocessorVertex ReshapeVertex PoolHelperVertex"
    )
    | same_names(
        "LastTimeStepVertex DuplicateToTimeSeriesVertex ReverseTimeSeriesVertex", "rnn.{}"
    ),
    fields={"preProcessor": PREPROCESSORS.held_in("preProcessor")},
    derived=("modified", "outputVertex", "outputType"),
)
_NO_FIELD = ("name", "inputs", "frozen", "dataFormat")


def read_vertex(node: Node) -> Block:
    block = _VERTICES.read(node)
    kind = Layer.members[block["type"]]
    if issubclass(kind, LaidOut):
        # Left to follow its input, it could compute something other than DL4J's does.
        block["dataFormat"] = kind.model_construct().laid_out().data_format
    return block


def write_vertex(vertex: Vertex) -> Block:
    if isinstance(vertex, LaidOut) and is_channels_last(vertex.data_format):
        raise ConfigError(
            f"DL4J's {vertex.type} takes channels first only, and {vertex.name!r} has "
            f"{vertex.data_format}; save the model in another format"
        )
    block = as_written(vertex)
    return _VERTICES.write({key: block[key] for key in block if key not in _NO_FIELD})
