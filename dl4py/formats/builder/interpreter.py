"""A program's functions and classes: following their calls, and running those never called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import is_number
from dl4py.formats.builder.helpers import Helpers
from dl4py.formats.builder.limits import DEEPEST_CALLS, MOST_STEPS_IN_A_LOOP, Budget
from dl4py.formats.builder.memory import Instance, Scope, Variable
from dl4py.formats.builder.overloads import bind, choose
from dl4py.formats.builder.statements import Jumped, Statements
from dl4py.formats.builder.syntax import Function, Node
from dl4py.formats.builder.values import Doubt, Items, Made, Step, Unknown


def find_networks(program: Node, given: Mapping[str, object], budget: Budget) -> list[Made]:
    """Every network that `program` builds or starts to build, in the order of their lines."""
    interpreter = _Interpreter(program, given, budget)
    interpreter.run_body(program)
    return sorted(interpreter.recorder.networks, key=lambda network: network.line)


class _Interpreter(Statements):
    def __init__(self, program: Node, given: Mapping[str, object], budget: Budget) -> None:
        super().__init__(given, budget)
        self._helpers = Helpers(program, budget)
        # By name, each function with the scope that it is defined in.
        self._homes: dict[str, dict[Function, Scope]] = defaultdict(dict)
        self._classes: dict[syntax.Class, Scope] = {}
        self._defined: dict[Function, Scope] = {}
        self._followed: set[Function] = set()
        self._too_long: set[Function] = set()
        self._calls: list[Node] = []

    def run_body(self, body: Node) -> None:
        """Run a file or a function, and then each function that it defines and does not call."""
        outer, self._defined = self._defined, {}
        with suppress(Jumped):
            self.run(body)
        defined, self._defined = self._defined, outer
        if not defined:
            return
        functions = self._helpers.callers_first(defined)
        for function in functions:
            if function.name == "main":
                self._run_uncalled(function, defined[function])
        # Any other may be called at any time, and after any of the rest.
        while self.memory.reassigned:
            variable, line = self.memory.reassigned.popitem()
            variable.name_is_spent = False
            self.memory.lose(variable, Doubt(line, "this assignment"))
        others = [one for one in functions if one.name != "main"]
        self._until_settled([partial(self._run_uncalled, one, defined[one]) for one in others])

    def _run_uncalled(self, function: Function, scope: Scope) -> None:
        if function in self._followed:
            return
        self._calls.append(function)
        with self.memory.watching() as changes, self._inside(Scope(scope)):
            for parameter in function.parameters:
                self.run(parameter)
            self.run_body(function.body)
        self._calls.pop()
        for variable in changes.old_values:
            variable.name_is_spent = False
        self.memory.forget(changes, Doubt(function.line, f"{function.name}()"))

    def _define(self, statements: Iterable[Node]) -> None:
        """A function may be called above its definition."""
        for node in statements:
            if isinstance(node, Function):
                self._defined[node] = self._homes[node.name][node] = self.scope
            elif isinstance(node, syntax.Block) and not node.is_scope:
                self._define(node.body)

    def run_all(self, statements: tuple[Node, ...]) -> Any:
        self._define(statements)
        return super().run_all(statements)

    def on_function(self, node: Function) -> None:
        self._define([node])

    def on_class(self, node: syntax.Class) -> None:
        scope = self._classes[node] = Scope(self.scope, node)
        self.scope.variables[node.name] = Variable(node.name, value=scope)
        with self._inside(scope):
            self.run_all((*node.parameters, *node.members))

    def follow(self, receiver: Scope | None, step: Step) -> Any:
        homes = self._homes.get(step.name, {})
        self.budget.spend(step.line, len(homes))
        scope = homes and (receiver or self._owner(homes))
        if not scope:
            return None
        home = scope.parent if isinstance(scope, Instance) else scope
        function = choose([one for one in homes if homes[one] is home], step.arguments)
        if function is None or not self._may_enter(function) or function in self._too_long:
            return None
        self._followed.add(function)
        spent, recorded = self.budget.spent, self.recorder.count
        result = self._enter(function, Scope(scope), step, [function.body])
        if self.budget.spent - spent > MOST_STEPS_IN_A_LOOP and self.recorder.count == recorded:
            self._too_long.add(function)
        return Unknown(()) if result is None else result

    def is_extension(self, name: str) -> bool:
        return any(function.extends_a_builder for function in self._homes.get(name, ()))

    def _owner(self, homes: dict[Function, Scope]) -> Scope | None:
        """The class, instance or function that a call without a receiver goes to, if it is sure."""
        places = set(homes.values())
        for scope in self.scope.outwards():
            if isinstance(scope, Instance) and scope.parent in places:
                return scope
            if scope in places:
                heirs = (one.definition and one.definition.inherits for one in places - {scope})
                return None if any(heirs) else scope
        # Imported from another class of the file.
        other = places.pop()
        return other if not places and other.definition and not other.definition.own_state else None

    def _may_enter(self, node: Node) -> bool:
        is_abstract = isinstance(node, Function) and _is_nothing(node.body)
        return not is_abstract and node not in self._calls and len(self._calls) < DEEPEST_CALLS

    def _enter(
        self, node: Function | syntax.Class, scope: Scope, step: Step, body: list[Node]
    ) -> Any:
        outer = self._possible_return, self._possible_jump
        self._possible_return = self._possible_jump = None
        self._calls.append(node)
        try:
            with self.memory.watching() as changes, self._inside(scope):
                for parameter, value in (bind(node.parameters, step.arguments) or {}).items():
                    self.run(syntax.Declare(parameter.line, parameter.name, parameter.type, value))
                result = self.run_all(tuple(body))
        except Jumped as jump:
            result = jump.value
            if jump.kind != "return":
                self._possible_return = self._possible_return or Doubt(step.line, f"{step.name}()")
        finally:
            self._calls.pop()
            doubt = self._possible_return
            self._possible_return, self._possible_jump = outer
        if doubt is None:
            return result
        self.memory.forget(changes, doubt)
        self.memory.release([result], doubt)
        return Unknown(doubt.needs)

    def instantiate(self, step: Step) -> Instance | None:
        variable = self.scope.find(step.name.rpartition(".")[2])
        home = variable.value if variable else None
        if type(home) is not Scope or not (node := home.definition) or node.inherits:
            return None
        constructors = [one for one, at in self._homes.get(node.name, {}).items() if at is home]
        own = step._replace(arguments=()) if constructors else step
        if not self._may_enter(node) or bind(node.parameters, own.arguments) is None:
            return None
        instance = Instance(home, node, changeable=self._helpers.assigned)
        self._enter(node, instance, own, node.own_state)
        if constructors and self.follow(instance, step._replace(name=node.name)) is None:
            return None
        return instance

    def call_helper(self, name: str, line: int) -> bool:
        if (effects := self._helpers.effects(name)) is None:
            return False
        doubt = Doubt(line, f"{name}()")
        around = [
            scope
            for scope in self.scope.outwards()
            if scope.definition or scope is self.file_scope or effects.is_local
        ]
        self.budget.spend(line, len(effects.used) + len(self._classes))
        for scope in dict.fromkeys([*around, *self._classes.values()]):
            for shared in effects.used & scope.variables.keys():
                value = scope.variables[shared].value
                if shared in effects.handled or not _is_array_of_numbers(value):
                    self.memory.release([value], doubt)
                if shared in effects.assigned:
                    self.memory.lose(scope.variables[shared], doubt)
        return True


def _is_nothing(node: Node) -> bool:
    return isinstance(node, syntax.Literal) and node.value is None


def _is_array_of_numbers(value: Any) -> bool:
    return isinstance(value, Items) and all(map(is_number, value.items))
