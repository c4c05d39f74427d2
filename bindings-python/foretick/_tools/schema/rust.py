"""A schema as a Rust module."""

import math
from collections.abc import Mapping

from ..._schema.document import Json, kind_options, options_of, snake_case
from ..._schema.schema import GROUPS
from .names import NOTICE, Scope, Types, pascal, snake, stands_for

#: More than this is long.
SHORT_BYTES = 4092
TYPES = {
    **dict.fromkeys(["boolean", "button"], "bool"),
    **dict.fromkeys(["real", "angle"], "f32"),
    **{
        name: f"foretick::{pascal(name)}"
        for name in ("vec2", "vec3", "quat", "entity", "rootMotion", "trigger")
    },
    "uint32": "u32",
    "int64": "i64",
    "uint64": "u64",
    "player": "Option<foretick::Player>",
}
INTEGERS = {
    "u8": range(2**8),
    "i8": range(-(2**7), 2**7),
    "u16": range(2**16),
    "i16": range(-(2**15), 2**15),
}
KEYWORDS = """
abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen
if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true
try type typeof unsafe unsized use virtual where while yield
"""
NOT_TYPES = ["Clone", "Copy", "Default", "FnMut", "Option", "Self", "String", "Vec"]
ALLOWED = [
    "dead_code, missing_docs",
    "clippy::approx_constant, clippy::enum_variant_names",
]


def renamed(identifier: str, name: str) -> str:
    if stands_for(identifier, name):
        return identifier
    text = "".join(
        it if " " <= it <= "~" and it not in '"\\' else f"\\u{{{ord(it):x}}}"
        for it in name
    )
    return f'{identifier} as "{text}"'


def calls(options: Mapping[str, object]) -> str:
    def argument(name: str, value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(argument(name, it) for it in value)
        if isinstance(value, str):
            return f"foretick::{pascal(name)}::{pascal(value)}"
        assert isinstance(value, int | float)
        if value is True or name == "capacity":
            return "" if value is True else str(value)
        return "f32::INFINITY" if value == math.inf else repr(float(value))

    def call(name: str, value: object) -> str:
        if name == "default" and isinstance(value, tuple):
            return f".default_axes([{argument(name, (*value, 0)[:3])}])"
        return f".{name}({argument(name, value)})"

    return "".join(call(name, value) for name, value in options.items())


class Writer:
    def __init__(self, document: Json) -> None:
        self.types = Types(document, NOT_TYPES)
        self.enums: list[str] = []
        self.structs: list[str] = []

    def element(self, described: Json, fallback: str) -> tuple[str, str]:
        """Its type and its description's arguments."""
        sort = described["type"]
        if sort in TYPES:
            return TYPES[sort], ""
        if sort == "integer":
            least, most = described["min"], described["max"]
            fitting = (
                name
                for name, held in INTEGERS.items()
                if least in held and most in held
            )
            return next(fitting, "i32"), f"{least}, {most}"
        if length := str(described.get("length", "")):
            on_the_heap = "String" if sort == "text" else "Vec<u8>"
            return on_the_heap if int(
                length
            ) > SHORT_BYTES else f"foretick::{pascal(sort)}<{length}>", length
        name, is_new = self.types.nested(described, fallback)
        if is_new and sort == "record":
            self.declare(name, name, described)
        elif is_new:
            scope = Scope(["Self"])
            variants = "".join(
                f"        {renamed(scope.claim(pascal(it)), it)},\n"
                for it in described["names"]
            )
            self.enums.append(
                f"foretick::choice! {{\n    pub enum {name} {{\n{variants}    }}\n}}"
            )
        return name, f"{name}::{'SHAPE' if sort == 'record' else 'NAMES'}"

    def field(self, described: Json, fallback: str) -> tuple[str, str]:
        """Its type and its description."""
        if "of" not in described:
            of, arguments = self.element(described, fallback)
            return (
                of,
                f"{snake_case(described['type'])}({arguments}){calls(options_of(described))}",
            )
        of, code = self.field(described["of"], fallback)
        sort, length = (
            described["type"],
            described.get("length", described.get("capacity", "")),
        )
        types = {
            "array": f"[{of}; {length}]",
            "list": f"foretick::heapless::Vec<{of}, {length}>",
        }
        return types.get(sort, f"Option<{of}>"), f"{code}.{sort}({length})"

    def declare(self, name: str, heading: str, record: Json) -> None:
        scope, body = Scope(KEYWORDS.split()), ""
        for described in record["fields"]:
            of, code = self.field(described, f"{name} {described['name']}")
            member = renamed(scope.claim(snake(described["name"])), described["name"])
            body += f"        pub {member}: {of} = {code},\n"
        self.structs.append(f"    pub struct {heading} {{\n{body}    }}")


def write(document: Json) -> str:
    writer = Writer(document)
    shapes: dict[str, list[str]] = {}
    for group, record, name in writer.types.records:
        writer.declare(
            name,
            renamed(name, name[:32] if group == "input" else record["name"]),
            record,
        )
        shapes.setdefault(group, []).append(
            f"{name}::SHAPE{calls(kind_options(record))}"
        )
    schema = "pub const SCHEMA: foretick::Schema = "
    schema += f"foretick::Schema::new({document['tickRate']}, {shapes['input'][0]})"
    for group in filter(shapes.get, GROUPS):
        schema += (
            f"\n    .{group}(&[\n"
            + "".join(f"        {shape},\n" for shape in shapes[group])
            + "    ])"
        )
    structs = "foretick::record! {\n" + "\n\n".join(writer.structs) + "\n}"
    allowed = "\n".join(f"#![allow({lints})]" for lints in ALLOWED)
    parts = [
        f"//! {NOTICE}",
        allowed,
        *writer.enums,
        structs,
        f"#[rustfmt::skip]\n{schema};",
    ]
    return "\n\n".join(parts) + "\n"
