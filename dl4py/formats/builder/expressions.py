"""The value of an expression. What cannot be worked out is unknown, and has a name."""

import re
from collections.abc import Mapping
from typing import Any

from dl4py.formats.builder import library, syntax
from dl4py.formats.builder.arithmetic import operate
from dl4py.formats.builder.limits import Budget
from dl4py.formats.builder.memory import Instance, Memory, Scope, Variable, coerce
from dl4py.formats.builder.recording import Recorder
from dl4py.formats.builder.syntax import Node
from dl4py.formats.builder.values import (
    Builder,
    Constant,
    Doubt,
    Items,
    Made,
    Mutable,
    NamedArgument,
    Need,
    Step,
    Table,
    Unknown,
    unknown_among,
)
from dl4py.formats.builder.vocabulary import ENUMS, INPUT_TYPES, is_dl4j_class

_RANGES = ("..", "until", "downTo", "step")
# Of a longer name, such as that of a long chain of calls, the end is kept.
_LONGEST_NAME = 80


class Expressions:
    """A node of class `X` is evaluated by the method `on_x`."""

    def __init__(self, given: Mapping[str, object], budget: Budget) -> None:
        self.budget = budget
        self.memory = Memory(given, budget)
        self.recorder = Recorder(self.memory, budget)
        self.scope = self.file_scope = Scope()

    def run(self, node: Node) -> Any:
        self.budget.spend(node.line)
        return getattr(self, f"on_{type(node).__name__.lower()}")(node)

    def call_helper(self, name: str, line: int) -> bool:
        """Forget what the source's own function `name` may change, if there is one."""
        raise NotImplementedError

    def follow(self, receiver: Scope | None, step: Step) -> Any:
        """The result of a call of one of the source's own functions; None if it is not followed."""
        raise NotImplementedError

    def is_extension(self, name: str) -> bool:
        """Whether the source adds a method of this name to builders."""
        raise NotImplementedError

    def instantiate(self, step: Step) -> Instance | None:
        """An object of one of the source's own classes; None if it is not followed."""
        raise NotImplementedError

    def unknown(self, name: str, line: int, remark: str = "") -> Any:
        return self.memory.need(Need(name or f"line{line}", line, remark=remark))

    def on_literal(self, node: syntax.Literal) -> Any:
        return node.value

    def on_name(self, node: syntax.Name) -> Any:
        if variable := self.scope.find(node.name):
            return self.memory.read(variable)
        if node.name == "this":
            return next((s for s in self.scope.outwards() if s.definition), self.file_scope)
        # Scala calls a function without parentheses.
        if (result := self.follow(None, Step(node.line, node.name, ()))) is not None:
            return self._result(result, node.name, node.line)
        self.call_helper(node.name, node.line)
        return self.memory.need(Need(node.name, node.line, is_variable=True))

    def _result(self, result: Any, label: str, line: int) -> Any:
        """What a function returned. If it is unknown, it is asked for under the call's name."""
        if isinstance(result, Unknown) and not (
            result.needs and all(need.is_variable for need in result.needs)
        ):
            return self.unknown(label, line)
        return result

    def on_named(self, node: syntax.Named) -> Any:
        return NamedArgument(node.name, self.run(node.value))

    def on_array(self, node: syntax.Array) -> Any:
        return Items([self.run(item) for item in node.items])

    def on_cast(self, node: syntax.Cast) -> Any:
        return coerce(self.run(node.value), node.type)

    def on_index(self, node: syntax.Index) -> Any:
        return self._element(self.run(node.target), self.run(node.index), node.target)

    def _element(self, target: Any, index: Any, written: Node) -> Any:
        found = unknown_among(target, index) or library.element(target, index)
        if found is not None:
            return found
        name = _joined(_label(written), _spelled(index))
        return self.unknown(name, written.line, _remark(target))

    def on_operation(self, node: syntax.Operation) -> Any:
        symbol, first = node.operator, self.run(node.operands[0])
        if symbol in ("&&", "||") and isinstance(first, bool):
            return first if first == (symbol == "||") else self.run(node.operands[1])
        return self._operate(node, symbol, first, *map(self.run, node.operands[1:]))

    def _operate(self, node: Node, symbol: str, *operands: Any) -> Any:
        if symbol == "->":
            return Items(list(operands))
        if symbol not in ("+", "join", "==", "!="):
            self.memory.release(operands, Doubt(node.line, f"the operator {symbol}"))
        result = library.count(symbol, *operands) if symbol in _RANGES else None
        result = (
            unknown_among(*operands) or operate(symbol, *operands) if result is None else result
        )
        return self.unknown("", node.line, "it cannot be worked out") if result is None else result

    def on_new(self, node: syntax.New) -> Any:
        arguments = tuple(map(self.run, node.arguments))
        if (built_in := library.construct(node.type, arguments)) is not None:
            self.budget.spend(node.line, len(getattr(built_in, "items", ())))
            return built_in
        if node.type == "Builder" or node.type.endswith(".Builder"):
            return self.recorder.start(node.line, node.type.removesuffix(".Builder"), arguments)
        step = Step(node.line, node.type, arguments)
        if (made := self.recorder.set_up(step) or self.instantiate(step)) is not None:
            return made
        if not is_dl4j_class(node.type):
            self.call_helper(node.type, node.line)
            self.memory.release(arguments, Doubt(node.line, f"new {node.type}()"))
        return Made(node.line, node.type, arguments)

    def on_chain(self, node: syntax.Chain) -> Any:
        value, label = (self.run(node.head), _label(node.head)) if node.head else (None, "")
        for link in node.links:
            self.budget.spend(link.line)
            written = link.arguments or ()
            step = Step(link.line, link.name, tuple(map(self.run, written)))
            names = (_spelled(a) or _label(w) for a, w in zip(step.arguments, written, strict=True))
            owner, label = label, _joined(label, link.name, *names)
            is_bare = node.head is None and link is node.links[0]
            is_field = isinstance(value, Scope) and link.arguments is None and value.find(link.name)
            is_own = is_bare or (isinstance(value, Scope) and not is_field)
            if builder := self._extended(step.name, self._this() if is_bare else value):
                with_receiver = step._replace(arguments=(builder, *step.arguments))
                if (result := self.follow(None, with_receiver)) is None:
                    result = self._call(builder, "", step)
            elif is_own and (result := self.follow(value, step)) is not None:
                result = self._result(result, label, link.line)
            elif is_bare:
                result = self._call_bare(step)
            else:
                result = self._call(value, owner.rpartition(".")[2], step)
            value = self._not_followed(value, step, label) if result is None else result
        return value

    def _this(self) -> Any:
        """What the calls in a block such as Kotlin's `apply` go to."""
        receiver = self.scope.find("this")
        return receiver and receiver.value

    def _extended(self, method: str, target: Any) -> Builder | None:
        return target if isinstance(target, Builder) and self.is_extension(method) else None

    def _call_bare(self, step: Step) -> Any:
        variable = self.scope.find(step.name)
        if self.call_helper(step.name, step.line):
            return None
        receiver = self.scope.find("this")
        # In Kotlin's `apply { nOut(nOut) }`, the first is the builder's method.
        is_method = receiver and isinstance(receiver.value, Builder)
        if variable and len(step.arguments) == 1 and not is_method:
            # Scala's `sizes(0)`, unless `sizes` is a function.
            self.memory.release(step.arguments, Doubt(step.line, f"{step.name}()"))
            written = syntax.Name(step.line, step.name)
            return self._element(self.memory.read(variable), step.arguments[0], written)
        if step.name in INPUT_TYPES:
            return Made(step.line, f"InputType.{step.name}", step.arguments)
        result = library.call_function("", step.name, step.arguments)
        if result is None and receiver and step.name not in library.HARMLESS:
            result = self._call(receiver.value, "", step)
            return self._not_followed(receiver.value, step, step.name) if result is None else result
        return result

    def _call(self, target: Any, owner: str, step: Step) -> Any:
        """The result of `target.name(...)`, whose target is written `owner`; None if not known."""
        line, name, arguments = step
        if isinstance(target, Scope) and not arguments and (member := _field(target, name)):
            return self.memory.read(member)
        if isinstance(target, Unknown):
            if owner in ENUMS and name in ("valueOf", "fromString") and len(arguments) == 1:
                (member,) = arguments
                return Constant(owner, member) if isinstance(member, str) else member
            if owner in ENUMS and name[:1].isupper():
                return Constant(owner, name)
            if owner == "InputType":
                return Made(line, f"InputType.{name}", arguments)
            if name == "builder" and is_dl4j_class(owner):
                return self.recorder.start(line, owner)
            if name in ("length", "indices") or library.conversion(name):
                return target
            if (result := library.call_function(owner, name, arguments)) is not None:
                return result
        if isinstance(target, Builder) and name in library.READS_A_BUILDER:
            return None
        result = self.recorder.call(target, step)
        if result is None and not isinstance(target, Items | Table):
            self.call_helper(name, line)
        if result is None:
            result = library.call_method(target, name, arguments)
            is_copy = isinstance(result, Items) and name not in ("get", "asJava")
            self.budget.spend(line, len(result.items) if is_copy else 0)
        return result

    def _not_followed(self, target: Any, step: Step, label: str) -> Any:
        remark = _remark(target)
        if step.name not in library.HARMLESS:
            self.memory.release([target, *step.arguments], Doubt(step.line, f"{step.name}()"))
        return self.unknown(label, step.line, remark)


def _field(owner: Scope, name: str) -> Variable | None:
    shared = owner.parent.variables if owner.parent and isinstance(owner, Instance) else {}
    return owner.variables.get(name) or shared.get(name)


def _remark(target: Any) -> str:
    doubt = target.doubt if isinstance(target, Mutable) else None
    return f"{doubt.what} on line {doubt.line} may change it" if doubt else ""


def _spelled(argument: Any) -> str:
    return re.sub(r"\W+", "_", str(argument)) if isinstance(argument, int | str) else ""


def _joined(*names: str) -> str:
    return ".".join(filter(None, names))[-_LONGEST_NAME:]


def _label(node: Node | None) -> str:
    """An easily typed name for an expression: `iter.inputColumns`."""
    match node:
        case syntax.Name(_, name):
            return "" if name == "this" else name
        case syntax.Chain(_, head, links):
            return _joined(_label(head), *(link.name for link in links[-5:]))
        case syntax.Index(_, target, syntax.Literal(_, index)):
            return _joined(_label(target), _spelled(index))
        case syntax.New(_, name, _):
            return name
    return f"line{node.line}" if node else ""
