"""Java's trees to `syntax`."""

from typing import ClassVar

from tree_sitter import Node as Parsed

from dl4py.formats.builder import syntax
from dl4py.formats.builder.grammars.lowering import Grammar, class_name, field, part, parts, text
from dl4py.formats.builder.syntax import Node
from dl4py.formats.builder.values import Constant


class Java(Grammar):
    package = "tree_sitter_java"
    synonyms: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("package_declaration", "import_declaration"), "nothing"),
        **dict.fromkeys(("expression_statement", "parenthesized_expression"), "inner"),
        **dict.fromkeys(("static_initializer", "finally_clause"), "inner"),
        **dict.fromkeys(("constructor_body", "try_statement"), "block"),
        **dict.fromkeys(("true", "false", "null_literal", "this"), "identifier"),
        **dict.fromkeys(("decimal_integer_literal", "hex_integer_literal"), "number"),
        **dict.fromkeys(("method_invocation", "field_access"), "chain"),
        **dict.fromkeys(("return_statement", "throw_statement"), "return"),
        **dict.fromkeys(("if_statement", "ternary_expression"), "if"),
        **dict.fromkeys(("unary_expression", "update_expression"), "unary"),
        **dict.fromkeys(("field_declaration", "constant_declaration"), "variables"),
        **dict.fromkeys(("class_declaration", "interface_declaration"), "class"),
        **dict.fromkeys(("enum_declaration", "record_declaration"), "class"),
        **dict.fromkeys(("method_declaration", "constructor_declaration"), "method"),
        **dict.fromkeys(("break_statement", "continue_statement"), "jump"),
        "try_with_resources_statement": "block",
        "local_variable_declaration": "variables",
        "decimal_floating_point_literal": "number",
        "string_literal": "string",
        "while_statement": "while",
        "binary_expression": "binary",
        "assignment_expression": "assignment",
    }

    def mended(self, code: str) -> str:
        """A fragment is often copied without its last semicolon."""
        return f"{code}\n;"

    def link(self, node: Parsed) -> tuple[Parsed | None, syntax.Link] | None:
        name = field(node, "name" if node.type == "method_invocation" else "field")
        if name is None or node.type not in ("method_invocation", "field_access"):
            return None
        listed = field(node, "arguments")
        arguments = self.each(parts(listed)) if listed else None
        return field(node, "object"), syntax.Link(self.line(name), text(name), arguments)

    def on_class(self, node: Parsed) -> Node:
        body = parts(field(node, "body"))
        own = [one for one in body if not _is_static(one)]
        statics = self.each(one for one in body if _is_static(one))
        return syntax.Class(
            self.line(node),
            text(field(node, "name")),
            (*statics, *self.each(own)),
            self._parameters(node),
            len(statics),
            inherits=bool(field(node, "superclass") or field(node, "interfaces")),
        )

    def on_enum_constant(self, node: Parsed) -> Node:
        line, name = self.line(node), text(field(node, "name"))
        return syntax.Declare(line, name, value=syntax.Literal(line, Constant("", name)))

    def on_method(self, node: Parsed) -> Node:
        name, body = text(field(node, "name")), self.lower(field(node, "body"))
        return syntax.Function(self.line(node), name, self._parameters(node), body)

    def on_explicit_constructor_invocation(self, node: Parsed) -> Node:
        constructor = node.parent and node.parent.parent
        if text(field(node, "constructor")) != "this" or constructor is None:
            return self.on_opaque(node)
        line, arguments = self.line(node), self.each(parts(field(node, "arguments")))
        call = syntax.Link(line, text(field(constructor, "name")), arguments)
        return syntax.Chain(line, None, (call,))

    def _parameters(self, node: Parsed) -> tuple[syntax.Parameter, ...]:
        return tuple(map(self._parameter, parts(field(node, "parameters"))))

    def _parameter(self, node: Parsed) -> syntax.Parameter:
        rest = part(node, "variable_declarator")
        declared = self._declare(rest or node, node)
        written = text(parts(node)[-2]) + "[]" if rest else declared.type
        return syntax.Parameter(declared.line, declared.name, written, takes_rest=bool(rest))

    def _declare(self, named: Parsed, typed: Parsed) -> syntax.Declare:
        declared = text(field(typed, "type")) + text(field(named, "dimensions"))
        value = field(named, "value") if named.type == "variable_declarator" else None
        if text(value) == "0" and "@Builder.Default" in text(part(typed, "modifiers")):
            # Lombok's builder sets it, and zero only holds its place.
            value = None
        name = text(field(named, "name") or named)
        return syntax.Declare(self.line(named), name, declared, value and self.lower(value))

    def on_variables(self, node: Parsed) -> Node:
        declared = (self._declare(one, node) for one in node.children_by_field_name("declarator"))
        return syntax.Block(self.line(node), tuple(declared), is_scope=False)

    def on_lambda_expression(self, node: Parsed) -> Node:
        names = [one.name for one in self._parameters(node)] or [text(field(node, "parameters"))]
        return self.closure(node, names, self.lower(field(node, "body")))

    def on_object_creation_expression(self, node: Parsed) -> Node:
        line, name = self.line(node), class_name(text(field(node, "type")))
        made = syntax.New(line, name, self.each(parts(field(node, "arguments"))))
        if (body := part(node, "class_body")) is None:
            return made
        if all(member.type == "block" for member in parts(body)):
            return syntax.Within(line, made, self.on_block(body))
        subclass = syntax.Class(line, "", self.each(parts(body)))
        return syntax.Opaque(line, f"this subclass of {name}", (made, subclass))

    def on_array_creation_expression(self, node: Parsed) -> Node:
        line, dimensions = self.line(node), node.children_by_field_name("dimensions")
        array = text(field(node, "type")) + "[]"
        if items := field(node, "value"):
            return syntax.Cast(line, array, self.lower(items))
        if len(dimensions) > 1:
            return self.on_opaque(node)
        return syntax.New(line, array, (self.on_inner(dimensions[0]),))

    def on_array_initializer(self, node: Parsed) -> Node:
        return syntax.Array(self.line(node), self.each(parts(node)))

    def on_array_access(self, node: Parsed) -> Node:
        return syntax.Index(self.line(node), *self.fields(node, "array", "index"))

    def on_cast_expression(self, node: Parsed) -> Node:
        value = self.lower(field(node, "value"))
        return syntax.Cast(self.line(node), text(field(node, "type")), value)

    def on_for_statement(self, node: Parsed) -> Node:
        line, test = self.line(node), field(node, "condition")
        condition = self.lower(test) if test else syntax.Literal(line, True)
        update = syntax.Block(line, self.each(node.children_by_field_name("update")))
        loop = syntax.Loop(line, condition, self.lower(field(node, "body")), update)
        return syntax.Block(line, (*self.each(node.children_by_field_name("init")), loop))

    def on_enhanced_for_statement(self, node: Parsed) -> Node:
        items, body = self.fields(node, "value", "body")
        return syntax.ForEach(self.line(node), self._declare(node, node), items, body)

    def on_jump(self, node: Parsed) -> Node:
        # A labelled statement is opaque, so a jump to its label may as well leave everything.
        kind = "return" if parts(node) else node.type.removesuffix("_statement")
        return syntax.Jump(self.line(node), kind, self.lower(None))

    def on_switch_expression(self, node: Parsed) -> Node:
        cases = tuple(map(self._case, parts(field(node, "body"))))
        return syntax.Switch(self.line(node), self.lower(field(node, "condition")), cases)

    def _case(self, node: Parsed) -> syntax.Case:
        line, (label, *rest) = self.line(node), parts(node)
        body: Node = syntax.Block(line, self.each(rest), is_scope=False)
        if node.type == "switch_rule":
            body = syntax.Jump(line, "break", body)
        return syntax.Case(line, self.each(parts(label)), body)


def _is_static(member: Parsed) -> bool:
    is_marked = "static" in text(part(member, "modifiers")).split()
    return is_marked or member.type in ("static_initializer", "enum_constant")
