"""The JVM's numbers: 32-bit `int`, `long`, `float` and `double`, and the operators on them."""

import ctypes
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from dl4py.formats.builder.limits import LONGEST_STRING
from dl4py.formats.builder.values import Constant


class Long(int):
    pass


class Single(float):
    """A JVM `float`. Widened, 0.1f is 0.10000000149011612, and that is what DL4J trains with."""


class Character(str):
    """A JVM `char`, which joins only a string."""


# From the narrowest to the widest.
NUMBER_TYPES: dict[str, type] = {"int": int, "long": Long, "float": Single, "double": float}

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ON_ANY_NUMBERS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ON_FRACTIONS: dict[str, Callable[[Any, Any], Any]] = {"/": operator.truediv, "%": math.fmod}
_ON_INTEGERS: dict[str, Callable[[Any, Any], Any]] = {
    "/": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "<<": lambda a, b: a << b % (64 if isinstance(a, Long) else 32),
    ">>": lambda a, b: a >> b % (64 if isinstance(a, Long) else 32),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def number_type(written: str) -> str | None:
    """Which of `NUMBER_TYPES` a type is, in any of the languages' spellings."""
    name = written.rstrip("?").rpartition(".")[2].lower().replace("integer", "int")
    return name if name in NUMBER_TYPES else None


def widest(*numbers: Any) -> str:
    kinds = {type(number) for number in numbers}
    return next(name for name, kind in reversed(NUMBER_TYPES.items()) if kind in kinds)


def convert(number: Any, to: str) -> Any:
    """A cast: integers wrap around, and fractions are cut towards zero."""
    if to == "double":
        return float(number)
    if to == "float":
        return Single(ctypes.c_float(number).value)
    half = 2**63 if to == "long" else 2**31
    if isinstance(number, float):
        number = 0 if math.isnan(number) else int(max(-half, min(half - 1, number)))
    return NUMBER_TYPES[to]((number + half) % (2 * half) - half)


def parse_number(written: str) -> Any:
    """A literal's value, or None if it is not one."""
    digits = written.replace("_", "").lower()
    if whole := re.fullmatch(r"(-?(?:0x[0-9a-f]{1,16}|0|[1-9][0-9]{0,18}))(l?)", digits):
        number = int(whole[1], 0)
        fits = abs(number) < 2 ** (32 if "x" in digits else 31)
        return convert(number, "int" if fits and not whole[2] else "long")
    if fraction := re.fullmatch(
        r"(-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]+)?)([fd]?)", digits
    ):
        return convert(float(fraction[1]), "float" if fraction[2] == "f" else "double")
    return None


def operate(symbol: str, *operands: Any) -> Any:
    """The result of an operator on known values, or None where it has none."""
    if symbol == "!" and isinstance(operands[0], bool):
        return not operands[0]
    if all(map(is_number, operands)):
        if len(operands) == 1:
            return operate(symbol, 0, operands[0]) if symbol in ("+", "-") else None
        return _calculate(symbol, *operands)
    if symbol in ("==", "!=") and {type(one) for one in operands} in ({bool}, {str}):
        return _COMPARISONS[symbol](*operands)
    if symbol in ("==", "!=") and all(isinstance(one, Constant) for one in operands):
        return _COMPARISONS[symbol](*(one.name.lower() for one in operands))
    if symbol in ("==", "!=") and any(one is None for one in operands):
        return (operands[0] is operands[-1]) == (symbol == "==")
    if symbol == "join" or (symbol == "+" and str in map(type, operands)):
        return join(*operands)
    return None


def join(*pieces: Any) -> str | None:
    """One string, of the pieces that Python spells as the JVM does."""
    if not all(type(one) in (str, Character, int, Long) for one in pieces):
        return None
    joined = "".join(map(str, pieces))
    return joined if len(joined) <= LONGEST_STRING else None


def _calculate(symbol: str, left: Any, right: Any) -> Any:
    kind = widest(left, right)
    left, right = convert(left, kind), convert(right, kind)
    if symbol in _COMPARISONS:
        return _COMPARISONS[symbol](left, right)
    operators = _ON_FRACTIONS if isinstance(left, float) else _ON_INTEGERS
    function = _ON_ANY_NUMBERS.get(symbol) or operators.get(symbol)
    try:
        return convert(function(left, right), kind) if function else None
    except (ZeroDivisionError, ValueError):
        return None
