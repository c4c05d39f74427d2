"""Python values to the core's cells and back. A cell is four bytes: an integer or a float."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, SupportsIndex, cast

from . import _core
from ._errors import wrong
from ._generated import EachFieldType
from ._root_motion import RootMotion
from ._schema import Field, Trigger
from ._vectors import Parts, Quat, Vec2, Vec3

#: Writes cells to an entity, from that one on. A copy has none.
Sink = Callable[[int, bytes], None] | None

F32_MAX = 3.4e38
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

    def __init__(self, name: str, field: Field, cells: int) -> None:
        self.name = name
        self.cells = cells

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
    if not abs(value) <= F32_MAX:
        raise ValueError
    return FLOAT.pack(value)


class Real(Codec):
    dtype, expected = "float32", "a finite number"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return FLOAT.unpack_from(data, at)[0]

    def pack(self, value: Any) -> bytes:
        return _pack_float(value)


class Integer(Codec):
    dtype, expected = "int32", "a whole number"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return INT.unpack_from(data, at)[0]

    def pack(self, value: Any) -> bytes:
        whole = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
        return INT.pack(max(-(2**31), min(2**31 - 1, whole)))


class Choice(Codec):
    def __init__(self, name: str, field: Field, cells: int) -> None:
        super().__init__(name, field, cells)
        self.values = field._details if field._type == "choice" else (False, True)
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
            "3i", (False, True).index(value.held if isinstance(value, Trigger) else value), 0, 0
        )


class Reference(Codec):
    expected = "an entity, its id or None"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        return UINT.unpack_from(data, at)[0] or None

    def pack(self, value: Any) -> bytes:
        return UINT.pack(id_of(self.name, value))


class Vector(Codec):
    dtype = "float32"
    CLASSES: ClassVar[dict[str, type[Parts]]] = {"vec2": Vec2, "vec3": Vec3, "quat": Quat}

    def __init__(self, name: str, field: Field, cells: int) -> None:
        super().__init__(name, field, cells)
        self.made = self.CLASSES[field._type]
        self.axis = Real(name, field, 1)
        self.shape = (cells,)
        self.expected = f"{cells} finite numbers"
        self.unpack = struct.Struct(f"{self.cells}f").unpack_from

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        if sink is None:
            return self.made._of(self.unpack(data, at))
        return self.made._of(self.unpack(data, at), lambda axis, new: sink(cell + axis, self.axis.write(new)))

    def pack(self, value: Any) -> bytes:
        if len(value) != self.cells:
            raise ValueError
        return b"".join(map(_pack_float, value))


class Blob(Codec):
    def __init__(self, name: str, field: Field, cells: int) -> None:
        super().__init__(name, field, cells)
        self.capacity = field._details[0]
        self.is_text = field._type == "text"
        self.expected = f"{'a string' if self.is_text else 'bytes'} of at most {self.capacity} bytes"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        held = _core.unpack_bytes(data[at : at + 4 * self.cells])
        return held.decode(errors="replace") if self.is_text else held

    def pack(self, value: Any) -> bytes:
        held = str.encode(value) if self.is_text else memoryview(value).tobytes()
        if len(held) > self.capacity:
            raise ValueError
        return _core.pack_bytes(held, self.cells)


class Motion(Codec):
    expected = "a RootMotion with a curve from 0 to 255 and finite numbers"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        motion = RootMotion(*_core.unpack_motion(data[at : at + 4 * self.cells]))
        if sink:
            motion._on_change = lambda new: sink(cell, self.write(new))
        return motion

    def pack(self, value: Any) -> bytes:
        if not isinstance(value, RootMotion) or not abs(value.heading) + abs(value.scale) <= F32_MAX:
            raise ValueError
        return _core.pack_motion((value.curve, min(max(value.ticks, 0), 65_535), value.heading, value.scale))


class FixedList(list[Any]):
    """An entity's array. Setting an item changes the entity, and nothing else may change it."""

    def __init__(self, items: Iterable[Any], codec: Array, sink: Callable[[int, bytes], None], cell: int):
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
            self._sink(self._cell + range(len(self))[index] * item.cells, item.write(value))
            super().__setitem__(index, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError(f"{self._codec.name} has a fixed length: set its items, or assign a whole list")

    append = clear = extend = insert = pop = remove = reverse = sort = __delitem__ = _refuse


class Array(Codec):
    def __init__(self, item: Codec, length: int) -> None:
        self.name, self.item, self.length = item.name, item, length
        self.cells, self.dtype, self.shape = item.cells * length, item.dtype, (length, *item.shape)
        self.expected = f"a list of {length}, each {item.expected}"

    def read(self, data: bytes, at: int, sink: Sink, cell: int) -> Any:
        starts = range(0, self.cells, self.item.cells)
        items = [self.item.read(data, at + 4 * start, sink, cell + start) for start in starts]
        return FixedList(items, self, sink, cell) if sink else items

    def pack(self, value: Any) -> bytes:
        if len(value) != self.length:
            raise ValueError
        return b"".join(map(self.item.pack, value))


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
}


def codec_for(name: str, field: Field, cells: int) -> Codec:
    """For a field to which the core gives so many cells."""
    codec: Codec = cast(dict[str, type[Codec]], CODECS)[field._type](
        name, field, cells // math.prod(field._lengths)
    )
    for length in reversed(field._lengths):
        codec = Array(codec, length)
    return codec
