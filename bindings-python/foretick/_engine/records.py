"""Whole records: copies of them, and entities that read and write the engine's tables."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .. import _core
from .._errors import ReadOnlyError, StaleEntityError, UnknownNameError
from .._schema.classes import Kind, Record
from .._schema.codecs import INT, Blob, Codec, Members
from .._schema.fields import Field
from .._schema.schema import KINDS, Declared
from .._schema.values import Values, fields_of
from .nested import Part, set_property, view_class

Given = Mapping[str, object] | Values | Record | None


class Row(Members):
    """Where each field of one of an engine's records lies in a row of cells."""

    core: _core.Engine
    #: The nested fields that are in use, so that all ways to one list know its items.
    parts: weakref.WeakValueDictionary[tuple[bool, int, int], Part]

    def __init__(
        self, initial: bytes, number: int, group: str, name: str, declared: Declared
    ) -> None:
        self.number = number
        self.group = group
        self.is_kind = group in KINDS
        # An entity's first cell is the engine's own.
        super().__init__(
            name,
            Field("record", {}, (), (), declared.fields, declared.made),
            initial[: 4 * self.is_kind],
        )
        self.blank += initial[len(self.blank) :]
        self._long = {
            name: (cell, codec)
            for name, (cell, codec) in self.fields.items()
            if isinstance(codec, Blob) and codec.is_long
        }
        self.accesses = {
            name: _core.Access(cell, codec)
            for name, (cell, codec) in self.fields.items()
        }
        self.adopt(declared.made)

    def within(self, core: _core.Engine) -> Row:
        """The same record in one engine. That is far quicker than to make its classes again."""
        row = copy.copy(self)
        row.core = core
        row.parts = weakref.WeakValueDictionary()
        return row

    def adopt(self, made: type[Any] | None) -> None:
        """Has its entities and copies be of that class from now on."""
        self.made = made
        self.entity_class, self.drawn_class = (
            self._view_class(view) for view in (Entity, Drawn)
        )

    def _view_class(self, view: type[Entity]) -> Any:
        """Has a property for each field, since Python is slow to give up and ask `__getattr__`."""
        base = view_class(view, self.made)
        properties = {
            name: access
            for name, access in self.accesses.items()
            if not name.startswith("_")
        }
        more = {"_is_view": True} if self.made else {}
        return (
            type(base.__name__, (base,), {"__slots__": (), **properties}, **more)
            if self.is_kind
            else base
        )

    def field(self, name: str) -> tuple[int, Codec]:
        if name == "owner" and self.is_kind and name not in self.fields:
            raise UnknownNameError(
                f"{self.name} has no field 'owner'; ask world.owner() or client.owner()"
            )
        return self.fields.get(name) or super().field(name)

    def entity(self, id: int) -> Any:
        return self.entity_class(self, id)

    def unpack(self, row: bytes, **more: int) -> Any:
        """A copy of the record. A message's long fields follow its cells."""
        fields, start = self.read_fields(row, 0), len(self.blank)
        for name, (cell, codec) in self._long.items():
            end = start + INT.unpack_from(row, 4 * cell)[0]
            fields[name], start = codec.value_of(row[start:end]), end
        return self.copy_of(more | fields)

    def pack_all(self, values: Given, more: Mapping[str, object]) -> bytes:
        """The reverse, with the fields that either gives."""
        fields = {**fields_of(self.name, {} if values is None else values), **more}
        if self.is_kind:
            fields.pop("id", None)
        row = self.write(fields)
        return row + b"".join(
            codec.bytes_of(fields[name])
            for name, (_, codec) in self._long.items()
            if name in fields
        )


class Entity(_core.Handle):
    """An entity in the world. Its fields are attributes, and once it is gone they raise `StaleEntityError`.

    A vector, an array or a `RootMotion` that is read from it keeps the value of that moment, and a change
    to one of its parts, as in `ship.pos.x += 1`, goes on to the entity. A nested record or a `list()` is
    a view, and always shows what the entity has.
    """

    __slots__ = ()
    _IS_DRAWN = False

    def __init__(self, record: Row, id: int) -> None:
        """`__new__` has done it all. This stands before the `__init__` of the game's class."""

    @property
    def id(self) -> int:
        """Its number, which is the same on the server and on every client."""
        return self._id

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # A field comes here only if its property raised `AttributeError`, and any other name raises here.
        self._record.field(name)
        return object.__getattribute__(self, name)

    def _set_other(self, name: str, value: object) -> None:
        """Sets what is no field: a property of the game's class, or else a mistaken name."""
        if not set_property(self, name, value):
            self._record.field(name)

    def _read_by_codec(self, cell: int, codec: Codec) -> Any:
        if codec.is_nested:
            return self._part(cell, codec).get()
        return codec.read(self._get(cell, codec.cells), 0, self._put, cell)

    def _write_by_codec(self, cell: int, codec: Codec, value: object) -> None:
        if codec.is_nested:
            self._part(cell, codec).set(value)
        else:
            self._put(cell, codec.write(value))

    def _part(self, cell: int, codec: Codec) -> Part:
        record: Row = self._record
        key = (self._IS_DRAWN, self._id, cell)
        return record.parts.setdefault(key, Part(codec, self, cell))

    def _given(self) -> Mapping[str, Any]:
        record: Row = self._record
        return record.read_fields(self._get(0, record.cells), 0)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle has the fields of this moment, and is tied to no world."""
        row = self._get(0, self._record.cells)
        return copy.copy, (self._record.unpack(row, id=self._id),)

    def __dir__(self) -> list[str]:
        return ["id", *self._record.fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and (self._record, self._id) == (
            other._record,
            other._id,
        )

    def __hash__(self) -> int:
        return self._id

    def __repr__(self) -> str:
        try:
            fields = [f"{name}={getattr(self, name)!r}" for name in self._record.fields]
        except StaleEntityError:
            fields = ["gone"]
        return f"<{self._record.name} {self._id}: {', '.join(fields)}>"


class Drawn(Entity):
    """An entity as it should be drawn. It is one object from frame to frame, so it can key a dict."""

    __slots__ = ()
    _IS_DRAWN = True
    if not TYPE_CHECKING:
        # By identity, since its id changes when the server confirms a predicted spawn.
        __eq__, __hash__ = object.__eq__, object.__hash__

    def _put(self, cell: int, cells: bytes) -> None:
        raise ReadOnlyError(
            f"a drawn {self._record.name} is read-only; change it in the step"
        )


EntityRef = Entity | Kind | Values | int
