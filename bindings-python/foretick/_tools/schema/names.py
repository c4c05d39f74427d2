"""Names in a schema, which may hold anything, as names in code."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from ..._schema.document import Json
from ..._schema.schema import GROUPS

NOTICE = "Written by `foretick schema`. Change the schema's document, not this."


def plain(name: str) -> bytes:
    """All of a name that counts in the hash."""
    return name.encode().replace(b"_", b"").lower()


def stands_for(identifier: str, name: str) -> bool:
    """Whether a schema can have the one in place of the other."""
    return plain(identifier) == plain(name) and len(identifier) <= 32


def _words(name: str) -> list[str]:
    words = re.findall("[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+", name) or [
        "unnamed"
    ]
    return ["n", *words] if words[0].isdigit() else words


def snake(name: str) -> str:
    return "_".join(_words(name)).lower()


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in _words(name))


def pascal_in_any_script(name: str) -> str:
    """The same, for a language whose identifiers may have any letters."""
    if name.isascii():
        return pascal(name)
    words = "".join(
        it if f"a{it}".isidentifier() and it != "_" else " " for it in name
    ).split()
    joined = "".join(word[0].upper() + word[1:] for word in words)
    return joined if joined.isidentifier() else f"N{joined}"


class Scope:
    """Gives out identifiers that differ from each other and from the language's own."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = set(reserved)
        self._counts: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = f"{wanted}_" if wanted in self._reserved else wanted
        while name in self._counts:
            self._counts[name] += 1
            name = f"{name.rstrip('_')}{self._counts[name]}"
        self._counts[name] = 1
        return name


def records(document: Json) -> Iterator[tuple[str, Json]]:
    """Each with its group. The input is first, and has the name that its type should have."""
    yield (
        "input",
        {"name": document["input"].get("typeName", "Input"), **document["input"]},
    )
    yield from (
        (group, record) for group in GROUPS for record in document.get(group, [])
    )


class Types:
    """The names of a document's types. Records or choices that are alike, and are called alike, share one."""

    def __init__(
        self,
        document: Json,
        reserved: Iterable[str],
        spell: Callable[[str], str] = pascal,
    ) -> None:
        self._scope = Scope(reserved)
        self._nested: dict[str, str] = {}
        #: Each record with its group and its type's name.
        self.records = [
            (group, it, self._scope.claim(spell(it["name"])))
            for group, it in records(document)
        ]

    def nested(self, element: Json, fallback: str) -> tuple[str, bool]:
        """The name for a record or a choice within a field, and whether it is new."""
        wanted = pascal(element.get("typeName", fallback))
        key = json.dumps([wanted, element.get("fields"), element.get("names")])
        is_new = key not in self._nested
        if is_new:
            self._nested[key] = self._scope.claim(wanted)
        return self._nested[key], is_new
