"""DL4J's classes for recurrent, embedding and sequence output layers."""

from dl4py.formats.dl4j_json.layer_class import LayerClass

CLASSES: dict[str, LayerClass] = {}
