"""The calls that arrange a network's layers: in a list, or in a graph."""

from typing import Any

from dl4py.formats.builder.settings import Settings
from dl4py.formats.builder.values import Items, Made, Step, Table, Unknown
from dl4py.formats.builder.vocabulary import ADDS_LAYERS


class Structure:
    """Takes its calls one by one. The layers are translated last, when each has its position."""

    def __init__(self, settings: Settings, is_sure: bool) -> None:
        self.settings, self.is_sure = settings, is_sure
        # By index or name: the line, the layer, and the keys that the structure adds to it.
        self._entries: dict[Any, tuple[int, Any, dict[str, Any]]] = {}
        self._preprocessors: dict[Any, tuple[int, Any]] = {}

    def take(self, step: Step) -> bool:
        """Whether `step` is one of its calls."""
        match step.name.replace("setInputPre", "inputPre"), step.arguments:
            case "inputPreProcessor", (key, preprocessor):
                self._preprocessors[self._key(key, step)] = (step.line, preprocessor)
            case "inputPreProcessors", (Table(entries) as table,):
                self.settings.is_sure(table)
                self._preprocessors = {key: (step.line, one) for key, one in entries.items()}
            case "inputPreProcessor" | "inputPreProcessors", _:
                self.settings.refuse(step.line, f"{step.name}() cannot be followed; write it out")
            case _:
                return False
        return True

    def _key(self, written: Any, step: Step) -> int | str | None:
        key = self.settings.plain(written, step.name, step.line)
        if not isinstance(key, int | str | None):
            self.settings.refuse(step.line, f"{step.name}() takes an index or a name first")
            return None
        return key

    def order(self) -> list[Any]:
        return list(self._entries)

    def block(self) -> dict[str, Any]:
        """Its part of the network block."""
        layers = []
        for position, key in enumerate(self.order()):
            line, made, more = self._entries[key]
            place = ("layers", position)
            self.settings.lines[place] = line
            layers.append({**self.settings.layer(made, place, line), **more})
            line, preprocessor = self._preprocessors.get(key, (line, None))
            if written := self.settings.plain(preprocessor, "inputPreProcessor", line):
                self.settings.lines[*place, "inputPreProcessor"] = line
                layers[-1]["inputPreProcessor"] = written
        return {"layers": layers}

    def check_complete(self, line: int) -> None:
        for key, (given_on, _) in self._preprocessors.items():
            if key not in self._entries:
                self.settings.refuse(given_on, f"there is no layer {key!r} for this preprocessor")


class LayerList(Structure):
    _next_index = 0

    def take(self, step: Step) -> bool:
        match step.name, step.arguments:
            case "list", (int(),):
                pass  # The count of old releases.
            case "list", (Unknown(needs),):
                self.settings.needs += needs
            case "list", (Items() as layers,):
                for layer in layers.items if self.settings.is_sure(layers) else ():
                    self._add(step, None, layer)
            case "list", listed:
                for layer in listed:
                    self._add(step, None, layer)
            case "layer", (layer,):
                self._add(step, None, layer)
            case "layer", (int() | Unknown() as index, layer):
                self._add(step, self.settings.plain(index, "layer", step.line), layer)
            case "layer", _:
                self.settings.refuse(step.line, "layer() takes a layer, or an index and a layer")
            case _:
                return super().take(step)
        return True

    def _add(self, step: Step, index: int | None, layer: Any) -> None:
        index = self._next_index if index is None else index
        if index in self._entries and self.is_sure:
            note = f"Line {step.line} replaces the earlier layer {index}, as in DL4J."
            self.settings.notes.append(note)
        self._next_index = max(self._next_index, index + 1)
        self._entries[index] = (step.line, layer, {})

    def order(self) -> list[Any]:
        return sorted(self._entries)

    def check_complete(self, line: int) -> None:
        super().check_complete(line)
        if gaps := set(range(len(self._entries))) - self._entries.keys():
            self.settings.refuse(
                line, f"no layer has the index {min(gaps)}; number the layers from 0"
            )


class Graph(Structure):
    def __init__(self, settings: Settings, is_sure: bool) -> None:
        super().__init__(settings, is_sure)
        self._lists: dict[str, list[Any]] = {}
        self._last_added: list[Any] = []

    def take(self, step: Step) -> bool:
        if step.name in ("addInputs", "setInputTypes"):
            key = "inputs" if step.name == "addInputs" else step.name
            added = self.settings.bind([f"*{key}"], step.arguments, step.line)[key]
            self._lists.setdefault(key, []).extend(added)
            self.settings.lines[key,] = step.line
            self._last_added = added[-1:] if key == "inputs" else self._last_added
        elif step.name in ADDS_LAYERS:
            self._add(step)
        else:
            return step.name == "graphBuilder" or super().take(step)
        return True

    def _add(self, step: Step) -> None:
        if len(step.arguments) < 2:
            self.settings.refuse(step.line, f"{step.name}() takes a name, a layer and its inputs")
            return
        written, layer, *rest = step.arguments
        key = self._key(written, step)
        # A name that is still to be asked for, or the second of two, needs an entry of its own.
        name = str(key) if key is not None else None
        entry = name if name is not None and name not in self._entries else len(self._entries)
        if rest and isinstance(rest[0], Made | None):
            # `inputPreProcessor()` wins, whenever it is called.
            self._preprocessors.setdefault(entry, (step.line, rest.pop(0)))
        inputs = self.settings.bind(["*inputs"], rest, step.line)["inputs"]
        if step.name.startswith("append"):
            inputs = self._last_added
        if not inputs:
            self.settings.refuse(step.line, f"{step.name}() has no input; name one after the layer")
        self._entries[entry] = (step.line, layer, {"name": name, "inputs": inputs})
        self._last_added = [name]

    def block(self) -> dict[str, Any]:
        return {**self._lists, **super().block()}

    def check_complete(self, line: int) -> None:
        super().check_complete(line)
        if not self._lists.get("inputs"):
            self.settings.refuse(line, 'this graph has no inputs; add .addInputs("in")')
