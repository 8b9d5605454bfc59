"""A builder call's arguments as the plain data of a network block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dl4py.config.activations import Activation
from dl4py.config.initializers import WeightInit
from dl4py.config.losses import Loss
from dl4py.config.network import RATE_POLICIES
from dl4py.config.pretrainable import HIDDEN_UNITS, VISIBLE_UNITS
from dl4py.config.settings import GRADIENT_NORMALIZATIONS
from dl4py.config.solvers import Solver
from dl4py.config.updaters import Updater
from dl4py.formats.builder.limits import Budget, check_nesting
from dl4py.formats.builder.values import (
    Builder,
    Constant,
    Doubt,
    Items,
    Made,
    Mutable,
    Need,
    Table,
    Unknown,
)
from dl4py.formats.builder.vocabulary import BUILDER_DEFAULTS_IN_0_9, TRANSPARENT, Class, find_class

# What a static import lets stand alone as the value of each key.
_BARE_CONSTANTS = {
    "activation": [*Activation.members],
    "pzxActivationFunction": [*Activation.members],
    "weightInit": [*WeightInit.members],
    "lossFunction": [*Loss.members, *Loss.aliases],
    "updater": [name.upper() for name in (*Updater.members, *Updater.aliases)],
    "optimizationAlgo": [*Solver.members],
    "gradientNormalization": GRADIENT_NORMALIZATIONS,
    "learningRateDecayPolicy": RATE_POLICIES,
    "hiddenUnit": HIDDEN_UNITS,
    "visibleUnit": VISIBLE_UNITS,
    "scheduleType": ("ITERATION", "EPOCH"),
    "backpropType": ("Standard", "TruncatedBPTT"),
    "convolutionMode": ("Truncate", "Strict", "Same", "Causal"),
    "poolingType": ("MAX", "AVG", "SUM", "PNORM"),
    "op": ("Add", "Subtract", "Product", "Average", "Max"),
    "mode": ("CONCAT", "ADD", "MUL", "AVERAGE"),
    **dict.fromkeys(
        ("dataFormat", "format", "rnnDataFormat"), ("NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC")
    ),
}
# What a constructor's `key:sort` takes. An unknown may be an enum's member, or is asked for anyway.
_SORTS: dict[str, Any] = {
    "": object,
    "array": Items,
    "enum": Constant | Unknown,
    "flag": bool,
    "fraction": float,
    "object": Made,
    "text": str,
}
# The fields of updaters' own builders that differ from their keys.
_FIELDS = {"learningRateSchedule": "learningRate", "momentumISchedule": "momentum"}


@dataclass
class Arguments:
    """Converts values, and gathers what stands in the way so that all is reported together."""

    rules: str
    budget: Budget
    needs: list[Need] = field(default_factory=list)
    mistakes: list[tuple[int, str]] = field(default_factory=list)
    _depth: int = 0

    def refuse(self, line: int, text: str) -> None:
        if (line, text) not in self.mistakes[-50:]:
            self.mistakes.append((line, text))

    def is_sure(self, value: Mutable) -> bool:
        """Whether no code that is not followed may have changed `value`."""
        if value.doubt and value.doubt.is_counted_loop:
            self.needs += value.doubt.needs
        elif value.doubt:
            self.refuse(value.doubt.line, _explain(value.doubt))
        return value.doubt is None

    def bind(self, keys: Sequence[str], arguments: Sequence[Any], line: int) -> dict[str, Any]:
        """Each key with its argument; `fits` says whether they pair up."""
        bound: dict[str, Any] = dict(key.split("=") for key in keys if "=" in key)
        for position, key in enumerate(key.partition(":")[0] for key in keys if "=" not in key):
            if key.startswith("*"):
                rest = [self.plain(one, key[1:], line) for one in arguments[position:]]
                bound[key[1:]] = rest[0] if len(rest) == 1 and isinstance(rest[0], list) else rest
            else:
                bound[key] = self.plain(arguments[position], key, line)
        return bound

    def constructor(
        self, name: str, constructors: Sequence[str], arguments: Sequence[Any], line: int
    ) -> list[str] | None:
        """The keys of the first that takes `arguments`."""
        for constructor in constructors:
            if fits(keys := constructor.split(), arguments):
                return keys
        shown = (re.sub(r":\w+|\S+=\S+", "", one).split() for one in constructors)
        choices = " or ".join(dict.fromkeys(f"({', '.join(keys)})" for keys in shown))
        self.refuse(line, f"{name} is given {len(arguments)} arguments; it takes {choices}")
        return None

    def construct(self, name: str, made: Class, arguments: Sequence[Any], line: int) -> Any:
        keys = self.constructor(name, made.constructors, arguments, line)
        typed = {"type": made.type} if made.type else {}
        return {**typed, **self.bind(keys or (), arguments, line)}

    def plain(self, value: Any, key: str, line: int) -> Any:
        self.budget.spend(line)
        self._depth += 1
        check_nesting(line, 5 * self._depth)
        plain = self._plain(value, key, line)
        self._depth -= 1
        return plain

    def _plain(self, value: Any, key: str, line: int) -> Any:
        if isinstance(value, Mutable) and not self.is_sure(value):
            return None
        match value:
            case Unknown((need,)) if need.name in _BARE_CONSTANTS.get(key, ()):
                return need.name
            case Unknown(needs) if needs:
                self.needs += needs
            case Constant(_, name):
                return name
            case Items(items):
                return [self.plain(item, key, line) for item in items]
            case Table(entries) if all(isinstance(start, int | str) for start in entries):
                return {start: self.plain(item, key, line) for start, item in entries.items()}
            case Builder():
                self.refuse(line, f"{value.type}.Builder is never built; add .build()")
            case Made():
                return self._object(value, key)
            case bool() | None:
                return value
            case str():
                return str(value)
            case int():
                return int(value)
            case float():
                return float(value)
            case _:
                self.refuse(line, f"the value of {key} cannot be followed; write it out")
        return None

    def _object(self, made: Made, key: str) -> Any:
        if made.type in TRANSPARENT and len(made.arguments) == 1:
            return self.plain(made.arguments[0], key, made.line)
        if (found := find_class(made.type, self.rules)) is None:
            self.refuse(made.line, f"{made.type} is not supported; choose another {key}")
            return None
        if made.type == "MapSchedule" and made.is_built:
            found = Class(found.type, ("scheduleType",))
        block = self.construct(made.type, found, made.arguments, made.line)
        if "isNCDHW" in block:
            block["format"] = "NCDHW" if block.pop("isNCDHW") else "NDHWC"
        if block.get("timeSeriesLength") in (-1, 0):
            del block["timeSeriesLength"]
        if made.is_built and self.rules == "0.9":
            block = BUILDER_DEFAULTS_IN_0_9.get(made.type, {}) | block
        if isinstance(later := block.pop("momentumAfter", None), dict):
            block["momentum"] = {"type": "Map", "values": {0: block["momentum"], **later}}
        for line, name, given in made.steps:
            match name, given:
                case "addDistribution", (_, _):
                    part = self.bind(("size", "distribution"), given, line)
                    block["parts"] = [*block.get("parts", ()), part]
                case "add", (_, _) if made.type == "MapSchedule":
                    start, rate = (self.plain(one, key, line) for one in given)
                    block.setdefault("values", {})[str(start)] = rate
                case _, (_,) if name not in ("type", "parts", "values"):
                    block |= self.bind([_FIELDS.get(name, name)], given, line)
                case _:
                    self.refuse(line, f"{name}() is unknown on {made.type}; remove it")
        return block


def fits(keys: Sequence[str], arguments: Sequence[Any]) -> bool:
    sorts = [_SORTS[key.partition(":")[2]] for key in keys if "=" not in key]
    takes_rest = bool(keys) and keys[-1].startswith("*")
    is_enough = len(arguments) >= len(sorts) - 1 if takes_rest else len(arguments) == len(sorts)
    return is_enough and all(map(isinstance, arguments, sorts))


def _explain(doubt: Doubt) -> str:
    names = [need.name for need in doubt.needs]
    settle = f", or settle it with --value {names[0]}=..." if len(names) == 1 else ""
    if doubt.what.endswith("()") and not names:
        settle = ", or if it is in another file, append that file to this one"
    return (
        f"{doubt.what} may change the network, and cannot be followed; "
        f"write out the builder calls{settle}"
    )
