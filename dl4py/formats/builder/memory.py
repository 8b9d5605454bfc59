"""Variables, and forgetting what code that is not followed may have changed."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import convert, is_number, number_type, parse_number
from dl4py.formats.builder.limits import Budget, SourceError
from dl4py.formats.builder.values import (
    Builder,
    Constant,
    Doubt,
    Items,
    Made,
    Mutable,
    NamedArgument,
    Need,
    Table,
    Unknown,
    now,
)

_LONGEST_HINT = 8


@dataclass(eq=False)
class Variable:
    name: str
    type: str = ""
    value: Any = None
    born: int = field(default_factory=now)
    is_set: bool = False
    first_value: str = ""
    """How a message tells of the value that it was declared with."""
    is_lost: bool = False
    is_asked: bool = False
    name_is_spent: bool = False
    """A value asked for under this name has been read, so another one needs another name."""


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    definition: syntax.Class | None = None
    """Set for a class, and for an instance."""
    variables: dict[str, Variable] = field(default_factory=dict)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find(self, name: str) -> Variable | None:
        return next((s.variables[name] for s in self.outwards() if name in s.variables), None)


@dataclass(eq=False)
class Instance(Scope):
    """An object of one of the source's own classes, which is its parent."""

    changeable: Container[str] = ()
    """The fields that a method may assign to."""


class Before(NamedTuple):
    value: Any
    is_lost: bool


@dataclass
class Changes:
    """What a stretch of code did to things older than itself."""

    start: int = field(default_factory=now)
    old_values: dict[Variable, Before] = field(default_factory=dict)
    objects: dict[Mutable, Doubt | None] = field(default_factory=dict)
    """Each with the doubt that it had before."""

    @property
    def lose_anything_new(self) -> bool:
        return any(one.is_lost and not old.is_lost for one, old in self.old_values.items()) or any(
            one.doubt and not old for one, old in self.objects.items()
        )


class Memory:
    def __init__(self, given: Mapping[str, object], budget: Budget) -> None:
        self._given, self._budget = given, budget
        self._supplied = {name: _from_user(value) for name, value in given.items()}
        self._changes = Changes()
        self.reassigned: dict[Variable, int] = {}

    def need(self, need: Need, declared: str = "") -> Any:
        """The value given for `need`, or else an unknown one."""
        if need.name not in self._given:
            return Unknown((need,))
        value = self._supplied[need.name]
        if isinstance(value, str) and declared != "String":
            enum, _, member = value.rpartition(".")
            value = Constant(enum.rpartition(".")[2] or declared, member)
        if declared.endswith("[]") and not isinstance(value, Items):
            value = self._supplied[need.name] = Items([value])
        kind = number_type(declared)
        if kind and not (is_number(value) and (kind in ("float", "double") or value % 1 == 0)):
            raise SourceError(
                need.line,
                f"{need.name} is declared as {declared}, which {self._given[need.name]!r} is not; "
                "give another value",
            )
        return coerce(value, declared)

    def ask(self, variable: Variable, line: int, remark: str = "") -> Any:
        name = f"{variable.name}.line{line}" if variable.name_is_spent else variable.name
        variable.is_asked = True
        return self.need(Need(name, line, True, remark), variable.type)

    def read(self, variable: Variable) -> Any:
        variable.name_is_spent = variable.is_asked
        return variable.value

    def write(self, variable: Variable, value: Any, line: int) -> None:
        if isinstance(value, Unknown) and not all(need.is_variable for need in value.needs):
            value = self.ask(variable, line)
        if variable.is_set:
            self.reassigned[variable] = line
        self._remember(variable)
        variable.value = coerce(value, variable.type)
        variable.first_value = variable.first_value if variable.is_set else _as_hint(variable.value)
        variable.is_set, variable.is_lost = True, False

    def _remember(self, variable: Variable) -> None:
        self._changes.old_values.setdefault(variable, Before(variable.value, variable.is_lost))

    def touch(self, changed: Mutable) -> None:
        self._changes.objects.setdefault(changed, changed.doubt)

    @contextmanager
    def watching(self) -> Iterator[Changes]:
        outer, inner = self._changes, Changes()
        self._changes = inner
        try:
            yield inner
        finally:
            self._changes = outer
            inner.old_values = {v: o for v, o in inner.old_values.items() if v.born < inner.start}
            inner.objects = {one: d for one, d in inner.objects.items() if one.born < inner.start}
            for variable, old in inner.old_values.items():
                outer.old_values.setdefault(variable, old)
            for changed, doubt in inner.objects.items():
                outer.objects.setdefault(changed, doubt)

    def forget(self, changes: Changes, doubt: Doubt) -> None:
        self._budget.spend(doubt.line, len(changes.objects) + len(changes.old_values))
        for changed in changes.objects:
            changed.doubt = changed.doubt or doubt
        for variable, (old, was_lost) in changes.old_values.items():
            variable.is_lost |= was_lost
            if variable.value is not old:
                self.release([old] if isinstance(old, Builder | Instance) else [], doubt)
                self.lose(variable, doubt)

    def lose(self, variable: Variable, doubt: Doubt) -> None:
        self._remember(variable)
        variable.is_lost = True
        if isinstance(variable.value, Builder | Instance):
            self.release([variable.value], doubt)
        if not isinstance(variable.value, Builder):
            self._blank(variable, doubt)

    def _blank(self, variable: Variable, doubt: Doubt) -> None:
        self._remember(variable)
        variable.is_lost = True
        if doubt.is_counted_loop:
            variable.value = Unknown(doubt.needs)
        else:
            remark = f"{doubt.what} may change it{variable.first_value}"
            variable.value = self.ask(variable, doubt.line, remark)

    def release(self, values: Iterable[Any], doubt: Doubt) -> None:
        """Hand values to code that is not followed, and that may change them."""
        waiting, seen = list(values), set()
        while waiting:
            value = waiting.pop()
            self._budget.spend(doubt.line)
            if isinstance(value, NamedArgument):
                waiting.append(value.value)
            elif isinstance(value, Instance) and value not in seen:
                seen.add(value)
                for name, variable in value.variables.items():
                    waiting.append(variable.value)
                    if name in value.changeable and not isinstance(variable.value, Builder):
                        self._blank(variable, doubt)
            elif isinstance(value, Builder | Items | Table) and not value.doubt:
                # What the user gives is the value that the network sees, whatever came before.
                if any(value is supplied for supplied in self._supplied.values()):
                    continue
                self.touch(value)
                value.doubt = doubt
                if not isinstance(value, Made):
                    waiting += value.items if isinstance(value, Items) else value.entries.values()


def coerce(value: Any, declared: str) -> Any:
    """`value` as a variable or a cast of the type `declared` holds it."""
    if is_number(value) and (kind := number_type(declared)):
        return convert(value, kind)
    is_new_array = isinstance(value, Items) and not value.type and declared.endswith("[]")
    if is_new_array and (kind := number_type(declared[:-2])):
        value.type = kind
        value.items = [convert(item, kind) if is_number(item) else item for item in value.items]
    return value


def _as_hint(value: Any) -> str:
    numbers = value.items if isinstance(value, Items) else [value]
    is_short = 0 < len(numbers) <= _LONGEST_HINT and all(map(is_number, numbers))
    return f" from {','.join(map(str, numbers))}" if is_short else ""


def _from_user(given: object) -> Any:
    """A value as Python passes it, or as it is typed after `--value`."""
    if isinstance(given, str) and ("," in given or given.startswith(("[", "{"))):
        given = [item for item in given.strip("[]{} ").split(",") if item.strip()]
    if isinstance(given, list | tuple):
        return Items([_scalar(item) for item in given])
    if isinstance(given, Mapping):
        return Table({_scalar(key): _scalar(value) for key, value in given.items()})
    return _scalar(given)


def _scalar(given: object) -> Any:
    written = str(given).strip()
    if written.lower() in ("true", "false"):
        return written.lower() == "true"
    number = parse_number(written)
    return written.strip("\"'") if number is None else number
