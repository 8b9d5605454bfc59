"""Assignments, to a variable or into an array, a map or an object."""

from typing import Any

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import convert, is_number, widest
from dl4py.formats.builder.expressions import Expressions
from dl4py.formats.builder.memory import Scope, Variable, coerce
from dl4py.formats.builder.syntax import Node
from dl4py.formats.builder.values import Doubt, Items, Made, Table, Unknown


class Assignments(Expressions):
    def on_assign(self, node: syntax.Assign) -> Any:
        holder, key = self._place(node.target)
        old = None
        if isinstance(holder, Variable):
            old = self.memory.read(holder) if node.operator else None
        elif node.operator:
            old = self._element(holder, key, node.target)
        value = self.run(node.value)
        if node.operator:
            value = self._operate(node, node.operator, old, value)
            if is_number(old) and is_number(value):
                value = convert(value, widest(old))
            self.memory.release([old], Doubt(node.line, f"the operator {node.operator}="))
        self._store(holder, key, value, node.line)
        return old if node.gives_old_value else value

    def _place(self, target: Node) -> tuple[Any, Any]:
        """The variable that is assigned to, or else the object and the key in it."""
        match target:
            case syntax.Name(line, name):
                return self.scope.find(name) or self._undeclared(name, line), None
            case syntax.Index(_, holder, index):
                return self.run(holder), self.run(index)
            case syntax.Chain(line, None, (syntax.Link(_, name, (index,)),)):
                return self.run(syntax.Name(line, name)), self.run(index)
            case syntax.Chain(line, head, (*links, last)):
                owner = self.run(syntax.Chain(line, head, tuple(links)))
                if isinstance(owner, Scope):
                    return owner.find(last.name) or self._undeclared(last.name, line), None
                # Another instance of one of the source's classes may share the field.
                for scope in self.scope.outwards():
                    if scope.definition and last.name in scope.variables:
                        self.memory.lose(scope.variables[last.name], Doubt(line, "this assignment"))
                return owner, None
        return self.run(target), None

    def _undeclared(self, name: str, line: int) -> Variable:
        if receiver := self.scope.find("this"):
            self.memory.release([receiver.value], Doubt(line, "this assignment"))
        variable = self.file_scope.variables[name] = Variable(name, born=-1)
        variable.value = self.memory.ask(variable, line)
        return variable

    def _store(self, holder: Any, key: Any, value: Any, line: int) -> None:
        match holder, key:
            case Variable(), _:
                self.memory.write(holder, value, line)
            case Items(items), int() if 0 <= key < len(items):
                self.memory.touch(holder)
                items[key] = coerce(value, holder.type)
            case Table(entries), int() | str():
                self.memory.touch(holder)
                entries[key] = value
            case _:
                needs = key.needs if isinstance(key, Unknown) else ()
                doubt = Doubt(line, "this assignment", needs, bool(needs))
                self.memory.release([holder, value], doubt)
                if isinstance(holder, Made):
                    holder.doubt = holder.doubt or doubt
