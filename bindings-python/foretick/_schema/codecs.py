"""Python values to the core's cells and back. A cell is four bytes: an integer or a float."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, SupportsIndex, cast

from .. import _core
from .._errors import InvalidValueError, unknown, wrong
from .._generated import EachFieldType
from .._vectors import Parts
from .fields import Field, Layer, Trigger
from .root_motion import RootMotion
from .values import Values, fields_of

#: Writes cells to an entity, from that one on. A copy has none.
Sink = Callable[[int, bytes], None] | None

INT, UINT, FLOAT = map(struct.Struct, "iIf")


def id_of(name: str, entity: Any) -> int:
    """The id of an entity that is given as itself, as its id, or as None."""
    try:
        number = 0 if entity is None else operator.index(getattr(entity, "id", entity))
        if 0 <= number < 2**32:
            return number
    except TypeError:
        pass
    raise wrong(name, "an entity or its id", entity)


class Codec:
    """One field. `read` finds its cells at `at` in `data`, and changes go to `sink` at `cell`."""

    #: For bulk copies: NumPy's name for its cells, if they are all numbers, and one value's shape.
    dtype: str | None = None
    shape: tuple[int, ...] = ()
    expected = ""
    #: What the extension takes it for, where an entity's field can be read and written there.
    form = "other"
    #: Whether there is a record, a list or an optional in it.
    is_nested = False

    def __init__(self, name: str, field: Field, blank: bytes) -> None:
        self.name = name
        #: Its cells before anything is written.
        self.blank = blank
        self.cells = len(blank) // 4

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        raise NotImplementedError

    def pack(self, value: Any) -> bytes:
        raise NotImplementedError

    def write(self, value: object) -> bytes:
        try:
            return self.pack(value)
        except (TypeError, ValueError, OverflowError, struct.error):
            raise wrong(self.name, self.expected, value) from None


def _pack_float(value: float) -> bytes:
    if not abs(value) <= _core.MOST_REAL:
        raise ValueError
    return FLOAT.pack(value)


class Real(Codec):
    dtype, expected = "float32", "a finite number"
    form = "real"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return FLOAT.unpack_from(data, at)[0]

    pack = staticmethod(_pack_float)


class Integer(Codec):
    dtype, expected = "int32", "a whole number"
    form = "integer"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return INT.unpack_from(data, at)[0]

    def pack(self, value: Any) -> bytes:
        whole = (
            int(value)
            if isinstance(value, float) and value.is_integer()
            else operator.index(value)
        )
        return INT.pack(max(-(2**31), min(2**31 - 1, whole)))


class Wide(Codec):
    """A whole number that has all of its bits."""

    FORMS: ClassVar = {
        "uint32": (32, False),
        "int64": (64, True),
        "uint64": (64, False),
    }

    def __init__(self, name: str, field: Field, blank: bytes) -> None:
        super().__init__(name, field, blank)
        bits, self.is_signed = self.FORMS[field._type]
        self.expected = f"{'a signed' if self.is_signed else 'an unsigned'} whole number of {bits} bits"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return int.from_bytes(
            data[at : at + 4 * self.cells], "little", signed=self.is_signed
        )

    def pack(self, value: Any) -> bytes:
        return operator.index(value).to_bytes(
            4 * self.cells, "little", signed=self.is_signed
        )


class Player(Codec):
    expected = "a player or None"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        seat = INT.unpack_from(data, at)[0]
        return seat - 1 if seat else None

    def pack(self, value: Any) -> bytes:
        return INT.pack(
            0 if value is None else range(65_535).index(operator.index(value)) + 1
        )


class Choice(Codec):
    form = "choice"

    def __init__(self, name: str, field: Field, blank: bytes) -> None:
        super().__init__(name, field, blank)
        choices: Any = field._class or field._details
        self.values = tuple(choices) if field._type == "choice" else (False, True)
        self.expected = " or ".join(map(repr, self.values))

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return self.values[INT.unpack_from(data, at)[0]]

    def pack(self, value: Any) -> bytes:
        return INT.pack(self.values.index(value))


class Key(Codec):
    expected = "False or True"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return Trigger(*map(bool, struct.unpack_from("3i", data, at)))

    def pack(self, value: Any) -> bytes:
        return struct.pack(
            "3i",
            (False, True).index(value.held if isinstance(value, Trigger) else value),
            0,
            0,
        )


class Reference(Codec):
    expected = "an entity, its id or None"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return UINT.unpack_from(data, at)[0] or None

    def pack(self, value: Any) -> bytes:
        return UINT.pack(id_of(self.name, value))


class Vector(Codec):
    dtype = "float32"
    form = "vector"

    def __init__(self, name: str, field: Field, blank: bytes) -> None:
        super().__init__(name, field, blank)
        self.axis = Real(name, field, blank[:4])
        self.shape = (self.cells,)
        self.expected = f"{self.cells} finite numbers"
        self.unpack = struct.Struct(f"{self.cells}f").unpack_from

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        if sink is None:
            return Parts._of(self.unpack(data, at))
        return Parts._of(
            self.unpack(data, at),
            lambda axis, new: sink(cell + axis, self.axis.write(new)),
        )

    def pack(self, value: Any) -> bytes:
        if len(value) != self.cells:
            raise ValueError
        return b"".join(map(_pack_float, value))


class Blob(Codec):
    def __init__(self, name: str, field: Field, blank: bytes) -> None:
        super().__init__(name, field, blank)
        self.capacity = field._details[0]
        self.is_text = field._type == "text"
        #: Its one cell is its length, and its bytes follow the row.
        self.is_long = 4 * self.cells < self.capacity
        self.expected = f"{'a string' if self.is_text else 'bytes'} of at most {self.capacity} bytes"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return self.value_of(
            b"" if self.is_long else _core.unpack_bytes(data[at : at + 4 * self.cells])
        )

    def value_of(self, held: bytes) -> str | bytes:
        return held.decode(errors="replace") if self.is_text else held

    def bytes_of(self, value: Any) -> bytes:
        return str.encode(value) if self.is_text else memoryview(value).tobytes()

    def pack(self, value: Any) -> bytes:
        held = self.bytes_of(value)
        if len(held) > self.capacity:
            raise ValueError
        return (
            INT.pack(len(held)) if self.is_long else _core.pack_bytes(held, self.cells)
        )


class Motion(Codec):
    expected = "a RootMotion with a curve from 0 to 255 and finite numbers"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        motion = RootMotion(*_core.unpack_motion(data[at : at + 4 * self.cells]))
        if sink:
            motion._on_change = lambda new: sink(cell, self.write(new))
        return motion

    def pack(self, value: Any) -> bytes:
        if (
            not isinstance(value, RootMotion)
            or not abs(value.heading) + abs(value.scale) <= _core.MOST_REAL
        ):
            raise ValueError
        return _core.pack_motion(
            (value.curve, min(max(value.ticks, 0), 65_535), value.heading, value.scale)
        )


class FixedList(list[Any]):
    """An entity's array. Setting an item changes the entity, and nothing else may change it."""

    def __init__(
        self,
        items: Iterable[Any],
        codec: Array,
        sink: Callable[[int, bytes], None],
        cell: int,
    ):
        super().__init__(items)
        self._codec, self._sink, self._cell = codec, sink, cell

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        item = self._codec.item
        if isinstance(index, slice):
            changed = list(self)
            changed[index] = value
            self._sink(self._cell, self._codec.write(changed))
            super().__setitem__(slice(None), changed)
        else:
            self._sink(
                self._cell + range(len(self))[index] * item.cells, item.write(value)
            )
            super().__setitem__(index, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError(
            f"{self._codec.name} has a fixed length: set its items, or assign a whole list"
        )

    append = clear = extend = insert = pop = remove = reverse = sort = __delitem__ = (
        _refuse
    )


class Array(Codec):
    def __init__(self, item: Codec, length: int) -> None:
        self.name, self.item, self.length = item.name, item, length
        self.blank = item.blank * length
        self.cells, self.dtype, self.shape = (
            item.cells * length,
            item.dtype,
            (length, *item.shape),
        )
        self.expected = f"a list of {length}, each {item.expected}"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        starts = range(0, self.cells, self.item.cells)
        items = [
            self.item.read(data, at + 4 * start, sink, cell + start) for start in starts
        ]
        return FixedList(items, self, sink, cell) if sink else items

    def pack(self, value: Any) -> bytes:
        if len(value) != self.length:
            raise ValueError
        return b"".join(map(self.item.pack, value))


class Items(Codec):
    """A list, an optional, or an array with one of those or a record in it."""

    is_nested = True

    def __init__(self, item: Codec, layer: Layer) -> None:
        self.name, self.item = item.name, item
        self.sort, self.capacity = layer
        #: The cells before its items: one for how many they are.
        self.first = int(self.sort != "array")
        self.blank = bytes(4 * self.first) + item.blank * self.capacity
        self.cells = len(self.blank) // 4

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        length = INT.unpack_from(data, at)[0] if self.first else self.capacity
        items = [
            self.item.read(data, at + 4 * self.cell_of(index), None, 0)
            for index in range(length)
        ]
        return next(iter(items), None) if self.sort == "optional" else items

    def cell_of(self, index: int) -> int:
        return self.first + index * self.item.cells

    def items_of(self, value: Any) -> list[Any]:
        if self.sort == "optional":
            return [] if value is None else [value]
        if not isinstance(value, Iterable) or isinstance(value, str | Mapping):
            raise wrong(self.name, "a list", value)
        return list(value)

    def check_length(self, length: int) -> None:
        if length > self.capacity or (length < self.capacity and not self.first):
            has = "has room for" if self.first else "always has"
            raise InvalidValueError(
                f"{self.name} {has} {self.capacity} items, not {length}"
            )

    def write(self, value: object) -> bytes:
        items = self.items_of(value)
        self.check_length(len(items))
        used = INT.pack(len(items)) * self.first + b"".join(map(self.item.write, items))
        return used + self.blank[len(used) :]


class Members(Codec):
    """A record's fields, side by side."""

    is_nested = True

    def __init__(self, name: str, field: Field, blank: bytes = b"") -> None:
        """Any cells of `blank` come before its fields'."""
        self.made = field._class
        self.fields: dict[str, tuple[int, Codec]] = {}
        for member, described in field._members.items():
            codec = codec_for(f"{name}.{member}", described)
            self.fields[member] = (len(blank) // 4, codec)
            blank += codec.blank
        super().__init__(name, field, blank)

    def field(self, name: str) -> tuple[int, Codec]:
        try:
            return self.fields[name]
        except KeyError:
            raise unknown(self.name, "field", name, self.fields) from None

    def read_fields(self, data: bytes, at: int) -> dict[str, Any]:
        return {
            name: codec.read(data, at + 4 * cell, None, 0)
            for name, (cell, codec) in self.fields.items()
        }

    def copy_of(self, fields: Mapping[str, Any]) -> Any:
        if not self.made:
            return Values(self.name, fields)
        copy = object.__new__(self.made)
        vars(copy).update(fields)
        return copy

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return self.copy_of(self.read_fields(data, at))

    def write(self, value: object) -> bytes:
        """The fields that it leaves out have their defaults, or else are zero, false or empty."""
        row = bytearray(self.blank)
        for name, given in fields_of(self.name, value).items():
            cell, codec = self.field(name)
            row[4 * cell : 4 * (cell + codec.cells)] = codec.write(given)
        return bytes(row)


CODECS: EachFieldType = {
    "boolean": Choice,
    "button": Choice,
    "integer": Integer,
    "choice": Choice,
    "real": Real,
    "vec2": Vector,
    "vec3": Vector,
    "angle": Real,
    "quat": Vector,
    "entity": Reference,
    "text": Blob,
    "bytes": Blob,
    "root_motion": Motion,
    "trigger": Key,
    "uint32": Wide,
    "int64": Wide,
    "uint64": Wide,
    "player": Player,
    "record": Members,
}


def codec_for(name: str, field: Field) -> Codec:
    blank = b"" if field._type == "record" else _core.blank(name, field)
    codec = cast(dict[str, type[Codec]], CODECS)[field._type](name, field, blank)
    for layer in reversed(field._layers):
        codec = (
            Array(codec, layer[1])
            if layer[0] == "array" and not codec.is_nested
            else Items(codec, layer)
        )
    return codec
