"""From a graph as written, where names and merges may be left out, to its wiring."""

from collections.abc import Sequence
from typing import NamedTuple

from dl4py.config.layers import Layer, Scored, Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.spec import shown
from dl4py.config.wiring import Wiring, merge_name
from dl4py.config.written import WrittenNetwork
from dl4py.errors import suggest

_LONGEST_CYCLE_SHOWN = 12


class Entry(NamedTuple):
    """A layer, with the place in the file to which its mistakes belong."""

    layer: Layer
    here: Mistakes
    is_sound: bool = True


def connect(
    network: WrittenNetwork, entries: list[Entry], mistakes: Mistakes
) -> tuple[list[Entry], Wiring] | None:
    """Every layer with its name and inputs spelled out, or None if they make no graph."""
    assert network.inputs
    mistakes_before = len(mistakes.found)
    entries = _spelled_out(entries, network.inputs)
    layers = [(layer.name or "", layer.inputs or ()) for layer, _, _ in entries]
    consumed = {name for _, inputs in layers for name in inputs}
    outputs = network.outputs or [name for name, _ in layers if name not in consumed]
    _check_names(network, entries, mistakes)
    if len(mistakes.found) > mistakes_before:
        return None
    wiring = Wiring.by_name(network.inputs, layers, outputs, network.topological_order)
    _check_order(network, wiring, entries, mistakes)
    if not network.outputs and len(mistakes.found) == mistakes_before:
        _check_implied_outputs(entries, wiring)
    if len(mistakes.found) > mistakes_before:
        return None
    used = consumed.union(outputs, (getattr(entry.layer, "named_input", "") for entry in entries))
    if idle := [name for name in (*network.inputs, *dict(layers)) if name not in used]:
        mistakes.note(f"No output depends on {shown(idle)[1:-1]}; check the inputs and outputs.")
    return entries, wiring


def _spelled_out(entries: list[Entry], network_inputs: Sequence[str]) -> list[Entry]:
    """A layer takes the one above it by default. Several inputs go through a merge, as in DL4J."""
    spelled, above = [], network_inputs[0]
    for index, entry in enumerate(entries):
        name, inputs = entry.layer.name or f"layer{index}", entry.layer.inputs or (above,)
        merges = len(inputs) > 1 and not entry.layer.takes_several
        layer = entry.layer.but(name=name, inputs=(merge_name(name),) if merges else inputs)
        if isinstance(layer, Vertex):
            layer = _with_named_input(layer, network_inputs, entry.here)
        spelled.append(entry._replace(layer=layer))
        if merges:
            merge = Layer.of({"type": "MergeVertex", "name": merge_name(name), "inputs": inputs})
            spelled.append(Entry(merge, entry.here))
        above = name
    return spelled


def _with_named_input(vertex: Vertex, network_inputs: Sequence[str], here: Mistakes) -> Vertex:
    if not vertex.names_input_by or vertex.named_input or not vertex.needs_input_name:
        return vertex
    if len(network_inputs) > 1:
        _at_named_input(vertex, here).add("is missing; name the input whose steps it follows")
    return vertex.but(**{vertex.names_input_by: network_inputs[0]})


def _at_named_input(vertex: Vertex, here: Mistakes) -> Mistakes:
    return here.at(vertex.spellings()[vertex.names_input_by or "inputs"])


def _check_names(network: WrittenNetwork, entries: list[Entry], mistakes: Mistakes) -> None:
    inputs = dict.fromkeys(network.inputs or ())
    names: dict[str, None] = {}
    named = [(name, mistakes.at("inputs")) for name in network.inputs or ()]
    for name, here in named + [(layer.name or "", here.at("name")) for layer, here, _ in entries]:
        if name in names:
            here.add(f"{name!r} is used twice; give each input and layer its own name")
        names[name] = None
    layers = dict.fromkeys(name for name in names if name not in inputs)
    references = [(layer.inputs, names, here.at("inputs")) for layer, here, _ in entries]
    references += [
        ((layer.named_input,), inputs, _at_named_input(layer, here))
        for layer, here, _ in entries
        if isinstance(layer, Vertex) and layer.named_input
    ]
    if network.outputs and len(set(network.outputs)) < len(network.outputs):
        mistakes.at("outputs").add("should name each layer once")
    references.append((network.outputs, layers, mistakes.at("outputs")))
    references.append((network.topological_order, layers, mistakes.at("topologicalOrder")))
    for wanted, known, here in references:
        for name in wanted or ():
            if name not in known and not mistakes.is_full:
                what = "does not belong here" if name in names else "is unknown"
                here.add(f"{name!r} {what}; {suggest(name, _without_merges(list(known)))}")


def _without_merges(names: list[str]) -> list[str]:
    """People did not write the merges that resolving adds, so messages leave those out."""
    added = set(map(merge_name, names))
    return [name for name in names if name not in added]


def _check_order(
    network: WrittenNetwork, wiring: Wiring, entries: list[Entry], mistakes: Mistakes
) -> None:
    done = set(range(wiring.input_count))
    for index in wiring.order:
        if done.issuperset(wiring.sources[index]):
            done.add(wiring.position(index))
    stuck = [index for index in range(len(entries)) if wiring.position(index) not in done]
    if network.topological_order and (stuck or len(wiring.order) != len(entries)):
        mistakes.at("topologicalOrder").add("should name each layer once, after all of its inputs")
    elif stuck:
        cycle = _cycle_among(stuck, wiring)
        names = _without_merges([entries[index].layer.name or "" for index in cycle])
        names.append(names[0])
        if len(names) > _LONGEST_CYCLE_SHOWN:
            names[_LONGEST_CYCLE_SHOWN - 2 : -1] = ["..."]
        here = entries[cycle[0]].here.at("inputs")
        here.add(f"make a cycle, {' <- '.join(names)}; a layer cannot depend on its own output")


def _cycle_among(stuck: list[int], wiring: Wiring) -> list[int]:
    """Each of these layers waits for another, so going from one to the next comes full circle."""
    by_position = {wiring.position(index): index for index in stuck}
    visited: dict[int, int] = {}
    index = stuck[0]
    while index not in visited:
        visited[index] = len(visited)
        index = next(by_position[each] for each in wiring.sources[index] if each in by_position)
    return list(visited)[visited[index] :]


def _check_implied_outputs(entries: list[Entry], wiring: Wiring) -> None:
    """A slip in the wiring would otherwise add an output, or take one away, in silence."""
    scored = {index for index, entry in enumerate(entries) if isinstance(entry.layer, Scored)}
    for index in sorted(scored.difference(wiring.outputs)):
        layer, here, _ = entries[index]
        here.add(
            f"{layer.name!r} has a loss, but feeds another layer, so it is no output; "
            "give that layer other `inputs`, or list the network's `outputs`"
        )
    for index in wiring.outputs if scored.intersection(wiring.outputs) else ():
        layer, here, _ = entries[index]
        if index not in scored:
            here.add(
                f"{layer.name!r} feeds no layer, and has no loss; "
                "name it in a layer's `inputs`, or list the network's `outputs`"
            )
