"""DL4J's classes for the vertices of a graph."""

from dl4py.config.layers import Layer
from dl4py.formats.dl4j_json.family import Family, same_names
from dl4py.formats.dl4j_json.preprocessors import PREPROCESSORS
from dl4py.formats.dl4j_json.vocabulary import CONF

VERTICES = Family(
    "vertex",
    Layer,
    f"{CONF}.graph",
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
