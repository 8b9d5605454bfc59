"""The few functions of the standard libraries that networks are built with.

Each returns None for what it does not know.
"""

import math
import re
from collections.abc import Callable
from typing import Any

from dl4py.formats.builder.arithmetic import (
    convert,
    is_number,
    join,
    number_type,
    parse_number,
    widest,
)
from dl4py.formats.builder.limits import MOST_STEPS_IN_A_LOOP
from dl4py.formats.builder.values import Constant, Items, Table, unknown_among
from dl4py.formats.builder.vocabulary import words

_MATH: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "pow", "exp", "log10")},
    **dict.fromkeys(("log", "ln"), lambda x: math.log(x)),
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    "round": lambda x: convert(math.floor(x + 0.5), "long" if type(x) is float else "int"),
    "rint": lambda x: float(round(x)),
    "abs": lambda x: convert(abs(x), widest(x)),
    "min": lambda a, b: convert(min(a, b), widest(a, b)),
    "max": lambda a, b: convert(max(a, b), widest(a, b)),
    **dict.fromkeys(("PI", "Pi"), lambda: math.pi),
    "E": lambda: math.e,
}
_LISTS = words(
    "Arrays.asList List.of ImmutableList.of Collections.singletonList Array List Seq Vector "
    "arrayOf intArrayOf longArrayOf doubleArrayOf floatArrayOf listOf mutableListOf arrayListOf"
)
_MAPS_OF_PAIRS = ("Map", "mutable.Map", "mapOf", "mutableMapOf", "hashMapOf")
_MAPS_OF_ARGUMENTS = ("Map.of", "ImmutableMap.of", "Collections.singletonMap")
_COPIES = ("toArray", "toList", "toIntArray", "toTypedArray", "clone")
_HALVES = {"getFirst": 0, "_1": 0, "getSecond": 1, "second": 1, "_2": 1}
_FUNCTION_OF_ENUM = ("getActivationFunction", "getILossFunction", "getIUpdaterWithDefaultConfig")

# These only read what they are given.
READS_A_BUILDER = words("toString equals hashCode getLayerActivationTypes")
HARMLESS = READS_A_BUILDER | words(
    "print println printf format info debug warn error trace deepToString mkString "
    "joinToString contentToString append valueOf contains containsKey isEmpty "
    "size length get toArray"
)


def call_function(owner: str, name: str, arguments: tuple[Any, ...]) -> Any:
    """`owner.name(arguments)`, where `owner` is a class, or is empty."""
    path = f"{owner}.{name}".removeprefix(".")
    if name in _MATH and owner in ("Math", "math", "StrictMath", "FastMath", ""):
        return unknown_among(*arguments) or _calculate(name, arguments)
    if (kind := number_type(owner)) and name.startswith(("parse", "valueOf")):
        return _as_number(arguments[0], kind) if len(arguments) == 1 else None
    if path in ("String.valueOf", "Integer.toString") and len(arguments) == 1:
        return unknown_among(*arguments) or join(*arguments)
    if path == "String.format" and arguments:
        return call_method(arguments[0], "format", arguments[1:])
    if path == "Arrays.asList" and len(arguments) == 1 and isinstance(arguments[0], Items):
        return arguments[0]
    if path in _LISTS:
        return Items(list(arguments))
    if path in _MAPS_OF_PAIRS and all(isinstance(pair, Items) for pair in arguments):
        return _table([item for pair in arguments for item in pair.items[:3]])
    if path in _MAPS_OF_ARGUMENTS:
        return _table(list(arguments))
    if path == "IntStream.range" and len(arguments) == 2:
        return count("until", *arguments)
    if path in ("Nd4j.create", "Nd4j.createFromArray"):
        return _row(arguments, name)
    return None


def call_method(target: Any, name: str, arguments: tuple[Any, ...]) -> Any:
    """A method that leaves `target` as it is."""
    match target, name, arguments:
        case Constant(), _, () if name in _FUNCTION_OF_ENUM:
            return target
        case Items() | Table(), "asJava" | "toMap", ():
            return target
        case Items(items), _, () | (Items(),) if name in _COPIES:
            return Items([*items], target.type, doubt=target.doubt)
        case Items(items, doubt=None), "isEmpty", ():
            return not items
        case Items(items, doubt=None), "length" | "size", ():
            return len(items)
        case Items(items, doubt=None), "indices", ():
            return range(len(items))
        case Items(items, doubt=None), "last" | "head" | "first", () if items:
            return items[-1 if name == "last" else 0]
        case Items([_, _] as pair, doubt=None), _, () if name in _HALVES:
            return pair[_HALVES[name]]
        case Table(entries, doubt=None), "containsKey", (int() | str() as key,):
            return key in entries
        case Items() | Table(), "get", (index,):
            return element(target, index)
        case str(), "equals", (str(other),):
            return target == other
        case str(), "equalsIgnoreCase", (str(other),):
            return target.lower() == other.lower()
        case str(), "format", _:
            return unknown_among(*arguments) or _format(target, arguments)
        case str(), "concat", (other,):
            return unknown_among(other) or join(target, other)
        case _, "toString", ():
            return join(target)
        case _, _, () if kind := conversion(name):
            return _as_number(target, kind)
    return None


def conversion(method: str) -> str | None:
    """The type that a method such as `toInt` or `doubleValue` converts to."""
    bare = method.removeprefix("to").removesuffix("Value")
    return number_type(bare) if bare != method else None


def element(target: Any, index: Any) -> Any:
    match target, index:
        case Items(items, doubt=None), int() if 0 <= index < len(items):
            return items[index]
        case Table(entries, doubt=None), int() | str():
            return entries.get(index)
    return None


def count(symbol: str, left: Any, right: Any) -> Any:
    """Scala's and Kotlin's ranges."""
    match symbol, left, right:
        case "step", range(), int() if right > 0:
            return range(left.start, left.stop, left.step * right)
        case ".." | "until", int(), int():
            return range(left, right + (symbol == ".."))
        case "downTo", int(), int():
            return range(left, right - 1, -1)
    return unknown_among(left, right)


def construct(name: str, arguments: tuple[Any, ...]) -> Any:
    """`new name(arguments)` for arrays, collections and boxed numbers."""
    item_type = number_type(name.removesuffix("[]").removesuffix("Array"))
    match arguments:
        case (number,) if kind := number_type(name):
            return _as_number(number, kind)
        case (int(size),) if name.endswith("[]") or item_type:
            zero = convert(0, item_type) if item_type else None
            return Items([zero] * size, item_type or "") if size < MOST_STEPS_IN_A_LOOP else None
        case (size,) if name.endswith("[]"):
            return unknown_among(size)
        case () | (int(),) if name in ("HashMap", "TreeMap", "LinkedHashMap"):
            return Table({})
        case () | (int(),) if name in ("ArrayList", "LinkedList"):
            return Items([])
        case (_, _) if name == "Pair":
            return Items(list(arguments))
        case (Items() as other,) if name in ("ArrayList", "LinkedList"):
            return call_method(other, "clone", ())
    return None


def _calculate(name: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return _MATH[name](*arguments) if all(map(is_number, arguments)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _format(pattern: str, arguments: tuple[Any, ...]) -> str | None:
    plain = re.split("%[sd]", pattern)
    if len(plain) != len(arguments) + 1 or "%" in "".join(plain):
        return None
    return join(*(one for pair in zip(plain, (*arguments, ""), strict=True) for one in pair))


def _as_number(value: Any, kind: str) -> Any:
    value = parse_number(value) if isinstance(value, str) else value
    return convert(value, kind) if is_number(value) else None


def _table(keys_and_values: list[Any]) -> Any:
    keys, values = keys_and_values[::2], keys_and_values[1::2]
    if len(keys) != len(values):
        return None
    return unknown_among(*keys) or Table(dict(zip(keys, values, strict=True)))


def _row(arguments: tuple[Any, ...], function: str) -> Any:
    """The values of an ND4J row vector. `create` takes integers for a shape, not for values."""
    match arguments:
        case (Items([Items() as row], doubt=None),) | (Items() as row,) | (Items() as row, Items()):
            is_shape = function == "create" and any(isinstance(one, int) for one in row.items)
            return None if is_shape else row
    return Items(list(arguments)) if function == "createFromArray" else None
