"""A schema as a TypeScript module."""

import json
import re
from collections.abc import Mapping

from ..._schema.document import NOT_OPTIONS, Json
from ..._schema.schema import KINDS
from .layout import Bracketed, Code, laid_out, prefixed
from .names import NOTICE, Types, pascal_in_any_script

NOT_TYPES = ["Definition"]


def literal(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return "'" + json.dumps(value)[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"


def key_for(name: str, is_kind_field: bool = False) -> str:
    """As `Schema.fromJSON` has it: a name that an object would reorder or misread gets an underscore."""
    is_misread = re.fullmatch("[0-9]{1,10}|__proto__", name) or (
        is_kind_field and name == "id"
    )
    return f"{name}_" if is_misread else name


def member(key: str, value: Code) -> Code:
    return prefixed(
        f"{key if re.fullmatch('[A-Za-z_][A-Za-z0-9_]*', key) else literal(key)}: ",
        value,
    )


def options(described: Mapping[str, object], others: tuple[str, ...]) -> list[Code]:
    given = [
        f"{key}: {it if it == 'Infinity' else literal(it)}"
        for key, it in described.items()
        if key not in others
    ]
    return [Bracketed("{", given, "}")] if given else []


def field(described: Json) -> Code:
    arguments: list[Code] = [
        str(described[key])
        for key in ("min", "max", "length", "capacity")
        if key in described
    ]
    if "of" in described:
        arguments.insert(0, field(described["of"]))
    elif "names" in described:
        arguments = [Bracketed("[", [*map(literal, described["names"])], "]")]
    elif "fields" in described:
        arguments = [fields(described)]
    return Bracketed(
        f"ft.{described['type']}(", [*arguments, *options(described, NOT_OPTIONS)], ")"
    )


def fields(record: Json, is_kind: bool = False) -> Code:
    return Bracketed(
        "{",
        [member(key_for(it["name"], is_kind), field(it)) for it in record["fields"]],
        "}",
    )


def write(document: Json) -> str:
    groups: dict[str, list[Code]] = {}
    types = ["export type Definition = typeof schema.definition;"]
    for group, record, name in Types(document, NOT_TYPES, pascal_in_any_script).records:
        code, key = fields(record, group in KINDS), key_for(record["name"])
        if chosen := options(record, ("name", "typeName", "fields")):
            code = Bracketed("ft.kind(", [code, *chosen], ")")
        groups.setdefault(group, []).append(
            code if group == "input" else member(key, code)
        )
        path = f"Definition['{group}']" + (
            "" if group == "input" else f"[{literal(key)}]"
        )
        types.append(
            f"export type {name} = ft.{'Entity' if group in KINDS else 'Values'}<{path}>;"
        )
    members = [
        member(group, it[0] if group == "input" else Bracketed("{", it, "}"))
        for group, it in groups.items()
    ]
    schema = Bracketed(
        "export const schema = new ft.Schema({",
        [f"tickRate: {document['tickRate']}", *members],
        "});",
        True,
    )
    parts = [
        f"// {NOTICE}\nimport * as ft from 'foretick/client';",
        laid_out(schema, "", "  ", 110),
        "\n".join(types),
    ]
    return "\n\n".join(parts) + "\n"
