"""The shortest network block that resolves to a config, for people to read and edit.

Nothing here knows the rules of inheritance. A shorter spelling is tried, and is kept if it still
resolves to the same thing without a notice.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from dl4py.config.layers import Layer, Scored, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig
from dl4py.config.resolve import entry_for, resolve_quietly, to_dict
from dl4py.config.settings import LayerSettings
from dl4py.config.sizing import Surroundings, size_layer
from dl4py.config.spec import Block, as_written
from dl4py.config.wiring import merge_name
from dl4py.config.written import WrittenNetwork

_WIRING_KEYS = ("name", "inputs")
_FIRST_KEYS = ("dl4j", "seed", "type", *_WIRING_KEYS, "nIn", "nOut", "activation", "lossFunction")


def try_resolve(block: Block) -> tuple[NetworkConfig | None, list[str]]:
    """The config, or None if `block` has mistakes, and the notices that were not given."""
    mistakes = Mistakes()
    config = resolve_quietly(block, mistakes)
    return (None, []) if mistakes.found else (config, mistakes.notices)


def to_short_dict(config: NetworkConfig) -> Block:
    """The network block without defaults, and with what the layers share stated once."""
    network = to_dict(config)
    layers: list[Block] = network.pop("layers")
    # Those that no spelling avoids, such as that TRAINGDX ignores the updater.
    usual_notices = set(try_resolve({**network, "layers": layers})[1])

    def is_same(settings: Block, written: list[Block]) -> bool:
        result, notices = try_resolve({**settings, "layers": written})
        return result == config and usual_notices.issuperset(notices)

    shared = _shared(config, layers, _short_layers(config, network, layers, usual_notices))
    for key, value in shared.items():
        if is_same({**network, key: value}, layers):
            network[key] = value
    short = _short_layers(config, network, layers, usual_notices)
    if config.inputs:
        short = _with_short_wiring(config, short)
    if not is_same(network, short):
        # In a graph without input types, one layer's size can change what another infers.
        short = layers
    for key in list(network):
        if is_same(shorter := _without(network, (key,)), short):
            network = shorter
    return {**_ordered(_with_short_values(config, network)), "layers": list(map(_ordered, short))}


def _with_short_values(config: NetworkConfig, network: Block) -> Block:
    brief = as_written(config.but(layers=()), defaults=False)
    network = {key: brief.get(key, value) for key, value in network.items()}
    if not config.inputs and "setInputTypes" in network:
        (network["setInputType"],) = network.pop("setInputTypes")
    return network


def _shared(config: NetworkConfig, full: list[Block], short: list[Block]) -> Block:
    """The settings that two or more layers state, if all that could inherit them agree."""
    shared = {}
    for key in (*LayerSettings.spellings().values(), "pretraining", "convolutionMode"):
        heirs = [
            index
            for index, layer in enumerate(config.layers)
            if (isinstance(layer, WeightedLayer) or key == "convolutionMode")
            and key in layer.spellings().values()
            and not (key == "activation" and isinstance(layer, Scored))
        ]
        values = [full[index].get(key) for index in heirs]
        is_stated = len(heirs) > 1 and all(key in short[index] for index in heirs)
        if is_stated and all(value == values[0] for value in values):
            shared[key] = short[heirs[0]][key]
    return shared


def _short_layers(
    config: NetworkConfig, settings: Block, layers: list[Block], usual_notices: set[str]
) -> list[Block]:
    """Each layer is tried alone, in its surroundings, so that time stays linear."""
    network = WrittenNetwork.of({**settings, "layers": []})
    short: list[Block] = []
    known: dict[str, Block] = {}
    for layer, block, around in zip(config.layers, layers, _surroundings(config), strict=True):
        wired = {key: block[key] for key in _WIRING_KEYS if key in block}
        written = {key: value for key, value in block.items() if key not in wired}

        def is_same(
            block: Block, layer: Layer = layer, around: Surroundings = around, wired: Block = wired
        ) -> bool:
            here = Mistakes()
            entry = entry_for(block | wired, network, here)
            if entry is None or here.found or size_layer(entry, around, network)[0] != layer:
                return False
            return not here.found and usual_notices.issuperset(here.notices)

        shapes = [shape and (shape, vars(shape)) for shape in around.incoming]
        situation = repr((written, shapes, getattr(around.below, "activation", None)))
        if situation not in known:
            # Most defaults go in one try.
            brief = as_written(layer, defaults=False)
            kept = {k: v for k, v in written.items() if k in brief or k in ("type", "learningRate")}
            known[situation] = _minimal(kept if is_same(kept) else written, is_same)
        short.append(known[situation] | wired)
    return short


def _surroundings(config: NetworkConfig) -> Iterator[Surroundings]:
    """As resolving finds them: it knows nothing of an input without a type."""
    wiring = config.wiring
    stated = [input_type.shape for input_type in config.set_input_types or ()]
    shapes = config.shapes(stated or [None] * wiring.input_count)
    for sources in wiring.sources:
        below = sources[0] - wiring.input_count
        incoming = [shapes[source] for source in sources]
        yield Surroundings(incoming, config.layers[below] if below >= 0 else None)


def _with_short_wiring(config: NetworkConfig, layers: list[Block]) -> list[Block]:
    """Without the merges that resolving adds, or `inputs` that name the entry above."""
    assert config.inputs
    uses = Counter(name for layer in layers for name in layer["inputs"])
    uses.update(config.outputs or ())
    folded: list[Block] = []
    for layer, above in zip(layers, (None, *config.layers), strict=False):
        if above and uses[layer["name"]] == 1 and _is_implied_merge(layer, above):
            folded[-1] = folded[-1] | {"inputs": layer["inputs"]}
        else:
            folded.append(layer)
    names_above = (config.inputs[0], *(layer["name"] for layer in folded))
    return [
        _without(layer, ("inputs",)) if layer["inputs"] == [name] else layer
        for layer, name in zip(folded, names_above, strict=False)
    ]


def _is_implied_merge(block: Block, above: Layer) -> bool:
    """Whether resolving would add just this block, if the layer above took its inputs."""
    name, inputs = merge_name(above.name), block["inputs"]
    is_plain = block == {"type": "MergeVertex", "name": name, "inputs": inputs}
    return is_plain and above.inputs == (name,) and len(inputs) > 1 and not above.takes_several


def _minimal(block: Block, is_same: Callable[[Block], bool]) -> Block:
    """`block` without each key, at any depth, that `is_same` can do without."""
    for place in list(_places(block)):
        if is_same(shorter := _without(block, place)):
            block = shorter
    return block


def _places(value: Any, place: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """Where the options are, the outer ones first. A schedule's values are no options."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(key, str) and key != "type":
                yield (*place, key)
                yield from _places(item, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _places(item, (*place, index))


def _without(value: Any, place: tuple[Any, ...]) -> Any:
    step, *deeper = place
    if isinstance(value, list):
        return [_without(v, place[1:]) if n == step else v for n, v in enumerate(value)]
    if step not in value:
        return value
    if deeper:
        return {**value, step: _without(value[step], place[1:])}
    return {key: item for key, item in value.items() if key != step}


def _ordered(block: Block) -> Block:
    keys = [key for key in _FIRST_KEYS if key in block]
    return {key: _terse(block[key]) for key in dict.fromkeys([*keys, *block])}


def _terse(value: Any) -> Any:
    """The short spellings: a bare name, and a bare number for dropout and weight decay."""
    match value:
        case {"type": name, **options} if not options:
            return name
        case {"type": "Dropout", "p": float(number), **rest} | {"coeff": number, **rest} if (
            not rest
        ):
            return number
        case dict():
            return {key: _terse(item) for key, item in value.items()}
        case list():
            return [_terse(item) for item in value]
    return value
