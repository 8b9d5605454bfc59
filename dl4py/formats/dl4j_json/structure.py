"""Where a file keeps its layers: in the list of a MultiLayerNetwork, or the vertices of a graph."""

import math

from dl4py.config.checks import MOST_LAYERS
from dl4py.config.spec import shown
from dl4py.formats.dl4j_json.layers import read_layer
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.preprocessors import PREPROCESSORS
from dl4py.formats.dl4j_json.vertices import read_vertex


def layer_confs(root: Node) -> list[Node]:
    """The `conf` of each of the config's layers. That of a vertex is unset."""
    if "confs" in root:
        return _counted(root["confs"], root["confs"].items)
    return [_unwrapped(vertex)[0].typed()[1]["layerConf"] for vertex in _vertices(root).values()]


def network_conf(root: Node) -> Node:
    """A conf that speaks for the network."""
    return next(filter(None, layer_confs(root)), root["defaultConfiguration"])


def read_structure(root: Node) -> Block:
    """`layers`, and for a graph its `inputs`, `outputs` and `topologicalOrder`."""
    return _read_list(root) if "confs" in root else _read_graph(root)


def _counted(where: Node, nodes: list[Node]) -> list[Node]:
    if not 1 <= len(nodes) <= MOST_LAYERS:
        where.refuse(f"should list from 1 to {MOST_LAYERS:,} layers")
    return nodes


def _read_list(root: Node) -> Block:
    layers = [read_layer(conf["layer"], conf) for conf in layer_confs(root)]
    by_index = {str(index): layer for index, layer in enumerate(layers)}
    for index, layer in by_index.items():
        _drop_name(layer, f"layer{index}")
    preprocessors = root["inputPreProcessors"]
    for index in preprocessors.fields:
        if node := preprocessors[index]:
            if str(index) not in by_index:
                preprocessors.refuse(f"{shown(index)} is not the index of a layer")
            _add_preprocessor(by_index[str(index)], node)
    return {"layers": layers}


def _drop_name(layer: Block, default: str) -> None:
    """A wrapper, such as Bidirectional, shares its name with the layer inside."""
    if layer.get("name") == default:
        del layer["name"]
    if "layer" in layer:
        _drop_name(layer["layer"], default)


def _add_preprocessor(layer: Block, node: Node) -> None:
    """DL4J opens a model whose flattening disagrees with nIn, though it cannot run it."""
    preprocessor = PREPROCESSORS.read(node)
    sizes = [preprocessor.get(key, 0) for key in ("numChannels", "inputHeight", "inputWidth")]
    n_in = layer.get("nIn")
    is_sized = all(isinstance(size, int) and size > 0 for size in (*sizes, n_in))
    if preprocessor["type"] == "CnnToFeedForward" and is_sized and math.prod(sizes) != n_in:
        node.mistakes.note(
            f"The model flattens {'×'.join(map(str, sizes))} values for a layer that takes {n_in}, "
            f"so DL4J cannot run it. Here it takes any images that leave {n_in} values."
        )
        preprocessor = {key: preprocessor[key] for key in ("type", "format") if key in preprocessor}
    layer["inputPreProcessor"] = preprocessor


def _vertices(root: Node) -> dict[str, Node]:
    vertices = root["vertices"]
    nodes = {str(name): vertices[name] for name in vertices.fields}
    _counted(vertices, list(nodes.values()))
    return nodes


def _unwrapped(vertex: Node) -> tuple[Node, bool]:
    """The vertex inside any FrozenVertex, and whether there was one."""
    tag, body = vertex.typed()
    if tag.rpartition(".")[2] == "FrozenVertex":
        return _unwrapped(body["underlying"])[0], True
    return vertex, False


def _read_entry(vertex: Node) -> Block:
    vertex, is_frozen = _unwrapped(vertex)
    tag, body = vertex.typed()
    if tag.rpartition(".")[2] != "LayerVertex":
        return read_vertex(vertex)
    block = read_layer(body["layerConf"]["layer"], body["layerConf"])
    if body["preProcessor"]:
        _add_preprocessor(block, body["preProcessor"])
    return block | {"frozen": True} if is_frozen else block


def _names(node: Node) -> list[str]:
    return [item.text for item in node.items] or node.refuse("should list at least one name")


def _read_graph(root: Node) -> Block:
    layers = [
        _read_entry(vertex) | {"name": name, "inputs": _names(root["vertexInputs"][name])}
        for name, vertex in _vertices(root).items()
    ]
    inputs = _names(root["networkInputs"])
    block: Block = {"inputs": inputs, "layers": layers}
    if root["networkOutputs"].items:
        block["outputs"] = _names(root["networkOutputs"])
    if root["topologicalOrderStr"]:
        skipped = set(inputs)
        order = _names(root["topologicalOrderStr"])
        block["topologicalOrder"] = [name for name in order if name not in skipped]
    return block
