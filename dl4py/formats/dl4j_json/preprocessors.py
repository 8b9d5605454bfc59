"""DL4J's classes for input preprocessors."""

from dl4py.config.preprocessors import Preprocessor
from dl4py.formats.dl4j_json.family import Family, Field, same_names
from dl4py.formats.dl4j_json.vocabulary import CONF

PREPROCESSORS = Family(
    "preprocessor",
    Preprocessor,
    f"{CONF}.preprocessor",
    same_names(
        "CnnToFeedForward Cnn3DToFeedForward FeedForwardToCnn RnnToFeedForward FeedForwardToRnn "
        "CnnToRnn RnnToCnn",
        "{}PreProcessor",
    ),
    affix="PreProcessor",
    fields={
        "Cnn3DToFeedForward.format": Field(
            "isNCDHW", lambda node: "NCDHW" if node.value else "NDHWC", lambda name: name == "NCDHW"
        )
    },
    derived=("product", "shape"),
)
