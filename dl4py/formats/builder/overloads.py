"""Which of the source's functions of one name a call means, and what each parameter gets."""

from collections.abc import Sequence
from typing import Any

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import NUMBER_TYPES, is_number, number_type, widest
from dl4py.formats.builder.syntax import Function, Node, Parameter
from dl4py.formats.builder.values import Items, NamedArgument, Unknown

Bound = dict[Parameter, Node]


def choose(functions: Sequence[Function], arguments: tuple[Any, ...]) -> Function | None:
    """None unless exactly one fits best. Types are only looked at to tell several apart."""
    bound = {one: bind(one.parameters, arguments) for one in functions}
    fitting = {one: values for one, values in bound.items() if values is not None}
    # An extension competes with the builder's own method of that name.
    if len(fitting) > 1 or any(one.extends_a_builder for one in fitting):
        fitting = {one: values for one, values in fitting.items() if _has_the_types(values)}
    if len(fitting) > 1:
        fitting = {
            one: values
            for one, values in fitting.items()
            if not any(parameter.takes_rest for parameter in values)
        }
    return next(iter(fitting)) if len(fitting) == 1 else None


def bind(parameters: Sequence[Parameter], arguments: tuple[Any, ...]) -> Bound | None:
    """The code that gives each parameter its value; None if the arguments do not fit."""
    named = dict(one for one in arguments if isinstance(one, NamedArgument))
    rest = [one for one in arguments if not isinstance(one, NamedArgument)]
    bound: Bound = {}
    for parameter in parameters:
        if parameter.name in named:
            value = named.pop(parameter.name)
        elif parameter.takes_rest:
            value = rest[0] if len(rest) == 1 and isinstance(rest[0], Items) else Items(rest)
            rest = []
        elif rest:
            value = rest.pop(0)
        elif parameter.default:
            bound[parameter] = parameter.default
            continue
        else:
            return None
        bound[parameter] = syntax.Literal(parameter.line, value)
    return None if rest or named else bound


def _has_the_types(bound: Bound) -> bool:
    given = ((one.type, node.value) for one, node in bound.items() if type(node) is syntax.Literal)
    return all(_may_hold(declared, value) for declared, value in given)


def _may_hold(declared: str, value: Any) -> bool:
    if isinstance(value, Unknown) or declared in ("Object", "Any"):
        return True
    if declared.endswith("[]"):
        items = value.items[:1] if isinstance(value, Items) else []
        return isinstance(value, Items | None) and all(_may_hold(declared[:-2], i) for i in items)
    if kind := number_type(declared):
        widths = list(NUMBER_TYPES)
        return is_number(value) and widths.index(widest(value)) <= widths.index(kind)
    if declared.lower() == "boolean":
        return isinstance(value, bool)
    if declared == "String":
        return isinstance(value, str | None)
    return not isinstance(value, str | int | float)
