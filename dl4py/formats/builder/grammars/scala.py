"""Scala's trees to `syntax`."""

import re
from typing import ClassVar

from tree_sitter import Node as Parsed

from dl4py.formats.builder import syntax
from dl4py.formats.builder.grammars.lowering import (
    COMPOUND_ASSIGNMENTS,
    Grammar,
    class_name,
    field,
    part,
    parts,
    text,
)
from dl4py.formats.builder.limits import check_nesting
from dl4py.formats.builder.syntax import Node

_OPERATORS = {"to": "..", "until": "until", "by": "step"}
_NAMES = ("identifier", "field_expression")


def _bound_names(pattern: Parsed | None) -> list[str]:
    return re.findall(r"\b[a-z_]\w*", text(pattern))


class Scala(Grammar):
    package = "tree_sitter_scala"
    synonyms: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("import_declaration", "extends_clause"), "nothing"),
        **dict.fromkeys(("parenthesized_expression", "finally_clause", "vararg"), "inner"),
        **dict.fromkeys(("generic_function", "ascription_expression"), "inner"),
        **dict.fromkeys(("indented_block", "try_expression", "package_clause"), "block"),
        **dict.fromkeys(("boolean_literal", "null_literal"), "identifier"),
        **dict.fromkeys(("integer_literal", "floating_point_literal"), "number"),
        **dict.fromkeys(("call_expression", "field_expression", "postfix_expression"), "chain"),
        **dict.fromkeys(("return_expression", "throw_expression"), "return"),
        **dict.fromkeys(("val_definition", "var_definition"), "variables"),
        **dict.fromkeys(("class_definition", "object_definition", "trait_definition"), "class"),
        "if_expression": "if",
        "while_expression": "while",
        "prefix_expression": "unary",
        "assignment_expression": "assignment",
    }

    _breakables = 0

    def on_chain(self, node: Parsed) -> Node:
        """`break` and `breakable` are methods in Scala."""
        callee = field(node, "function") or node
        name = text(field(callee, "field") or callee) if callee.type in _NAMES else ""
        if callee is not node and self.calls(callee, "foldLeft"):
            return self.fold(node, callee, self._arguments(field(node, "arguments")))
        if name == "break":
            kind = "escape" if self._breakables else "break"
            return syntax.Jump(self.line(node), kind, self.lower(None))
        if name != "breakable":
            return super().on_chain(node)
        self._breakables += 1
        try:
            body = self._arguments(field(node, "arguments"))
        finally:
            self._breakables -= 1
        return syntax.Breakable(self.line(node), syntax.Block(self.line(node), body))

    def on_identifier(self, node: Parsed) -> Node:
        return self.on_chain(node) if text(node) == "break" else super().on_identifier(node)

    def link(self, node: Parsed) -> tuple[Parsed | None, syntax.Link] | None:
        listed = field(node, "arguments") if node.type == "call_expression" else None
        callee = (field(node, "function") or node) if listed else node
        if callee.type == "generic_function":
            callee = parts(callee)[0]
        if callee.type in ("field_expression", "postfix_expression"):
            receiver, name = parts(callee)[0], parts(callee)[-1]
        elif listed and callee.type == "identifier":
            return None, syntax.Link(self.line(callee), text(callee), self._arguments(listed))
        else:
            return None
        arguments = self._arguments(listed) if listed else None
        return receiver, syntax.Link(self.line(name), text(name), arguments)

    def _arguments(self, listed: Parsed | None) -> tuple[Node, ...]:
        if listed and listed.type != "arguments":
            return self.each(parts(listed) if len(parts(listed)) == 1 else [listed])
        return tuple(
            syntax.Named(self.line(one), text(field(one, "left")), *self.fields(one, "right"))
            if one.type == "assignment_expression"
            else self.lower(one)
            for one in parts(listed)
        )

    def on_infix_expression(self, node: Parsed) -> Node:
        line, operator = self.line(node), text(field(node, "operator"))
        if operator in COMPOUND_ASSIGNMENTS:
            return self.on_assignment(node)
        left, right = self.fields(node, "left", "right")
        if operator.isidentifier() and operator not in _OPERATORS:
            arguments = right.items if isinstance(right, syntax.Array) else (right,)
            return self.chain(line, left, [syntax.Link(line, operator, arguments)])
        return syntax.Operation(line, _OPERATORS.get(operator, operator), (left, right))

    def on_tuple_expression(self, node: Parsed) -> Node:
        return syntax.Array(self.line(node), self.each(parts(node)))

    def on_instance_expression(self, node: Parsed) -> Node:
        line, name = self.line(node), class_name(text(next(iter(parts(node)), None)))
        made = syntax.New(line, name, self._arguments(field(node, "arguments")))
        if body := part(node, "template_body"):
            subclass = syntax.Class(line, "", self.each(parts(body)))
            return syntax.Opaque(line, f"this subclass of {name}", (made, subclass))
        return made

    def on_variables(self, node: Parsed) -> Node:
        line, pattern = self.line(node), field(node, "pattern")
        value = self.lower(field(node, "value"))
        if pattern and pattern.type == "identifier":
            is_unset = text(field(node, "value")) == "_"
            declared = text(field(node, "type"))
            return syntax.Declare(line, text(pattern), declared, None if is_unset else value)
        names = re.findall(r"\w+", text(pattern))
        body: list[Node] = [syntax.Opaque(line, "this pattern", (value,))]
        body += [syntax.Declare(line, name) for name in names]
        return syntax.Block(line, tuple(body), is_scope=False)

    def on_interpolated_string_expression(self, node: Parsed) -> Node:
        is_plain = text(field(node, "interpolator")) == "s"
        return self.template(parts(node)[-1]) if is_plain else self.on_opaque(node)

    def _parameters(self, node: Parsed) -> tuple[syntax.Parameter, ...]:
        lists = (one for one in parts(node) if one.type in ("parameters", "class_parameters"))
        return tuple(self._parameter(one) for listed in lists for one in parts(listed))

    def _parameter(self, node: Parsed) -> syntax.Parameter:
        written, default = text(field(node, "type")), field(node, "default_value")
        return syntax.Parameter(
            self.line(node),
            text(field(node, "name")),
            written.replace("*", "[]"),
            default=default and self.lower(default),
            takes_rest=written.endswith("*"),
        )

    def on_class(self, node: Parsed) -> Node:
        members = self.each(parts(field(node, "body")))
        return syntax.Class(
            self.line(node),
            text(field(node, "name")),
            members,
            self._parameters(node),
            len(members) if node.type == "object_definition" else 0,
            inherits=bool(part(node, "extends_clause")),
        )

    def on_function_definition(self, node: Parsed) -> Node:
        name, body = text(field(node, "name")), self.lower(field(node, "body"))
        return syntax.Function(self.line(node), name, self._parameters(node), body)

    def on_lambda_expression(self, node: Parsed) -> Node:
        body = syntax.Block(self.line(node), self.each(parts(node)[1:]))
        return self.closure(node, _bound_names(field(node, "parameters")), body)

    def on_case_clause(self, node: Parsed) -> Node:
        body = syntax.Block(self.line(node), self.each(parts(node)[1:]))
        return self.closure(node, _bound_names(field(node, "pattern")), body)

    def on_for_expression(self, node: Parsed) -> Node:
        line, body = self.line(node), self.lower(field(node, "body"))
        steps = parts(part(node, "enumerators"))
        check_nesting(line, self._depth + 2 * len(steps))
        for step in reversed(steps):
            if guard := part(step, "guard"):
                body = syntax.If(line, self.on_inner(guard), body, self.lower(None))
            if len(parts(step)) < 2:
                continue
            pattern, items = parts(step)[:2]
            if pattern.type in ("identifier", "wildcard") and "<-" in text(step):
                variable = syntax.Declare(line, text(pattern))
                body = syntax.ForEach(line, variable, self.lower(items), body)
            else:
                turn = self.closure(step, _bound_names(pattern), body)
                body = syntax.Opaque(line, "this loop", (self.lower(items), turn))
        is_value = any(child.type == "yield" for child in node.children)
        return syntax.Opaque(line, "this yield", (body,)) if is_value else body
