"""A resolved config to the configuration that DL4J 1.0.0 opens."""

from dl4py.config import NetworkConfig
from dl4py.config.layers import Layer, Vertex
from dl4py.config.spec import as_written
from dl4py.formats.dl4j_json.layers import write_layer
from dl4py.formats.dl4j_json.nearest import nearest_in_1_0, report_differences
from dl4py.formats.dl4j_json.node import Block
from dl4py.formats.dl4j_json.parameter_names import parameter_name
from dl4py.formats.dl4j_json.preprocessors import PREPROCESSORS
from dl4py.formats.dl4j_json.vertices import PACKAGE, write_vertex


def write_dl4j_config(config: NetworkConfig) -> Block:
    """Plain data for `json.dumps`. One notice lists whatever DL4J will train differently."""
    config, differences = nearest_in_1_0(config)
    report_differences(differences)
    return as_dl4j_config(config)


def as_dl4j_config(config: NetworkConfig, iteration: int = 0, epoch: int = 0) -> Block:
    """`config` is one that DL4J 1.0.0 can hold."""
    shared = {
        # Left unset, it counts as caching, on which GravesBidirectionalLSTM fails to train.
        "cacheMode": "NONE",
        "dataType": config.data_type,
        "epochCount": epoch,
        "maxNumLineSearchIterations": config.max_num_line_search_iterations,
        "miniBatch": config.mini_batch,
        "minimize": True,
        "optimizationAlgo": config.optimization_algo.type,
    } | ({} if config.seed is None else {"seed": config.seed})
    block = {
        "backpropType": config.backprop_type or "Standard",
        "cacheMode": "NONE",
        "dataType": config.data_type,
        "epochCount": epoch,
        "iterationCount": iteration,
        "validateOutputLayerConfig": config.validate_output_layer_config,
    }
    if config.backprop_type:
        block["tbpttFwdLength"] = config.tbptt_forward_length
        block["tbpttBackLength"] = config.tbptt_backward_length
    # The order matters: on reading epochCount, DL4J hands it to the layers that it has read.
    return (_graph if config.inputs else _list)(config, shared) | block


def _conf(layer: Layer, name: str, shared: Block) -> Block:
    variables = [parameter_name(layer, piece) for piece in layer.pieces()]
    return shared | {"layer": write_layer(layer, name), "variables": variables}


def _preprocessor(layer: Layer) -> Block | None:
    preprocessor = layer.input_pre_processor
    return PREPROCESSORS.write(as_written(preprocessor)) if preprocessor else None


def _list(config: NetworkConfig, shared: Block) -> Block:
    layers = dict(enumerate(config.layers))
    return {
        "confs": [_conf(layer, f"layer{index}", shared) for index, layer in layers.items()],
        "inputPreProcessors": {
            str(index): written
            for index, layer in layers.items()
            if (written := _preprocessor(layer))
        },
    }


def _graph(config: NetworkConfig, shared: Block) -> Block:
    wiring, outputs = config.wiring, config.outputs or ()
    names = [*(config.inputs or ()), *(layer.name for layer in config.layers)]
    order = [*range(wiring.input_count), *map(wiring.position, wiring.order)]
    return {
        "defaultConfiguration": shared | {"variables": []},
        "networkInputs": names[: wiring.input_count],
        "networkOutputs": list(outputs),
        "topologicalOrder": order,
        "topologicalOrderStr": [names[position] for position in order],
        "vertexInputs": {layer.name: list(layer.inputs or ()) for layer in config.layers},
        "vertices": {layer.name: _vertex(layer, shared) for layer in config.layers},
    }


def _vertex(layer: Layer, shared: Block) -> Block:
    if isinstance(layer, Vertex):
        return write_vertex(layer)
    return {
        "@class": f"{PACKAGE}.LayerVertex",
        "layerConf": _conf(layer, layer.name or "", shared),
        "preProcessor": _preprocessor(layer),
    }
