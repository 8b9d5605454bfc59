"""Following a program's statements far enough to know which networks it builds.

Code whose course is not known is still gone through, for the networks inside it. Afterwards
everything that it changed is forgotten, so that no stale value reaches a network.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import operate
from dl4py.formats.builder.assignments import Assignments
from dl4py.formats.builder.limits import MOST_STEPS_IN_A_LOOP, Budget
from dl4py.formats.builder.memory import Scope, Variable
from dl4py.formats.builder.syntax import Node
from dl4py.formats.builder.values import Constant, Doubt, Items, Unknown, unknown_among


class Jumped(Exception):  # noqa: N818
    def __init__(self, kind: str, value: Any) -> None:
        self.kind, self.value = kind, value


class Statements(Assignments):
    def __init__(self, given: Mapping[str, object], budget: Budget) -> None:
        super().__init__(given, budget)
        self._loop_limit: int | None = None
        # A `break` or `continue` that may or may not have happened in the current loop.
        self._possible_jump: Doubt | None = None
        self._possible_escape: Doubt | None = None
        self._possible_return: Doubt | None = None

    @contextmanager
    def _inside(self, scope: Scope) -> Iterator[Scope]:
        outer, self.scope = self.scope, scope
        try:
            yield scope
        finally:
            self.scope = outer

    def _until_settled(self, actions: list[Callable[[], None]]) -> None:
        """Go through `actions` until a pass rests on no value that another pass could change."""
        found = len(self.recorder.networks)
        while True:
            with self.memory.watching() as changes:
                for action in actions:
                    action()
            if not changes.lose_anything_new:
                return
            del self.recorder.networks[found:]

    def on_declare(self, node: syntax.Declare) -> None:
        variable = Variable(node.name, node.type)
        if node.value is None:
            variable.value = self.memory.ask(variable, node.line)
        else:
            self.memory.write(variable, self.run(node.value), node.line)
        if node.name in self.scope.variables:
            self.memory.reassigned[variable] = node.line
        self.scope.variables[node.name] = variable

    on_parameter = on_declare

    def on_block(self, node: syntax.Block) -> Any:
        with self._inside(Scope(self.scope) if node.is_scope else self.scope):
            return self.run_all(node.body)

    def run_all(self, statements: tuple[Node, ...]) -> Any:
        value = None
        for statement in statements:
            value = self.run(statement)
        return value

    def on_within(self, node: syntax.Within) -> Any:
        target = self.run(node.target)
        with self._inside(Scope(self.scope, variables={"this": Variable("this", value=target)})):
            self.run(node.body)
        return target

    def on_jump(self, node: syntax.Jump) -> None:
        raise Jumped(node.kind, self.run(node.value))

    def on_breakable(self, node: syntax.Breakable) -> None:
        outer = self._possible_escape, self._possible_jump
        self._possible_escape = None
        try:
            with self.memory.watching() as changes:
                self._run_until("escape", node.body)
            if self._possible_escape:
                self.memory.forget(changes, self._possible_escape)
        finally:
            self._possible_escape, self._possible_jump = outer

    def on_if(self, node: syntax.If) -> Any:
        condition = self.run(node.condition)
        if isinstance(condition, bool):
            return self.run(node.then if condition else node.otherwise)
        unknown = unknown_among(condition)
        doubt = Doubt(node.line, "this condition", unknown.needs if unknown else ())
        for branch in (node.then, node.otherwise):
            self._perhaps(partial(self.run, branch), doubt)
        return unknown or self.unknown("", node.line)

    def on_switch(self, node: syntax.Switch) -> Any:
        subject = self.run(node.subject)
        if (first := self._matching(subject, node.cases)) is None:
            doubt = Doubt(node.line, "this switch", getattr(subject, "needs", ()))
            with self._inside(Scope(self.scope)):
                self._repeatedly([partial(self._run_cases, [case]) for case in node.cases], doubt)
            return unknown_among(subject) or self.unknown("", node.line)
        outer, self._possible_jump = self._possible_jump, None
        try:
            with self.memory.watching() as changes, self._inside(Scope(self.scope)):
                value = self._run_cases(node.cases[first:])
            if self._possible_jump:
                self.memory.forget(changes, self._possible_jump)
                return self.unknown("", node.line)
            return value
        finally:
            self._possible_jump = outer or self._possible_jump

    def _matching(self, subject: Any, cases: tuple[syntax.Case, ...]) -> int | None:
        """The position of the case to start from, if it is known."""
        if not isinstance(subject, Constant | int | str):
            return None
        for position, case in enumerate(cases):
            for label in case.labels:
                if isinstance(subject, Constant) and isinstance(label, syntax.Name):
                    matches = subject.name.lower() == label.name.lower()
                else:
                    matches = operate("==", subject, self.run(label))
                if matches is not False:
                    return position if matches else None
        return next((at for at, case in enumerate(cases) if not case.labels), len(cases))

    def _run_cases(self, cases: Sequence[syntax.Case]) -> Any:
        try:
            for case in cases:
                self.run(case.body)
        except Jumped as jump:
            if jump.kind != "break":
                raise
            return jump.value
        return None

    def on_opaque(self, node: syntax.Opaque) -> Any:
        doubt = Doubt(node.line, node.what)
        with self._inside(Scope(self.scope)):
            self._repeatedly([partial(self.run, part) for part in node.parts], doubt)
        return self.unknown("", node.line, f"{node.what} is not followed")

    def on_lambda(self, node: syntax.Lambda) -> Any:
        call = syntax.Block(node.line, (*node.parameters, node.body))
        return self.on_opaque(syntax.Opaque(node.line, "this lambda", (call,)))

    def _perhaps(self, action: Callable[[], Any], doubt: Doubt) -> None:
        """Go through code that may not run."""
        with self.memory.watching() as changes:
            try:
                self.memory.release([action()], doubt)
            except Jumped as jump:
                self._possible_jump = doubt
                if jump.kind == "escape":
                    self._possible_escape = doubt
                if jump.kind == "return":
                    self._possible_return = doubt
                self.memory.release([jump.value], doubt)
        self.memory.forget(changes, doubt)

    def _repeatedly(self, actions: list[Callable[[], Any]], doubt: Doubt) -> None:
        """Go through code that may run any number of times."""
        self._until_settled([partial(self._perhaps, action, doubt) for action in actions])

    def on_loop(self, node: syntax.Loop) -> None:
        def turn() -> None:
            self._run_until("continue", node.body)
            self.run(node.update)

        def turns() -> Iterator[Any]:
            while (condition := self.run(node.condition)) is True:
                yield turn
            if condition is not False:
                yield condition

        def any_turn() -> None:
            self.run(node.condition)
            turn()

        test = node.condition
        is_counted = isinstance(test, syntax.Operation) and test.operator[0] in "<>"
        self._loop(node.line, turns(), any_turn, is_counted)

    def on_foreach(self, node: syntax.ForEach) -> Any:
        def turn(item: Any) -> None:
            with self._inside(Scope(self.scope)):
                value = None if item is None else syntax.Literal(node.line, item)
                self.run(syntax.Declare(node.line, node.variable.name, node.variable.type, value))
                self._run_until("continue", node.body)

        items = self.run(node.items)
        turns: Iterator[Any] = iter([items])
        if isinstance(items, range):
            turns = (partial(turn, item) for item in items)
        elif isinstance(items, Items) and not items.doubt:
            turns = (partial(turn, item) for item in items.items)
        if not self._loop(node.line, turns, partial(turn, unknown_among(items)), True):
            self.memory.release(getattr(items, "items", ()), Doubt(node.line, "this loop"))

    def _run_until(self, kind: str, body: Node) -> None:
        try:
            self.run(body)
        except Jumped as jump:
            if jump.kind != kind:
                raise

    def _loop(
        self, line: int, turns: Iterator[Any], any_turn: Callable[[], Any], is_counted: bool
    ) -> bool:
        """Take each of `turns`, which end in a value, not an action, if the rest are not known."""
        outer_limit, outer_jump = self._loop_limit, self._possible_jump
        self._loop_limit = outer_limit or self.budget.spent + MOST_STEPS_IN_A_LOOP
        self._possible_jump = None
        found = len(self.recorder.networks)
        try:
            with self.memory.watching() as changes:
                doubt = self._known_turns(line, turns, is_counted)
            if doubt:
                del self.recorder.networks[found:]
                self.memory.forget(changes, doubt)
                self._repeatedly([any_turn], doubt)
            return doubt is None
        finally:
            self._loop_limit, self._possible_jump = outer_limit, outer_jump

    def _known_turns(self, line: int, turns: Iterator[Any], is_counted: bool) -> Doubt | None:
        try:
            for turn in turns:
                if not callable(turn):
                    needs = turn.needs if isinstance(turn, Unknown) and is_counted else ()
                    return Doubt(line, "this loop", needs, bool(needs))
                if self.budget.spent > (self._loop_limit or 0):
                    return Doubt(line, "this very long loop")
                turn()
                if self._possible_jump:
                    break
        except Jumped as jump:
            if jump.kind in ("return", "throw", "escape") and not self._possible_jump:
                raise
            if jump.kind == "return":
                self._possible_return = self._possible_jump
        return self._possible_jump
