"""The source's own functions: which call which, and what a call may change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from dl4py.formats.builder import syntax
from dl4py.formats.builder.library import HARMLESS
from dl4py.formats.builder.limits import Budget


@dataclass
class Effects:
    used: set[str] = field(default_factory=set)
    """The names that the function, or any that it calls, mentions and does not declare."""
    handled: set[str] = field(default_factory=set)
    """Those that it does more with than to read an element or the length."""
    assigned: set[str] = field(default_factory=set)
    is_local: bool = False
    """Defined inside another function, whose variables it therefore reaches."""


class Helpers:
    def __init__(self, program: syntax.Node, budget: Budget) -> None:
        self._budget = budget
        self._own: dict[str, Effects] = defaultdict(Effects)
        self._with_callees: dict[str, Effects] = {}
        nodes = list(syntax.walk(program))
        for node in nodes:
            if isinstance(node, syntax.Function):
                self._add(node)
        constructors = {node.name for node in nodes if isinstance(node, syntax.Class)}
        methods = (own for name, own in self._own.items() if name not in constructors)
        self.assigned = {name for own in methods for name in own.assigned}
        """By any function but a constructor."""

    def _add(self, function: syntax.Function) -> None:
        effects = self._own[function.name]
        nodes = list(syntax.walk(function.body))
        self._budget.spend(function.line, len(nodes))
        statements = function.body.body if isinstance(function.body, syntax.Block) else ()
        own = {parameter.name for parameter in function.parameters} | _declared_in(statements)
        only_read = _only_read(nodes)
        for node in nodes:
            match node:
                case syntax.Name(_, name) if name in own:
                    pass
                case syntax.Name(_, name) | syntax.Link(_, name):
                    effects.used.add(name)
                    effects.handled.update([] if node in only_read else [name])
                case syntax.New(_, name):
                    effects.used.add(name)
                case syntax.Assign(_, syntax.Name(_, name)) if name not in own:
                    effects.assigned.add(name)
                case syntax.Assign(_, syntax.Chain(_, syntax.Node(), (*_, last))):
                    effects.assigned.add(last.name)
                case syntax.Function(_, name):
                    self._own[name].is_local = True

    def effects(self, name: str) -> Effects | None:
        if name in self._own and name not in self._with_callees:
            total = self._with_callees[name] = Effects(is_local=self._own[name].is_local)
            waiting = [name]
            while waiting:
                own = self._own[waiting.pop()]
                self._budget.spend(1, len(own.used))
                waiting += [callee for callee in own.used - total.used if callee in self._own]
                total.used |= own.used
                total.handled |= own.handled
                total.assigned |= own.assigned
        return self._with_callees.get(name)

    def callers_first(self, functions: Iterable[syntax.Function]) -> list[syntax.Function]:
        functions = list(functions)
        callees_first: dict[str, int] = {}
        seen, waiting = set(), [(function.name, False) for function in functions]
        while waiting:
            name, is_done = waiting.pop()
            if is_done:
                callees_first[name] = len(callees_first)
            elif name in self._own and name not in seen:
                seen.add(name)
                self._budget.spend(1, len(self._own[name].used))
                waiting += [(name, True), *((one, False) for one in sorted(self._own[name].used))]
        return sorted(functions, key=lambda function: -callees_first[function.name])


def _only_read(nodes: list[syntax.Node]) -> set[syntax.Node]:
    targets = {node.target for node in nodes if isinstance(node, syntax.Assign)}
    read: set[syntax.Node] = set()
    for node in nodes:
        match node:
            case _ if node in targets:
                pass
            case (
                syntax.Index(_, array)
                | syntax.ForEach(_, _, array)
                | syntax.Chain(_, None, (array,))
            ):
                read.add(array)
            case syntax.Chain(_, syntax.Name() as array, (first, *_)) if first.name in HARMLESS:
                read.add(array)
    return read


def _declared_in(statements: tuple[syntax.Node, ...]) -> set[str]:
    names = {one.name for one in statements if isinstance(one, syntax.Declare)}
    groups = (one for one in statements if isinstance(one, syntax.Block) and not one.is_scope)
    return names.union(*(_declared_in(group.body) for group in groups))
