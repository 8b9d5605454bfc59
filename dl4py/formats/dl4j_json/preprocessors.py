"""DL4J's classes for input preprocessors."""

from dl4py.config.preprocessors import Preprocessor
from dl4py.formats.dl4j_json.family import Family, Field, same_names
from dl4py.formats.dl4j_json.vocabulary import CONF

_VOLUME_FORMAT = Field(
    "ncdhw", lambda node: "NCDHW" if node.value else "NDHWC", lambda name: name == "NCDHW"
)

PREPROCESSORS = Family(
    "preprocessor",
    Preprocessor,
    f"{CONF}.preprocessor",
    same_names(
        "CnnToFeedForward Cnn3DToFeedForward FeedForwardToCnn RnnToFeedForward FeedForwardToRnn "
        "CnnToRnn RnnToCnn FeedForwardToCnn3D",
        "{}PreProcessor",
    ),
    affix="PreProcessor",
    fields={
        "Cnn3DToFeedForward.format": _VOLUME_FORMAT,
        "FeedForwardToCnn3D.format": _VOLUME_FORMAT,
    },
    derived=("product", "shape"),
)
