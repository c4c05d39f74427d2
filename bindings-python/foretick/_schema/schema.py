"""The schema: all of a game's records."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import _core
from .._errors import InvalidValueError, SchemaError, wrong
from .classes import Predict, Record
from .document import fields_in, kind_options
from .fields import Field, checked_fields, checked_names, type_name

#: In the core's order. The input comes last.
GROUPS = ("entities", "singletons", "messages", "effects")
KINDS = GROUPS[:2]


@dataclass(frozen=True)
class Declared:
    """Fields with options, as `kind()` makes them."""

    fields: Mapping[str, Field]
    options: Mapping[str, object] = field(default_factory=dict)
    #: Its class, if it was declared as one.
    made: type[Record] | None = None


def kind(
    fields: Mapping[str, Field],
    *,
    capacity: int | None = None,
    predict: Predict | None = None,
    predict_within: float | None = None,
    attachable: bool = False,
    outlives_owner: bool = False,
    unreliable: bool = False,
) -> Declared:
    """The fields of an entity or a singleton, with how many can exist (256) and who predicts it.

    With "with_inputs" everyone does, and the server passes on the owner's input. Others than the owner
    predict it only within `predict_within`. An `attachable` entity can be put on another by `World.attach`.
    One that `outlives_owner` stays when its owner leaves the match. A message that is `unreliable` is
    sent once, in the room that all else leaves.
    """
    options = {
        "capacity": capacity,
        "predict": predict,
        "predict_within": predict_within,
        "unreliable": unreliable,
    }
    return Declared(
        fields, {**options, "attachable": attachable, "outlives_owner": outlives_owner}
    )


One = Mapping[str, Field] | Declared | type[Record]
Records = Mapping[str, One] | Sequence[type[Record]]


class Schema:
    """Everything that a server and its clients must agree on. The order of records and fields counts.

    Each group is a list of classes, or a dict from names to classes or to dicts of fields.
    """

    def __init__(
        self,
        *,
        tick_rate: int,
        input: One | None = None,
        entities: Records | None = None,
        singletons: Records | None = None,
        messages: Records | None = None,
        effects: Records | None = None,
    ) -> None:
        given = dict(
            zip(GROUPS, (entities, singletons, messages, effects), strict=True)
        )
        self.tick_rate = tick_rate
        #: What its first engine made of each record, for the next ones.
        self._rows: list[Any] = []
        self._groups = {
            group: dict(_checked(group, records or {}))
            for group, records in {**given, "input": {"input": input or {}}}.items()
        }
        named = [list(it.items()) for it in self._groups.values()]
        if isinstance(input, type):
            named[-1] = [(type_name(input) or "input", self._groups["input"]["input"])]
        try:
            self._compiled = _core.Schema(tick_rate, named)
        except InvalidValueError as error:
            raise SchemaError(f"schema: {error}") from None

    @classmethod
    def from_json(cls, document: str | bytes | Mapping[str, Any]) -> Schema:
        """Reads a document, as text or parsed. For classes, see `foretick schema FILE --to python`."""
        try:
            if isinstance(document, bytes):
                document = document.decode(json.detect_encoding(document))
            compiled = _core.Schema.from_json(
                document if isinstance(document, str) else json.dumps(document)
            )
        except (TypeError, ValueError, RecursionError) as error:
            raise SchemaError(f"schema: the document is not JSON: {error}") from None
        parsed = json.loads(compiled.to_json())
        groups = {
            group: {
                it["name"]: Declared(fields_in(it, group in KINDS), kind_options(it))
                for it in parsed[group]
            }
            for group in GROUPS
            if group in parsed
        }
        schema = cls(
            tick_rate=parsed["tickRate"], input=fields_in(parsed["input"]), **groups
        )
        schema._compiled = compiled
        return schema

    @classmethod
    def from_save(cls, save: bytes) -> Schema:
        """Checks a save, and gives the schema that it was made with."""
        if not isinstance(save, bytes | bytearray | memoryview):
            raise wrong("a save", "a file's bytes", save)
        return cls.from_json(_core.Schema.saved(bytes(save)))

    def changes_since(self, earlier: Schema) -> list[str]:
        """What happens to a save or a recording of `earlier`, in lines such as "added Ship.shield"."""
        if not isinstance(earlier, Schema):
            raise wrong("the earlier schema", "a Schema", earlier)
        return self._compiled.changes_since(earlier._compiled)

    def to_json(self) -> str:
        """The schema as a document, for the other languages and for `foretick schema`."""
        return self._compiled.to_json()

    @property
    def hash(self) -> str:
        """Sixteen hexadecimal digits. A client can join a server only if theirs are the same."""
        return f"{self._compiled.hash():016x}"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_compiled": self.to_json(), "_rows": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _compiled=_core.Schema.from_json(state["_compiled"]))

    def __repr__(self) -> str:
        groups = [
            f"{group}={list(it)}"
            for group, it in self._groups.items()
            if it and group != "input"
        ]
        inputs = list(self._groups["input"]["input"].fields)
        return f"Schema({', '.join([f'tick_rate={self.tick_rate}', f'input={inputs}', *groups])})"


def _is_class(given: object) -> bool:
    return isinstance(given, type) and issubclass(given, Record)


def _checked(group: str, records: Any) -> Iterator[tuple[str, Declared]]:
    if isinstance(records, list | tuple) and all(map(_is_class, records)):
        names = [made._name for made in records]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise SchemaError(f"schema: {min(repeated)} is a repeated name")
        records = dict(zip(names, records, strict=True))
    elif not isinstance(records, Mapping):
        raise SchemaError(
            f"schema: {group} must be a dict with names as keys or a list of classes "
            f"that derive from Kind or Record, not {records!r}"
        )
    for name, given in checked_names(group, records).items():
        if _is_class(given):
            given = Declared(given._fields, given._options, given)
        record = given if isinstance(given, Declared) else Declared(given)
        yield (
            name,
            Declared(
                checked_fields(name, record.fields, group in KINDS),
                record.options,
                record.made,
            ),
        )
