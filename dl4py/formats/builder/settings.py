"""The calls on one builder as a block of settings. The config's schema says which there are."""

from collections.abc import Mapping
from functools import cache
from typing import Any, get_args, get_origin

from dl4py.config.layers import Layer
from dl4py.config.settings import LayerSettings
from dl4py.config.spec import Place, Spec
from dl4py.errors import nearest
from dl4py.formats.builder import vocabulary
from dl4py.formats.builder.arguments import Arguments, fits
from dl4py.formats.builder.layer_classes import CONSTRUCTORS, FREEZERS, WRAPPERS, layer_type
from dl4py.formats.builder.limits import Budget, check_nesting
from dl4py.formats.builder.values import Builder, Made, Step, Unknown

_NOT_METHODS = {"type", "layers", "dl4j", "frozen", "inputs", "inputPreProcessor"}
# Every layer's builder has these, whether or not the layer has a use for them.
_LAYER_SETTINGS = {*LayerSettings.spellings().values(), "gainInit"}


@cache
def methods_of(spec: type[Spec]) -> Mapping[str, str]:
    """Each key that a builder method may set, with a `*` if it takes several values."""
    keys = {key: key for key in spec.inert_keys}
    for name, key in spec.spellings().items():
        keys[key] = f"*{key}" if _is_tuple(spec.model_fields[name].annotation) else key
    return {key: spelled for key, spelled in keys.items() if key not in _NOT_METHODS}


def _is_tuple(annotation: Any) -> bool:
    return get_origin(annotation) is tuple or any(map(_is_tuple, get_args(annotation)[:1]))


class Settings(Arguments):
    def __init__(self, rules: str, budget: Budget) -> None:
        super().__init__(rules, budget)
        self.notes: list[str] = []
        self.lines: dict[Place, int] = {}

    def layer(self, made: Any, place: Place, line: int, depth: int = 0) -> dict[str, Any]:
        """A layer or a vertex."""
        self.budget.spend(line)
        check_nesting(line, 5 * depth)
        if not isinstance(made, Made):
            self._refuse_layer(made, line)
        elif isinstance(made, Builder):
            self.refuse(line, f"{made.type}.Builder is never built; add .build()")
        elif made.type in WRAPPERS:
            return self._wrapped(made, place, depth) if self.is_sure(made) else {}
        elif kind := layer_type(made.type):
            self.is_sure(made)
            return self._layer_settings(made, kind, place)
        else:
            self.refuse(
                made.line,
                f"{made.type} is not supported; choose another layer, or register one of that "
                "name as docs/custom-layers.md shows",
            )
        return {}

    def _refuse_layer(self, value: Any, line: int) -> None:
        needs = value.needs if isinstance(value, Unknown) else ()
        named = (need for need in needs if need.name != f"line{need.line}")
        origin = next((f" ({need.name}, line {need.line})" for need in named), "")
        self.refuse(
            line, f"this layer{origin} comes from code that cannot be followed; build it here"
        )

    def _wrapped(self, made: Made, place: Place, depth: int) -> dict[str, Any]:
        keys = self.constructor(made.type, WRAPPERS[made.type], made.arguments, made.line)
        if keys is None:
            return {}
        given = dict(zip(keys, made.arguments, strict=True))
        for line, name, arguments in made.steps:
            if name in ("layer", "rnnLayer", "mode", "name") and len(arguments) == 1:
                given[name.replace("rnnLayer", "layer")] = arguments[0]
            else:
                self.refuse(
                    line, f"{name}() is unknown on {made.type}; call it on the layer inside"
                )
        inner = self.layer(given.pop("layer", None), place, made.line, depth + 1)
        outer = {key: self.plain(value, key, made.line) for key, value in given.items()}
        if made.type in FREEZERS:
            return {**inner, **outer, "frozen": FREEZERS[made.type]}
        return {"type": made.type, **outer, "layer": inner}

    def _layer_settings(self, made: Made, kind: str, place: Place) -> dict[str, Any]:
        found = vocabulary.Class(kind, CONSTRUCTORS.get(kind, ("",)))
        name = made.type + ".Builder" * made.is_built
        block: dict[str, Any] = self.construct(name, found, made.arguments, made.line)
        spec: type[Spec] = Layer.members[kind]
        methods = methods_of(spec)
        if self.rules == "0.9" and kind == "BatchNormalization" and not made.is_built:
            self.notes.append(
                "DL4J 0.9 gives `new BatchNormalization()` a rate of 0; here it inherits the "
                "network's updater, as its Builder does."
            )
        for step in made.steps:
            is_unused = step.name in _LAYER_SETTINGS and step.name not in methods
            if is_unused or step.name in vocabulary.IGNORED_ON_LAYER:
                self.notes.append(f"{made.type} ignores {step.name}, as in DL4J.")
            else:
                self.set(block, place, methods, step)
        # Zero is DL4J's "not set".
        return {key: one for key, one in block.items() if key not in ("nIn", "nOut") or one != 0}

    def set(
        self, block: dict[str, Any], place: Place, methods: Mapping[str, str], step: Step
    ) -> None:
        line, name, arguments = step
        if name.startswith("set") and name not in vocabulary.METHODS:
            name = name[3:4].lower() + name[4:]
        if name in vocabulary.INERT_METHODS:
            return
        key, compound = vocabulary.COMPOUND_METHODS.get((name, len(arguments)), (name, None))
        key = key if key in methods else vocabulary.METHODS.get(key, key)
        if name in vocabulary.UNSUPPORTED_METHODS:
            self.refuse(line, f"{name}() is not supported; remove it")
        elif key not in methods:
            match = nearest(name, methods)
            remedy = f"did you mean {match}()?" if match else "remove it"
            self.refuse(line, f"{step.name}() is not a method that dl4py knows here; {remedy}")
        elif not (compound or fits([methods[key]], arguments)):
            self.refuse(line, f"{name}() is given {len(arguments)} arguments; it takes one")
        elif not key.startswith("cudnn"):
            self.lines[*place, key] = line
            if compound:
                block[key] = self.construct(name, compound, arguments, line)
            else:
                block |= self.bind([methods[key]], arguments, line)
            if self.rules == "1.0":
                self._displace(block, key)

    def _displace(self, block: dict[str, Any], key: str) -> None:
        """In 1.0, some calls undo an earlier one on the same builder."""
        value = block[key]
        amount = value.get("coeff") if isinstance(value, dict) else value
        if key == "dist" and block.get("weightInit") != "DISTRIBUTION":
            displaced = "weightInit"
        elif amount:
            displaced = vocabulary.DISPLACES.get(key, "")
        else:
            return
        if block.pop(displaced, None):
            self.notes.append(f"{key} replaces the earlier {displaced}, as in DL4J 1.0.")
