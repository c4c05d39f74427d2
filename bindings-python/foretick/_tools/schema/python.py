"""A schema as Python classes."""

import builtins
import keyword
import math
from collections.abc import Mapping

from ..._schema.document import Json, kind_options, options_of, snake_case
from ..._schema.schema import GROUPS, KINDS
from .layout import Bracketed, Code, laid_out, prefixed
from .names import NOTICE, Scope, Types, snake, stands_for

TYPES = {
    **dict.fromkeys(["boolean", "button"], "bool"),
    **dict.fromkeys(["integer", "uint32", "int64", "uint64"], "int"),
    **dict.fromkeys(["real", "angle"], "float"),
    **dict.fromkeys(["entity", "player"], "int | None"),
    **{
        name: f"ft.{name[0].upper()}{name[1:]}"
        for name in ("vec2", "vec3", "quat", "rootMotion", "trigger")
    },
    "text": "str",
    "bytes": "bytes",
}
#: An attribute must not hide what its class's body uses. Linters dislike a letter that looks like a digit.
NOT_ATTRIBUTES = [
    *keyword.kwlist,
    "bool",
    "bytes",
    "float",
    "ft",
    "get_args",
    "int",
    "l",
    "list",
    "self",
    "str",
]
NOT_CLASSES = [*keyword.kwlist, *dir(builtins), "I", "Literal", "O"]


def literal(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))})"
    if not isinstance(value, str):
        return 'float("inf")' if value == math.inf else repr(value).replace("e+", "e")
    escaped = value.encode("unicode_escape").decode().replace('"', "\\x22")
    return f'"{escaped}"'


def keywords(options: Mapping[str, object]) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in options.items()]


def lines(code: Code, indent: str = "") -> str:
    return laid_out(code, indent, "    ", 88)


class Writer:
    def __init__(self, document: Json) -> None:
        self.types = Types(document, NOT_CLASSES)
        self.choices: list[str] = []
        self.classes: list[str] = []

    def field(
        self, described: Json, fallback: str, more: Mapping[str, object]
    ) -> tuple[str, Code]:
        """Its type and its description. `more` are options for its element."""
        sort = described["type"]
        arguments: list[Code] = [
            str(described[key])
            for key in ("min", "max", "length", "capacity")
            if key in described
        ]
        if "of" in described:
            inner, code = self.field(described["of"], fallback, more)
            annotation = (
                f"{inner.removesuffix(' | None')} | None"
                if sort == "optional"
                else f"list[{inner}]"
            )
            return annotation, Bracketed(f"ft.{sort}(", [code, *arguments], ")")
        if sort in TYPES:
            annotation = TYPES[sort]
        else:
            annotation, is_new = self.types.nested(described, fallback)
            arguments = [annotation if sort == "record" else f"get_args({annotation})"]
            if is_new and sort == "record":
                self.declare(annotation, ["ft.Record"], described)
            elif is_new:
                self.choices.append(
                    lines(
                        Bracketed(
                            f"{annotation} = Literal[",
                            [*map(literal, described["names"])],
                            "]",
                        )
                    )
                )
        options = keywords({**options_of(described), **more})
        return annotation, Bracketed(
            f"ft.{snake_case(sort)}(", [*arguments, *options], ")"
        )

    def declare(self, name: str, bases: list[str], record: Json) -> None:
        scope, body = Scope([*NOT_ATTRIBUTES, *["id"] * (bases[0] == "ft.Kind")]), []
        for described in record["fields"]:
            attribute = scope.claim(snake(described["name"]))
            more = (
                {}
                if stands_for(attribute, described["name"])
                else {"name": described["name"]}
            )
            annotation, code = self.field(
                described, f"{name} {described['name']}", more
            )
            body.append(lines(prefixed(f"{attribute}: {annotation} = ", code), "    "))
        self.classes.append(
            "\n".join(
                [
                    lines(Bracketed(f"class {name}(", bases, "):")),
                    *(body or ["    pass"]),
                ]
            )
        )


def write(document: Json) -> str:
    writer = Writer(document)
    for group, record, name in writer.types.records:
        options = kind_options(record)
        base = (
            "ft.Kind"
            if group in KINDS or set(options) - {"unreliable"}
            else "ft.Record"
        )
        named = (
            {}
            if group == "input" or name == record["name"]
            else {"name": record["name"]}
        )
        writer.declare(name, [base, *keywords(named | options)], record)
    groups = [
        Bracketed(
            f"{group}=[",
            [name for its, _, name in writer.types.records if its == group],
            "]",
        )
        for group in GROUPS
        if group in document
    ]
    arguments = [
        f"tick_rate={document['tickRate']}",
        f"input={writer.types.records[0][2]}",
    ]
    head = [f'"""{NOTICE}"""', "import foretick as ft"]
    if writer.choices:
        head = [
            head[0],
            "from typing import Literal, get_args",
            head[1],
            "\n".join(writer.choices),
        ]
    schema = lines(
        Bracketed(
            "schema = ft.Schema(", [*arguments, *groups], ")", is_always_broken=True
        )
    )
    return "\n\n\n".join(["\n\n".join(head), *writer.classes, schema]) + "\n"
