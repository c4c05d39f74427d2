"""Whole records: copies of them, and entities that read and write the engine's tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._codecs import Codec, codec_for
from ._errors import ReadOnlyError, StaleEntityError, UnknownNameError, unknown, wrong
from ._schema import Field


class Values:
    """A copy of an input, a message, an effect or an entity. `vars()` gives its fields as a dict."""

    __slots__ = ("__dict__", "_name")

    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        self._name = name
        self.__dict__.update(fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unknown(self._name, "field", name, vars(self))

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Values) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{self._name}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class Record:
    """Where each field of a record lies in a row of cells."""

    def __init__(self, core: _core.Engine, number: int, group: str, name: str, fields: Mapping[str, Field]):
        self.core, self.number, self.group, self.name = core, number, group, name
        self.is_kind = group in ("entities", "singletons")
        self.fields: dict[str, tuple[int, Codec]] = {}
        for (field_name, field), (cell, cells) in zip(fields.items(), core.fields(number), strict=True):
            self.fields[field_name] = (cell, codec_for(f"{name}.{field_name}", field, cells))
        self.initial = core.initial(number)

    def field(self, name: str) -> tuple[int, Codec]:
        try:
            return self.fields[name]
        except KeyError:
            if name == "owner" and self.is_kind:
                raise UnknownNameError(
                    f"{self.name} has no field 'owner'; ask world.owner() or client.owner()"
                ) from None
            raise unknown(self.name, "field", name, self.fields) from None

    def read(self, row: bytes, **more: int) -> Values:
        fields = {name: codec.read(row, 4 * cell, None, 0) for name, (cell, codec) in self.fields.items()}
        return Values(self.name, more | fields)

    def write(self, values: Given, more: Mapping[str, object]) -> bytes:
        """A row with the fields that either gives. The rest are zero, false or empty."""
        values = vars(values) if isinstance(values, Values) else {} if values is None else values
        if not isinstance(values, Mapping):
            raise wrong(self.name, "given as keywords or a dict of fields", values)
        row = bytearray(self.initial)
        for name, value in {**values, **more}.items():
            if name != "id" or not self.is_kind:
                cell, codec = self.field(name)
                row[4 * cell : 4 * (cell + codec.cells)] = codec.write(value)
        return bytes(row)


Given = Mapping[str, object] | Values | None


class Entity:
    """An entity in the world. Its fields are attributes, and once it is gone they raise `StaleEntityError`.

    A vector, a list or a `RootMotion` that is read from it keeps the value of that moment, and a change
    to one of its parts, as in `ship.pos.x += 1`, goes on to the entity.
    """

    __slots__ = ("_id", "_record")
    _IS_DRAWN = False
    _id: int
    _record: Record

    def __init__(self, record: Record, id: int) -> None:
        object.__setattr__(self, "_record", record)
        object.__setattr__(self, "_id", id)

    @property
    def id(self) -> int:
        """Its number, which is the same on the server and on every client."""
        return self._id

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        record = self._record
        cell, codec = record.field(name)
        cells = record.core.get(self._IS_DRAWN, record.number, self._id, cell, codec.cells)
        return codec.read(cells, 0, self._put, cell)

    def __setattr__(self, name: str, value: Any) -> None:
        cell, codec = self._record.field(name)
        self._put(cell, codec.write(value))

    def _put(self, cell: int, cells: bytes) -> None:
        self._record.core.set(self._record.number, self._id, cell, cells)

    def __dir__(self) -> list[str]:
        return ["id", *self._record.fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and (self._record, self._id) == (other._record, other._id)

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
        raise ReadOnlyError(f"a drawn {self._record.name} is read-only; change it in the step")


EntityRef = Entity | Values | int
