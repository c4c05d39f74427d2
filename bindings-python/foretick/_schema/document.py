"""The fields in a schema's document. The core has checked it, and written it in its own form."""

import re
from dataclasses import replace
from typing import Any

from .fields import Field, within

Json = dict[str, Any]
#: The keys of a field that are no options.
NOT_OPTIONS = (
    "name",
    "type",
    "typeName",
    "min",
    "max",
    "length",
    "capacity",
    "names",
    "fields",
    "of",
)


def snake_case(word: str) -> str:
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), word)


def options_of(
    described: Json, others: tuple[str, ...] = NOT_OPTIONS
) -> dict[str, Any]:
    """In Python's spelling."""

    def value(it: Any) -> Any:
        if isinstance(it, str):
            return float("inf") if it == "Infinity" else snake_case(it)
        return tuple(it) if isinstance(it, list) else it

    return {
        snake_case(key): value(it) for key, it in described.items() if key not in others
    }


def kind_options(record: Json) -> dict[str, Any]:
    return options_of(record, ("name", "typeName", "fields"))


def field_of(described: Json) -> Field:
    if "of" in described:
        length: Any = described.get("length", described.get("capacity", 1))
        return within(field_of(described["of"]), (described["type"], length), {})
    numbers = [described[key] for key in ("min", "max", "length") if key in described]
    sort: Any = snake_case(described["type"])
    details, members = tuple(described.get("names", numbers)), fields_in(described)
    return Field(
        sort,
        options_of(described),
        details,
        (),
        members,
        None,
        described.get("typeName"),
    )


def fields_in(record: Json, is_kind: bool = False) -> dict[str, Field]:
    """A name that is foretick's own loses its first underscores, or gains a last one."""
    fields = {}
    for described in record.get("fields", []):
        name, field = described["name"], field_of(described)
        key = name.lstrip("_")
        key = f"{key or 'unnamed'}_" if not key or (is_kind and key == "id") else key
        fields[key] = (
            field
            if key == name
            else replace(field, _options={**field._options, "name": name})
        )
    return fields
