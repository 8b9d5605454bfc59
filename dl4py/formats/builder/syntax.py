"""The small syntax tree that Java, Scala and Kotlin are all lowered to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Node:
    line: int


@dataclass(eq=False)
class Literal(Node):
    value: Any


@dataclass(eq=False)
class Name(Node):
    name: str


@dataclass(eq=False)
class Link(Node):
    """`.name(arguments)`, or `.name` where there are none."""

    name: str
    arguments: tuple[Node, ...] | None = None


@dataclass(eq=False)
class Chain(Node):
    """`head.a().b()`, flat however long it is. A call with no receiver has no head."""

    head: Node | None
    links: tuple[Link, ...]


@dataclass(eq=False)
class New(Node):
    type: str
    """Without its package: `DenseLayer.Builder`. An array of zeros is `int[]`, given its size."""
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class Array(Node):
    items: tuple[Node, ...]


@dataclass(eq=False)
class Index(Node):
    target: Node
    index: Node


@dataclass(eq=False)
class Operation(Node):
    operator: str
    operands: tuple[Node, ...]


@dataclass(eq=False)
class Cast(Node):
    type: str
    value: Node


@dataclass(eq=False)
class Declare(Node):
    name: str
    type: str = ""
    value: Node | None = None


@dataclass(eq=False)
class Parameter(Declare):
    default: Node | None = None
    takes_rest: bool = False


@dataclass(eq=False)
class Named(Node):
    """An argument that is given by name."""

    name: str
    value: Node


@dataclass(eq=False)
class Assign(Node):
    target: Node
    value: Node
    operator: str = ""
    """The `+` of `+=`."""
    gives_old_value: bool = False


@dataclass(eq=False)
class Block(Node):
    body: tuple[Node, ...]
    is_scope: bool = True


@dataclass(eq=False)
class Within(Node):
    """A block whose bare calls go to `target`: Kotlin's `apply`, Java's double braces."""

    target: Node
    body: Node


@dataclass(eq=False)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass(eq=False)
class Case(Node):
    labels: tuple[Node, ...]
    """The default has none."""
    body: Node


@dataclass(eq=False)
class Switch(Node):
    """Each case runs on into the next, up to a `break`."""

    subject: Node
    cases: tuple[Case, ...]


@dataclass(eq=False)
class Loop(Node):
    condition: Node
    body: Node
    update: Node


@dataclass(eq=False)
class ForEach(Node):
    variable: Declare
    items: Node
    body: Node


@dataclass(eq=False)
class Jump(Node):
    kind: str
    """`return`, `throw`, `break`, `continue`, or a Breakable's `escape`."""
    value: Node


@dataclass(eq=False)
class Breakable(Node):
    """Scala's `breakable`, which its `break` leaves, whatever loops lie in between."""

    body: Node


@dataclass(eq=False)
class Function(Node):
    name: str
    parameters: tuple[Parameter, ...]
    body: Node

    @property
    def extends_a_builder(self) -> bool:
        """As Kotlin's `fun GraphBuilder.block()`, whose receiver is its first parameter."""
        return bool(self.parameters) and self.parameters[0].name == "this"


@dataclass(eq=False)
class Lambda(Node):
    parameters: tuple[Declare, ...]
    body: Node


@dataclass(eq=False)
class Class(Node):
    name: str
    members: tuple[Node, ...]
    parameters: tuple[Parameter, ...] = ()
    statics: int = 0
    """How many of the members, from the first, belong to the class and not to each instance."""
    inherits: bool = True

    @property
    def own_state(self) -> list[Node]:
        """The fields and initializers of an instance."""
        return [
            one for one in self.members[self.statics :] if not isinstance(one, Function | Class)
        ]


@dataclass(eq=False)
class Opaque(Node):
    """Code that is not followed: each part may run any number of times, or never."""

    what: str
    parts: tuple[Node, ...] = ()


def walk(root: Node) -> Iterator[Node]:
    """`root` and every node below it."""
    waiting: list[Any] = [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Node):
            yield item
            waiting.extend(vars(item).values())
        elif isinstance(item, tuple):
            waiting.extend(item)
