"""DL4J's classes for convolution, pooling, normalization and resizing layers."""

from dl4py.formats.dl4j_json.layer_class import LayerClass

CLASSES: dict[str, LayerClass] = {}
