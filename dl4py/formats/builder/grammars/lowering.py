"""What lowering a tree-sitter tree has in common across the three languages."""

import importlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

import tree_sitter
from tree_sitter import Node as Parsed

from dl4py.formats.builder import syntax
from dl4py.formats.builder.arithmetic import Character, parse_number
from dl4py.formats.builder.limits import check_nesting
from dl4py.formats.builder.syntax import Node

_CONSTANTS = {"true": True, "false": False, "null": None}
# For each one, the parser searches the rest of the file.
_MOST_OPEN_COMMENTS = 100
# Following these takes twice as much of Python's stack as other nodes do.
_DEEP_NODES = ("while", "for", "enhanced_for", "lambda", "case")
COMPOUND_ASSIGNMENTS = ("+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=", ">>>=")


def text(node: Parsed | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts(node: Parsed | None) -> list[Parsed]:
    """The named children, without comments."""
    children = node.named_children if node else []
    return [child for child in children if not child.type.endswith("comment")]


def part(node: Parsed | None, *types: str) -> Parsed | None:
    return next((child for child in parts(node) if child.type in types), None)


def field(node: Parsed, name: str) -> Parsed | None:
    return node.child_by_field_name(name)


def class_name(written: str) -> str:
    """`org.x.DenseLayer.Builder<T>` without its package and type arguments."""
    bare = re.split(r"[<\[]", "".join(written.split()))[0]
    return re.sub(r"^(?:[a-z_]\w*\.)+", "", bare)


class Grammar:
    """A node of type `x` is lowered by the method `on_x`, or is opaque where there is none."""

    package: ClassVar[str]
    # Node types that another type's method lowers.
    synonyms: ClassVar[dict[str, str]]

    def __init__(self) -> None:
        language = tree_sitter.Language(importlib.import_module(self.package).language())
        self._parser = tree_sitter.Parser(language)
        self._first_line = 1
        self._depth = 0

    def parse(self, code: str, first_line: int = 1) -> Node | int:
        """The lowered code, or else the line of its first syntax error."""
        self._first_line, self._depth = first_line, 0
        if code.count("/*") - code.count("*/") > _MOST_OPEN_COMMENTS:
            return first_line
        for attempt in dict.fromkeys((self.mended(code), code)):
            data = f"{attempt}\n".encode()
            root = self._parser.parse(data).root_node
            # Kotlin's grammar can drop all that follows a stray apostrophe, and report no error.
            end = root.children[-1].end_byte if root.children else 0
            if not root.has_error and not data[end:].strip(b"; \t\n\f"):
                return syntax.Block(first_line, self.each(parts(root)), is_scope=False)
        while inner := next((child for child in root.children if child.has_error), None):
            root = inner
        return self.line(root)

    def mended(self, code: str) -> str:
        """`code` with harmless changes that help it past the grammar."""
        return code

    def line(self, node: Parsed) -> int:
        return node.start_point[0] + self._first_line

    def lower(self, node: Parsed | None) -> Node:
        if node is None:
            return syntax.Literal(self._first_line, None)
        levels = 2 if node.type.startswith(_DEEP_NODES) else 1
        self._depth += levels
        check_nesting(self.line(node), self._depth)
        method = getattr(self, f"on_{self.synonyms.get(node.type, node.type)}", self.on_opaque)
        lowered: Node = method(node)
        self._depth -= levels
        return lowered

    def each(self, nodes: Iterable[Parsed | None]) -> tuple[Node, ...]:
        return tuple(map(self.lower, nodes))

    def fields(self, node: Parsed, *names: str) -> tuple[Node, ...]:
        return self.each(field(node, name) for name in names)

    def link(self, node: Parsed) -> tuple[Parsed | None, syntax.Link] | None:
        """The receiver and the last link, if `node` is a call or a member."""
        raise NotImplementedError

    def on_chain(self, node: Parsed) -> Node:
        links: list[syntax.Link] = []
        head: Parsed | None = node
        while head and (split := self.link(head)):
            head, link = split
            links.append(link)
        if not links:
            return self.on_opaque(node)
        return self.chain(self.line(node), self.lower(head) if head else None, links[::-1])

    def chain(self, line: int, head: Node | None, links: list[syntax.Link]) -> Node:
        """A chain, or the loop that `items.forEach(item -> ...)` stands for."""
        last = links[-1]
        match last.arguments:
            case (syntax.Lambda(_, (variable,), body),) if last.name.lower() == "foreach":
                items = syntax.Chain(line, head, tuple(links[:-1]))
                return syntax.ForEach(line, variable, items, body)
        return syntax.Chain(line, head, tuple(links))

    def calls(self, node: Parsed, method: str) -> bool:
        """Whether `node` is `something.method(...)`."""
        callee = parts(node)[0] if node.type == "call_expression" else None
        return len(parts(callee)) == 2 and text(parts(callee)[1]) == method

    def fold(self, node: Parsed, call: Parsed, last: tuple[Node, ...]) -> Node:
        """The loop that `items.fold(start) { result, item -> ... }` stands for."""
        line = self.line(node)
        match self.link(call), last:
            case (items, syntax.Link(_, _, (start,))), (syntax.Lambda(_, (result, item), body),):
                # No name in a program has a space, so this one hides none of them.
                so_far = syntax.Name(line, "result of fold")
                turn = (replace(result, value=so_far), syntax.Assign(line, so_far, body))
                loop = syntax.ForEach(line, item, self.lower(items), syntax.Block(line, turn))
                return syntax.Block(
                    line, (syntax.Declare(line, so_far.name, "", start), loop, so_far)
                )
        return syntax.Opaque(line, "this fold", (self.lower(call), *last))

    def closure(self, node: Parsed, names: Iterable[str], body: Node) -> Node:
        line = self.line(node)
        parameters = tuple(syntax.Declare(line, name) for name in names)
        return syntax.Lambda(line, parameters, body)

    def on_opaque(self, node: Parsed) -> Node:
        what = re.sub(r"_(expression|statement)$", "", node.type).replace("_", " ")
        return syntax.Opaque(self.line(node), f"this {what}", self.each(parts(node)))

    def on_nothing(self, node: Parsed) -> Node:
        return syntax.Literal(self.line(node), None)

    def on_inner(self, node: Parsed) -> Node:
        return self.lower(next(iter(parts(node)), None))

    def on_block(self, node: Parsed) -> Node:
        return syntax.Block(self.line(node), self.each(parts(node)))

    def on_identifier(self, node: Parsed) -> Node:
        name = text(node).strip("`")
        if name in _CONSTANTS:
            return syntax.Literal(self.line(node), _CONSTANTS[name])
        if name in ("break", "continue"):
            return syntax.Jump(self.line(node), name, self.lower(None))
        return syntax.Name(self.line(node), name)

    def on_number(self, node: Parsed) -> Node:
        number = parse_number(text(node))
        return self.on_opaque(node) if number is None else syntax.Literal(self.line(node), number)

    def on_string(self, node: Parsed) -> Node:
        if "\\" in text(node):
            return self.on_opaque(node)
        return syntax.Literal(self.line(node), text(node).strip('"'))

    def on_character_literal(self, node: Parsed) -> Node:
        if len(text(node)) != len("'c'"):
            return self.on_opaque(node)
        return syntax.Literal(self.line(node), Character(text(node)[1]))

    def template(self, node: Parsed) -> Node:
        """A string of Scala or Kotlin, with the values of `$name` and `${code}` put in."""
        if "\\" in text(node):
            return self.on_opaque(node)
        line, data, start = self.line(node), node.text or b"", 0
        pieces: list[Node] = []
        for inner in [*(one for one in parts(node) if one.type == "interpolation"), None]:
            end = inner.start_byte - node.start_byte if inner else len(data)
            plain = re.split(r"\$([A-Za-z_]\w*+)", data[start:end].decode().strip('"'))
            for position, piece in enumerate(plain):
                pieces.append((syntax.Name if position % 2 else syntax.Literal)(line, piece))
            if inner:
                pieces.append(self.on_inner(inner))
                start = inner.end_byte - node.start_byte
        return syntax.Operation(line, "join", tuple(pieces)) if len(pieces) > 1 else pieces[0]

    def on_return(self, node: Parsed) -> Node:
        return syntax.Jump(self.line(node), node.type.partition("_")[0], self.on_inner(node))

    def on_if(self, node: Parsed) -> Node:
        branches = self.fields(node, "condition", "consequence", "alternative")
        return syntax.If(self.line(node), *branches)

    def on_while(self, node: Parsed) -> Node:
        condition, *body = self.each(parts(node))
        line = self.line(node)
        return syntax.Loop(line, condition, syntax.Block(line, tuple(body)), self.lower(None))

    def on_binary(self, node: Parsed) -> Node:
        operands = self.fields(node, "left", "right")
        return syntax.Operation(self.line(node), text(field(node, "operator")), operands)

    def on_unary(self, node: Parsed) -> Node:
        line, operand = self.line(node), self.lower(parts(node)[-1])
        operator = next((child.type for child in node.children if not child.is_named), "")
        if operator in ("++", "--"):
            is_postfix = node.children[0].is_named
            return syntax.Assign(line, operand, syntax.Literal(line, 1), operator[0], is_postfix)
        return operand if operator == "!!" else syntax.Operation(line, operator, (operand,))

    def on_assignment(self, node: Parsed) -> Node:
        target, value = self.fields(node, "left", "right")
        return syntax.Assign(self.line(node), target, value, text(field(node, "operator"))[:-1])
