"""Kotlin's trees to `syntax`."""

import re
from typing import ClassVar

from tree_sitter import Node as Parsed

from dl4py.formats.builder import syntax
from dl4py.formats.builder.grammars.lowering import Grammar, class_name, field, part, parts, text
from dl4py.formats.builder.syntax import Node

_OPERATORS = {"to": "->", "..<": "until", "shl": "<<", "shr": ">>"}
_SCOPED = ("apply", "let")
_TYPES = ("user_type", "nullable_type")
_NOT_VALUES = ("modifiers", "type_parameters", "variable_declaration", *_TYPES)


class Kotlin(Grammar):
    package = "tree_sitter_kotlin"
    synonyms: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("import", "package_header", "file_annotation"), "nothing"),
        **dict.fromkeys(("parenthesized_expression", "spread_expression"), "inner"),
        **dict.fromkeys(("function_body", "anonymous_initializer", "finally_block"), "inner"),
        **dict.fromkeys(("number_literal", "float_literal"), "number"),
        **dict.fromkeys(("return_expression", "throw_expression"), "return"),
        **dict.fromkeys(("class_declaration", "object_declaration"), "class"),
        **dict.fromkeys(("function_declaration", "secondary_constructor"), "function"),
        **dict.fromkeys(("infix_expression", "range_expression"), "infix"),
        "navigation_expression": "chain",
        "try_expression": "block",
        "this_expression": "identifier",
        "while_statement": "while",
        "binary_expression": "binary",
        "unary_expression": "unary",
    }

    def parse(self, code: str, first_line: int = 1) -> Node | int:
        self._has_other_round = bool(re.search(r"\bfun round\b|\bimport .*Math\.round\b", code))
        return super().parse(code, first_line)

    def mended(self, code: str) -> str:
        """The grammar wants a class's last member ended, even in `object A { val b = 1 }`."""
        return re.sub(r"(?m)^(.{0,200}\b(?:object|class)\b.{0,200}[^{;\s]) *\} *$", r"\1;}", code)

    def link(self, node: Parsed) -> tuple[Parsed | None, syntax.Link] | None:
        is_call = node.type == "call_expression"
        callee = parts(node)[0] if is_call else node
        receiver: Parsed | None
        if callee.type == "navigation_expression" and len(parts(callee)) == 2:
            receiver, name = parts(callee)
        elif is_call and callee.type == "identifier":
            receiver, name = None, callee
        else:
            return None
        # A capital marks a constructor, which has no `new`.
        if is_call and (text(name)[:1].isupper() or text(name) in _SCOPED):
            return None
        arguments = self._arguments(node) if is_call else None
        if text(callee) in ("round", "kotlin.math.round") and not self._has_other_round:
            # Kotlin's own rounds a tie to the even side and gives no integer, as Java's rint.
            return None, syntax.Link(self.line(name), "rint", arguments)
        return receiver, syntax.Link(self.line(name), text(name).strip("`"), arguments)

    def _arguments(self, call: Parsed) -> tuple[Node, ...]:
        block = part(part(call, "annotated_lambda"), "lambda_literal")
        return self.each([*parts(part(call, "value_arguments")), *([block] if block else [])])

    def on_value_argument(self, node: Parsed) -> Node:
        value = self.lower(parts(node)[-1])
        is_named = len(parts(node)) > 1
        return syntax.Named(self.line(node), text(parts(node)[0]), value) if is_named else value

    def on_string_literal(self, node: Parsed) -> Node:
        return self.template(node)

    def on_call_expression(self, node: Parsed) -> Node:
        line, callee = self.line(node), parts(node)[0]
        name = text(parts(callee)[-1] if callee.type == "navigation_expression" else callee)
        if name[:1].isupper() and re.fullmatch(r"[\w.\s]+", text(callee)):
            return syntax.New(line, class_name(text(callee)), self._arguments(node))
        if name in _SCOPED or name.startswith("repeat("):
            match self._arguments(node):
                case (syntax.Lambda(_, (variable,), body),) if name == "let":
                    return self._let(callee, variable.name, body)
                case (syntax.Lambda(_, _, body),) if callee.type == "navigation_expression":
                    return syntax.Within(line, self.on_inner(callee), body)
                case (syntax.Lambda(_, (variable,), body),) if counts := self._arguments(callee):
                    turns = syntax.Operation(line, "until", (syntax.Literal(line, 0), counts[0]))
                    return syntax.ForEach(line, variable, turns, body)
        if self.calls(callee, "fold") and "return@fold" not in text(node):
            return self.fold(node, callee, self._arguments(node))
        return self.on_chain(node)

    def on_return(self, node: Parsed) -> Node:
        if re.fullmatch("return@(forEach|repeat)", text(node)):
            return syntax.Jump(self.line(node), "continue", self.lower(None))
        return super().on_return(node)

    def _let(self, callee: Parsed, name: str, body: Node) -> Node:
        line, null = self.line(callee), self.lower(None)
        if any(child.type == "?." for child in callee.children):
            is_given = syntax.Operation(line, "!=", (syntax.Name(line, name), null))
            body = syntax.If(line, is_given, body, null)
        return syntax.Block(line, (syntax.Declare(line, name, value=self.on_inner(callee)), body))

    def on_lambda_literal(self, node: Parsed) -> Node:
        listed = part(node, "lambda_parameters")
        body = self.each(one for one in parts(node) if one != listed)
        names = re.findall(r"\b[a-z_]\w*", text(listed)) or ["it"]
        return self.closure(node, names, syntax.Block(self.line(node), body))

    def on_infix(self, node: Parsed) -> Node:
        operator = next(text(one) for one in node.children[1:] if "comment" not in one.type)
        operands = self.each((parts(node)[0], parts(node)[-1]))
        return syntax.Operation(self.line(node), _OPERATORS.get(operator, operator), operands)

    def on_index_expression(self, node: Parsed) -> Node:
        if len(parts(node)) != 2:
            return self.on_opaque(node)
        return syntax.Index(self.line(node), *self.each(parts(node)))

    def on_as_expression(self, node: Parsed) -> Node:
        return self.lower(field(node, "left"))

    def _declare(self, named: Parsed, value: Node | None = None) -> syntax.Declare:
        name, declared = text(part(named, "identifier")), text(part(named, *_TYPES))
        return syntax.Declare(self.line(named), name, declared, value)

    def on_property_declaration(self, node: Parsed) -> Node:
        values = self.each(one for one in parts(node) if one.type not in _NOT_VALUES)
        if named := part(node, "variable_declaration"):
            computed = syntax.Opaque(self.line(node), "this property", values)
            return self._declare(named, computed if len(values) > 1 else next(iter(values), None))
        return syntax.Block(self.line(node), values, is_scope=False)

    def on_multi_variable_declaration(self, node: Parsed) -> Node:
        return syntax.Block(self.line(node), tuple(map(self._declare, parts(node))), is_scope=False)

    def on_class(self, node: Parsed) -> Node:
        parameters = parts(part(part(node, "primary_constructor"), "class_parameters"))
        body = parts(part(node, "class_body", "enum_class_body"))
        companion = parts(part(part(part(node, "class_body"), "companion_object"), "class_body"))
        members = self.each(one for one in companion + body if one.type != "companion_object")
        return syntax.Class(
            self.line(node),
            text(field(node, "name")),
            members,
            tuple(self._parameter(one, parts(one)[-1]) for one in parameters),
            len(companion) if node.type == "class_declaration" else len(members),
            inherits=bool(part(node, "delegation_specifiers")),
        )

    def on_function(self, node: Parsed) -> Node:
        listed = [None, *parts(part(node, "function_value_parameters")), None]
        parameters = tuple(
            self._parameter(one, after, takes_rest=text(before) == "vararg")
            for before, one, after in zip(listed, listed[1:], listed[2:], strict=False)
            if one and one.type == "parameter"
        )
        receiver = next(iter(one for one in parts(node) if one.type != "modifiers"))
        if receiver.type in _TYPES and text(receiver).endswith("Builder"):
            parameters = (syntax.Parameter(self.line(node), "this"), *parameters)
        body = self.lower(part(node, "function_body", "block"))
        return syntax.Function(self.line(node), text(field(node, "name")), parameters, body)

    def _parameter(
        self, node: Parsed, last: Parsed | None, takes_rest: bool = False
    ) -> syntax.Parameter:
        """`last` is its default, if it has one."""
        has_default = last and text(last.prev_sibling) == "="
        declared, default = self._declare(node), self.lower(last) if has_default else None
        written = declared.type + "[]" * takes_rest
        return syntax.Parameter(declared.line, declared.name, written, None, default, takes_rest)

    def on_if_expression(self, node: Parsed) -> Node:
        then: list[Parsed] = []
        otherwise: list[Parsed] = []
        split = next((one.start_byte for one in node.children if one.type == "else"), node.end_byte)
        for branch in parts(node)[1:]:
            (then if branch.start_byte < split else otherwise).append(branch)
        line = self.line(node)
        branches = (syntax.Block(line, self.each(one)) for one in (then, otherwise))
        return syntax.If(line, self.on_inner(node), *branches)

    def on_for_statement(self, node: Parsed) -> Node:
        line, (named, items, *rest) = self.line(node), parts(node)
        if named.type != "variable_declaration":
            return syntax.Opaque(line, "this loop", (self.on_block(node),))
        body = syntax.Block(line, self.each(rest))
        return syntax.ForEach(line, self._declare(named), self.lower(items), body)
