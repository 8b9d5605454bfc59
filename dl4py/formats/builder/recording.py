"""Recording the calls made on builders and collections, and the networks that result."""

from dataclasses import replace
from typing import Any

from dl4py.formats.builder.limits import Budget
from dl4py.formats.builder.memory import Memory
from dl4py.formats.builder.values import Builder, Doubt, Items, Made, Step, Table, Unknown, now
from dl4py.formats.builder.vocabulary import ADDS_LAYERS, NETWORK, STARTS_LAYERS

# What these return is part of the object, so a setter called on it changes the object.
_PARTS = ("getConf", "getConfs", "getLayer", "getIUpdater")
# What these return is the argument of a call on the object's builder.
_GETTERS = {"getLayerName": "name", "layerName": "name", "getNOut": "nOut"}


class Recorder:
    def __init__(self, memory: Memory, budget: Budget) -> None:
        self._memory, self._budget = memory, budget
        self.networks: list[Made] = []
        """Those built, and the builders of networks, which may never be."""
        self.count = 0
        """Of the calls on builders."""

    def start(self, line: int, name: str, arguments: tuple[Any, ...] = ()) -> Builder:
        builder = Builder(line, name, arguments)
        if name == NETWORK:
            self.networks.append(builder)
        return builder

    def call(self, target: Any, step: Step) -> Any:
        """The result of a call on one of the recorded objects, or None if it is no such call."""
        match target, step.name, step.arguments:
            case Builder(), "getVertices" | "getLastAdded", ():
                return self._added_to(target, step)
            case Builder(), name, () if name.startswith("get"):
                return None
            case Builder(), _, _:
                return self._call_builder(target, step)
            case Made(), name, _ if name in _PARTS:
                return target
            case Made(doubt=None), name, () if name in _GETTERS:
                given = [one.arguments for one in target.steps if one.name == _GETTERS[name]]
                return given[-1][0] if given and len(given[-1]) == 1 else None
            case Made(), name, _ if name.startswith("set"):
                target.doubt = target.doubt or Doubt(step.line, f"{name}()")
            case Table(), "put", (int() | str() as key, value):
                self._memory.touch(target)
                target.entries[key] = value
                return Unknown(())
            case Table(), "put", (Unknown(needs), _):
                self._memory.release([target], Doubt(step.line, "this key", needs, True))
            case Items(), "add", (value,):
                self._memory.touch(target)
                target.items.append(value)
                return True
            case Items(), "addAll", (Items(items, doubt=None),):
                self._budget.spend(step.line, len(items))
                self._memory.touch(target)
                target.items += items
                return True
            case Unknown(), "arraycopy", (Items(doubt=None), int(), Items(), int(), int()):
                return self._copy(step.line, *step.arguments)
            case Unknown(), name, given if name in ADDS_LAYERS and Made in map(type, given):
                builder = self.start(step.line, NETWORK)
                builder.doubt = Doubt(step.line, "the code that makes this builder")
                return self._call_builder(builder, step)
        return None

    def _added_to(self, graph: Builder, step: Step) -> Any:
        self._budget.spend(step.line, len(graph.steps))
        added = [one.arguments for one in graph.steps if one.name in ADDS_LAYERS]
        names = [name for name, *_ in filter(None, added)]
        if graph.doubt or not all(isinstance(name, str) for name in names):
            return Unknown(graph.doubt.needs if graph.doubt else ())
        if step.name == "getVertices":
            return Table(dict.fromkeys(names, Unknown(())))
        return names[-1] if names else None

    def _copy(self, line: int, source: Items, start: int, target: Items, at: int, size: int) -> Any:
        """`System.arraycopy`, unless it would throw."""
        room = min(len(source.items) - start, len(target.items) - at)
        if min(start, at) < 0 or not 0 <= size <= room:
            return None
        self._budget.spend(line, size)
        self._memory.touch(target)
        target.items[at : at + size] = source.items[start : start + size]
        return Unknown(())

    def set_up(self, step: Step) -> Made | None:
        """`new ConvolutionLayerSetup(builder, height, width, channels)`, of DL4J 0.4 to 0.8."""
        match step:
            case Step(line, "ConvolutionLayerSetup", (Builder() as builder, *sizes)):
                self._call_builder(builder, Step(line, "cnnInputSize", tuple(sizes)))
                return Made(line, step.name)
        return None

    def _call_builder(self, builder: Builder, step: Step) -> Made:
        self.count += 1
        if builder.settings and len(builder.settings[0].steps) != builder.settings[1]:
            late = builder.settings[0].steps[-1]
            builder.doubt = builder.doubt or Doubt(late.line, f"{late.name}() after list()")
        if builder.settings and builder.settings[0].doubt:
            builder.doubt = builder.doubt or builder.settings[0].doubt
        if builder.type == "Builder" and step.name in STARTS_LAYERS:
            # Imported under its short name, it shows only now what it builds.
            builder.type = NETWORK
        starts_layers = builder.type == NETWORK and step.name in STARTS_LAYERS
        if not (starts_layers or step.name in ("build", "clone")):
            self._memory.touch(builder)
            builder.steps.append(step)
            return builder

        self._budget.spend(step.line, len(builder.steps))
        builder.is_used = True
        result: Made = replace(builder, steps=[*builder.steps], born=now(), is_used=False)
        if step.name == "build":
            result = Made(builder.line, builder.type, builder.arguments, result.steps, True)
            result.doubt = builder.doubt
        elif isinstance(result, Builder) and starts_layers:
            result.settings = (builder, len(builder.steps))
            result.steps.append(step)
        if builder.type == NETWORK:
            self.networks.append(result)
        return result
