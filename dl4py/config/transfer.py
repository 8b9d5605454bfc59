"""A trained network's description, changed for a new task as DL4J's TransferLearning does."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, PlainValidator

from dl4py.config.embeddings import Lookup
from dl4py.config.fine_tuning import FineTune
from dl4py.config.layers import Layer, Names, Scored, SizedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig
from dl4py.config.resolve import resolve_quietly, to_dict
from dl4py.config.shapes import IMAGE
from dl4py.config.spec import Block, Count, Spec, shown
from dl4py.config.splicing import new_blocks, rewired
from dl4py.errors import suggest


def _reference(written: Any) -> int | str:
    if isinstance(written, bool) or not isinstance(written, int | str):
        raise ValueError(f"should be a layer's name or index, not {shown(written)}")
    return written


Reference = Annotated[int | str, PlainValidator(_reference)]
References = Annotated[
    tuple[Reference, ...],
    BeforeValidator(lambda written: [written] if isinstance(written, int | str) else written),
]


class Transfer(Spec):
    """A layer goes by its name, or by its index in the trained network, where -1 is the last."""

    freeze: References | None = None
    """Freeze these and all that feed them, and no others."""
    n_out: dict[Reference, Count] = {}  # noqa: RUF012 (pydantic copies it)
    """New widths. These layers start afresh, as do those that their output reaches."""
    remove: References = ()
    add: tuple[Any, ...] = ()
    outputs: Names | None = None
    fine_tune: FineTune = FineTune.model_construct()


class Transferred(NamedTuple):
    config: NetworkConfig
    kept: dict[int, int]
    """For each layer that keeps its parameters, its index in the trained network."""


def transferred(config: NetworkConfig, written: Any, mistakes: Mistakes) -> Transferred:
    plan = mistakes.require(Transfer, written)
    removed = _with_own_merges(config, _indices(config, plan.remove, mistakes.at("remove")))
    frozen = _indices(config, plan.freeze or (), mistakes.at("freeze"))
    resized = _indices(config, tuple(plan.n_out), mistakes.at("nOut"))
    for key, indices in ("freeze", frozen), ("nOut", resized):
        if not removed.isdisjoint(indices):
            mistakes.at(key).add("names a layer that is removed; name one that stays")
    for index in resized:
        if _passes_width_on(config.layers[index]):
            mistakes.at("nOut").add(f"{_title(config, index)} has no width of its own to change")
    added = [
        plan.fine_tune.new_layer(layer, config, mistakes.at("add", number))
        for number, layer in enumerate(plan.add)
    ]
    mistakes.report()

    network = to_dict(config)
    blocks = dict(enumerate(map(plan.fine_tune.applied_to, network["layers"], config.layers)))
    for index, width in zip(resized, plan.n_out.values(), strict=True):
        blocks[index] |= {"nOut": width, "frozen": False}
    if plan.freeze is not None:
        _freeze(blocks, {*frozen, *config.wiring.feeding(*frozen)})
    for index in _reached(config, [*resized, *removed]):
        _forget_width(blocks[index], config.layers[index])
    new = new_blocks(config, list(filter(None, added)), removed)
    old = {index: blocks[index] for index in blocks if index not in removed}
    network |= plan.fine_tune.network_settings() | {"layers": [*old.values(), *new]}
    if plan.add and not plan.fine_tune.states("pretrain"):
        del network["pretrain"]
    if config.inputs:
        network |= rewired(config, removed, list(old.values()), new)
    if plan.outputs:
        network["outputs"] = plan.outputs

    outcome = Mistakes(f"{mistakes.source}: the changed network")
    result = resolve_quietly(network, outcome)
    outcome.report()
    assert result is not None
    afresh = {*resized, *_reached(config, resized)}
    return Transferred(result, _kept(config, result, list(old), afresh, mistakes))


def _title(config: NetworkConfig, index: int) -> str:
    layer = config.layers[index]
    return f"{layer.type} {layer.name!r}" if layer.name else f"layer {index} ({layer.type})"


def _indices(config: NetworkConfig, references: tuple[int | str, ...], here: Mistakes) -> list[int]:
    count = len(config.layers)
    names = {layer.name or f"layer{index}": index for index, layer in enumerate(config.layers)}
    indices = []
    for reference in references:
        if isinstance(reference, str) and reference in names:
            indices.append(names[reference])
        elif isinstance(reference, str) and not reference.removeprefix("-").isdecimal():
            here.add(f"{shown(reference)} is unknown; {suggest(reference, names)}")
        elif -count <= int(reference) < count:
            indices.append(int(reference) % count)
        else:
            here.add(f"{reference} is no index; the layers count from 0 to {count - 1}")
    return indices


def _freeze(blocks: Mapping[int, Block], indices: set[int]) -> None:
    for index, block in blocks.items():
        block["frozen"] = index in indices


def _with_own_merges(config: NetworkConfig, removed: list[int]) -> set[int]:
    """The merge that resolving gave a layer goes with it."""
    merges = (merge for merge in map(config.own_merge, removed) if merge is not None)
    return {*removed, *merges}


def _passes_width_on(layer: Layer) -> bool:
    """Whether it has no nOut, or one that follows from nIn."""
    n_out = type(layer).model_fields.get("n_out")
    return not (isinstance(layer, SizedLayer) and n_out and n_out.is_required())


def _reached(config: NetworkConfig, changed: list[int]) -> list[int]:
    """The layers whose input may have another width, once those of `changed` do."""
    wiring, reached = config.wiring, []
    positions = set(map(wiring.position, changed))
    for index in wiring.order:
        if not positions.isdisjoint(wiring.sources[index]):
            reached.append(index)
            if _passes_width_on(config.layers[index]):
                positions.add(wiring.position(index))
    return reached


def _forget_width(block: Block, layer: Layer) -> None:
    """So that resolving works it out again. An embedding's nIn is no width."""
    if isinstance(layer, SizedLayer) and not isinstance(layer, Lookup):
        del block["nIn"]
    if _passes_width_on(layer):
        block.pop("nOut", None)
    if layer.reshaper and len(layer.reshaper.input_shape) >= IMAGE:
        key = "inputPreProcessor" if layer.input_pre_processor else "preProcessor"
        block[key] = {name: size for name, size in block[key].items() if name != "numChannels"}


def _kept(
    config: NetworkConfig,
    result: NetworkConfig,
    staying: list[int],
    afresh: set[int],
    mistakes: Mistakes,
) -> dict[int, int]:
    by_name = {layer.name: index for index, layer in enumerate(result.layers)}
    kept = {}
    for place, index in enumerate(staying):
        layer = config.layers[index]
        new_index = by_name[layer.name] if config.inputs else place
        new = result.layers[new_index]
        was_head = isinstance(layer, Scored) and index in config.wiring.outputs
        if was_head and new_index not in result.wiring.outputs:
            mistakes.note(f"{_title(config, index)} is no output now; to replace it, remove it.")
        if index not in afresh and new.pieces() == layer.pieces():
            kept[new_index] = index
        elif new.pieces() and new.frozen:
            mistakes.note(f"{_title(config, index)} starts afresh, and is frozen that way.")
        elif new.pieces() and index not in afresh:
            mistakes.note(f"{_title(config, index)} starts afresh, as its input has another size.")
    mistakes.report()
    return kept
