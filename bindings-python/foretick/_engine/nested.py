"""Records, lists and optionals in an entity, as objects that are changed in place.

An item keeps to itself, as a plain object would: it follows when the list's methods move it, and keeps a copy
once they remove it. It cannot see what a snapshot or a rollback does, so then it keeps to its index.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Mapping, MutableSequence
from typing import Any, Protocol

from .._schema.codecs import INT, Codec, Items, Members
from .._schema.values import fields_of


class Cells(Protocol):
    def _get(self, cell: int, cells: int) -> bytes: ...
    def _put(self, cell: int, cells: bytes) -> None: ...


class Loose:
    """The cells of an item that was removed."""

    def __init__(self, cells: bytes) -> None:
        self._cells = bytearray(cells)

    def _get(self, cell: int, cells: int) -> bytes:
        return bytes(self._cells[4 * cell : 4 * (cell + cells)])

    def _put(self, cell: int, cells: bytes) -> None:
        self._cells[4 * cell : 4 * cell + len(cells)] = cells


class Part:
    """One value, `cell` cells into another or into an entity."""

    def __init__(self, codec: Codec, outer: Cells, cell: int) -> None:
        self.codec, self.outer, self.cell = codec, outer, cell
        #: Those within it that are in use, by their first cell.
        self._inner: weakref.WeakValueDictionary[int, Part] = (
            weakref.WeakValueDictionary()
        )

    def _get(self, cell: int, cells: int) -> bytes:
        return self.outer._get(self.cell + cell, cells)

    def _put(self, cell: int, cells: bytes) -> None:
        self.outer._put(self.cell + cell, cells)

    def inner(self, cell: int, codec: Codec) -> Part:
        return self._inner.get(cell) or self._inner.setdefault(
            cell, Part(codec, self, cell)
        )

    def copy(self) -> Any:
        return self.codec.read(self._get(0, self.codec.cells), 0, None, 0)

    def get(self) -> Any:
        codec = self.codec
        if isinstance(codec, Members):
            return view_class(LiveRecord, codec.made)(self)
        if not isinstance(codec, Items):
            return codec.read(self._get(0, codec.cells), 0, self._put, 0)
        items = LiveList(self, codec)
        return next(iter(items), None) if codec.sort == "optional" else items

    def set(self, value: object) -> None:
        if isinstance(self.codec, Items):
            LiveList(self, self.codec)[:] = self.codec.items_of(value)
        else:
            self._put(0, self.codec.write(value))


def view_class(view: type[Any], declared: type[Any] | None) -> Any:
    """A view that is also an instance of the game's class, and so has its methods."""
    if declared is None:
        return view
    # Kept on that class, and not in a cache, so that the two can be freed together.
    if "_views" not in vars(declared):
        declared._views = {}
    if view not in declared._views:
        bases = (view, declared)
        made = type(declared.__name__, bases, {"__slots__": ()}, _is_view=True)
        declared._views[view] = made
    return declared._views[view]


def set_property(view: object, name: str, value: object) -> bool:
    """Sets a property of the game's class, if it has that one."""
    found = getattr(type(view), name, None)
    if not isinstance(found, property) or name == "id":
        return False
    found.__set__(view, value)
    return True


class LiveRecord:
    """A record within an entity."""

    __slots__ = ("_part",)
    _part: Part

    def __init__(self, part: Part) -> None:
        object.__setattr__(self, "_part", part)

    def _member(self, name: str) -> Part:
        assert isinstance(self._part.codec, Members)
        return self._part.inner(*self._part.codec.field(name))

    def _given(self) -> Mapping[str, Any]:
        return dict(vars(self._part.copy()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._member(name).get()

    def __setattr__(self, name: str, value: object) -> None:
        if not set_property(self, name, value):
            self._member(name).set(value)

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __dir__(self) -> list[str]:
        return list(self._given())

    def __eq__(self, other: object) -> bool:
        is_record = hasattr(type(other), "_given") or isinstance(other, Mapping)
        return is_record and self._given() == fields_of("", other)

    def __reduce__(self) -> tuple[Any, ...]:
        return _same, (self._part.copy(),)

    def __repr__(self) -> str:
        return repr(self._part.copy())


def _same(value: object) -> object:
    return value


class LiveList(MutableSequence[Any]):
    """A list within an entity. What is put in it is copied."""

    def __init__(self, part: Part, codec: Items) -> None:
        self._part, self._codec = part, codec

    def __len__(self) -> int:
        return (
            int(INT.unpack(self._part._get(0, 1))[0])
            if self._codec.first
            else self._codec.capacity
        )

    def _indices(self, index: Any) -> Any:
        try:
            return range(len(self))[index]
        except IndexError:
            raise IndexError(
                f"{self._codec.name} has {len(self)} items, and none at {index}"
            ) from None

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in self._indices(index)]
        return self._part.inner(
            self._codec.cell_of(self._indices(index)), self._codec.item
        ).get()

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            self._splice(self._indices(index), 1, [value])
        elif index.step is None:
            self._splice(
                self._indices(index).start, len(self._indices(index)), list(value)
            )
        else:
            self._rework(lambda items: items.__setitem__(index, value))

    def __delitem__(self, index: Any) -> None:
        if isinstance(index, slice):
            self._rework(lambda items: items.__delitem__(index))
        else:
            self._splice(self._indices(index), 1, [])

    def insert(self, index: int, value: Any) -> None:
        self[index:index] = [value]

    def extend(self, values: Iterable[Any]) -> None:
        self[len(self) :] = values

    def clear(self) -> None:
        self[:] = []

    def reverse(self) -> None:
        self._rework(list.reverse)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self._rework(lambda items: items.sort(key=key, reverse=reverse))

    def copy(self) -> list[Any]:
        return list(self)

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LiveList) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._part.copy(),)

    def __repr__(self) -> str:
        return repr(self._part.copy())

    def _rework(self, change: Callable[[list[Any]], object]) -> None:
        items = list(self)
        change(items)
        self[:] = items

    def _splice(self, first: int, count: int, values: list[Any]) -> None:
        """Puts `values` in place of `count` items from `first` on."""
        part, codec, length = self._part, self._codec, len(self)
        codec.check_length(length - count + len(values))
        start, end, size = (
            codec.cell_of(first),
            codec.cell_of(first + count),
            codec.item.cells,
        )
        old = part._get(start, codec.cell_of(length) - start)
        part._put(
            start, b"".join(map(codec.item.write, values)) + old[4 * (end - start) :]
        )
        if codec.first:
            part._put(0, INT.pack(length - count + len(values)))

        items = [item for item in part._inner.values() if item.cell >= start]
        for item in items:
            del part._inner[item.cell]
        for item in items:
            if end <= item.cell < codec.cell_of(length):
                item.cell += (len(values) - count) * size
                part._inner[item.cell] = item
            else:
                item.outer = Loose(
                    old[4 * (item.cell - start) :][: 4 * size] or codec.item.blank
                )
                item.cell = 0
        for index, value in enumerate(values, first):
            moved = value._part if isinstance(value, LiveRecord | LiveList) else None
            if moved and moved.codec is codec.item and isinstance(moved.outer, Loose):
                moved.outer, moved.cell = part, codec.cell_of(index)
                part._inner[moved.cell] = moved
