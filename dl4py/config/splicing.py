"""Where new layers go in a network from which others were removed."""

from collections.abc import Set
from typing import Any

from dl4py.config.layers import Layer
from dl4py.config.network import NetworkConfig
from dl4py.config.resolve import layer_to_dict
from dl4py.config.spec import Block


def new_blocks(config: NetworkConfig, added: list[Layer], removed: Set[int]) -> list[Block]:
    """A new layer in a removed one's place takes its inputs, and its preprocessor if that suits.

    The place is that of the same name, or for the first new layer, the first place vacated.
    """
    by_name = {config.layers[index].name: index for index in removed if config.inputs}
    vacated = _vacated(config, removed)
    blocks = []
    for number, layer in enumerate(added):
        place = by_name.get(layer.name, None if number else vacated)
        if place is not None:
            layer = _in_place_of(config, place, layer)
        blocks.append(layer_to_dict(layer, config.dl4j))
    return blocks


def _vacated(config: NetworkConfig, removed: Set[int]) -> int | None:
    """The first of the removed layers on which no other that stays depends."""
    wiring = config.wiring
    needed = set(wiring.feeding(*(index for index in wiring.order if index not in removed)))
    return next((index for index in wiring.order if index in removed and index not in needed), None)


def _in_place_of(config: NetworkConfig, index: int, new: Layer) -> Layer:
    old, merge = config.layers[index], config.own_merge(index)
    inputs = old.inputs if merge is None else config.layers[merge].inputs
    if new.inputs not in (None, inputs):
        return new
    new = new.but(inputs=inputs)
    if old.input_shape and new.input_shape and len(old.input_shape) == len(new.input_shape):
        new = new.but(input_pre_processor=new.input_pre_processor or old.input_pre_processor)
    return new


def rewired(config: NetworkConfig, removed: Set[int], old: list[Block], new: list[Block]) -> Block:
    """What took a removed layer's output takes that of its namesake, or else its input."""
    new_names = {block.get("name") for block in new}
    bypassed: dict[str | None, list[str]] = {}

    def sources(names: Any) -> list[str]:
        return [each for name in names for each in bypassed.get(name, [name])]

    for index in config.wiring.order:
        if index in removed and (layer := config.layers[index]).name not in new_names:
            bypassed[layer.name] = sources(layer.inputs)
    above = (old[-1]["name"],) if old else (config.inputs or ())[:1]
    for number, block in enumerate(new, len(config.layers)):
        block.setdefault("name", f"layer{number}")
        block.setdefault("inputs", above)
        above = (block["name"],)
    for block in (*old, *new):
        block["inputs"] = sources(block["inputs"])
    used = {name for block in (*old, *new) for name in block["inputs"]}
    used_by_new = {name for block in new for name in block["inputs"]}
    used_before = {name for layer in config.layers for name in layer.inputs or ()}
    gone = used_by_new.union(bypassed)
    outputs = [name for name in config.outputs or () if name not in gone]
    outputs += [block["name"] for block in new if block["name"] not in {*used, *outputs}]
    # With every head gone, what fed them is the output.
    outputs = outputs or [block["name"] for block in old if block["name"] in used_before - used]
    order = None if removed or new else config.topological_order
    return {"outputs": outputs or None, "topologicalOrder": order}
