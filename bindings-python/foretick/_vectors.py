"""Vectors and rotations. Arithmetic gives a new value, and takes tuples too."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, ClassVar, Protocol, cast

if TYPE_CHECKING:
    from typing_extensions import Self


class _Axis(Protocol):
    def __get__(self, parts: object, owner: object = None, /) -> float: ...
    def __set__(self, parts: object, value: float, /) -> None: ...


def _axis(index: int) -> _Axis:
    def get(self: Parts) -> float:
        return self._parts[index]

    def set_(self: Parts, value: float) -> None:
        Parts.__setitem__(self, index, value)

    return cast(_Axis, property(get, set_))


class Parts:
    """A few numbers. One that was read from an entity passes changes to its parts on to that entity."""

    __slots__ = ("_on_change", "_parts")
    _SIZE: ClassVar[int]
    _parts: Sequence[float]
    _on_change: Callable[[int, float], None] | None

    @classmethod
    def _of(
        cls,
        parts: Sequence[float],
        on_change: Callable[[int, float], None] | None = None,
    ) -> Self:
        made = cls.__new__(cls)
        made._parts, made._on_change = parts, on_change
        return made

    def copy(self) -> Self:
        """The same numbers, tied to no entity."""
        return self._of(self._parts)

    def __reduce__(self) -> tuple[type[Self], tuple[float, ...]]:
        return type(self), tuple(self._parts)

    def __iter__(self) -> Iterator[float]:
        return iter(self._parts)

    def __len__(self) -> int:
        return self._SIZE

    def __getitem__(self, index: int) -> float:
        return self._parts[index]

    def __setitem__(self, index: int, value: float) -> None:
        parts = list(self._parts)
        parts[index] = value
        if self._on_change:
            self._on_change(index % self._SIZE, value)
        self._parts = parts

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Parts | tuple | list):
            # The other may know, as `pytest.approx` does.
            return NotImplemented
        return tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(format(part, '.6g') for part in self)})"
        )

    def _pairs(self, other: Iterable[float]) -> Iterator[tuple[float, float]]:
        if isinstance(other, Parts):
            other = other._parts
        if not hasattr(other, "__len__") or len(cast(Sized, other)) != self._SIZE:
            raise TypeError(
                f"{self!r} needs {self._SIZE} numbers to work with, not {other!r}"
            )
        return zip(self._parts, other, strict=True)

    def dot(self, other: Iterable[float]) -> float:
        """The dot product."""
        return sum(a * b for a, b in self._pairs(other))


class Vector(Parts):
    """What `Vec2` and `Vec3` share."""

    __slots__ = ()
    # So that a NumPy number times a vector is a vector.
    __array_priority__ = 1.0

    def __add__(self, other: Iterable[float]) -> Self:
        return self._of([a + b for a, b in self._pairs(other)])

    def __sub__(self, other: Iterable[float]) -> Self:
        return self._of([a - b for a, b in self._pairs(other)])

    def __rsub__(self, other: Iterable[float]) -> Self:
        return -(self - other)

    def __mul__(self, factor: float) -> Self:
        if isinstance(factor, Parts):
            raise TypeError(
                "a vector is multiplied by a number; for two vectors, use dot()"
            )
        return self._of([part * float(factor) for part in self._parts])

    def __truediv__(self, divisor: float) -> Self:
        return self._of([part / divisor for part in self._parts])

    def __neg__(self) -> Self:
        return self * -1

    def __bool__(self) -> bool:
        return any(self._parts)

    __radd__ = __add__
    __rmul__ = __mul__

    def length(self) -> float:
        """Its distance from zero."""
        return math.hypot(*self._parts)

    def distance(self, other: Iterable[float]) -> float:
        """Its distance from another point."""
        return (self - other).length()

    def normalized(self) -> Self:
        """The same direction at length 1. Zero stays zero."""
        return self / (self.length() or 1)

    def limited(self, most: float) -> Self:
        """The same direction, no longer than `most`."""
        length = self.length()
        return self * (most / length if length > most else 1)


class Vec2(Vector):
    """Two numbers."""

    __slots__ = ()
    _SIZE = 2
    x = _axis(0)
    y = _axis(1)

    def __init__(self, x: float = 0.0, y: float = 0.0) -> None:
        self._parts, self._on_change = (x, y), None

    @classmethod
    def from_angle(cls, radians: float) -> Self:
        """The unit vector at that angle from the x axis."""
        return cls(math.cos(radians), math.sin(radians))

    def angle(self) -> float:
        """Radians from the x axis, towards the y axis."""
        return math.atan2(self.y, self.x)


class Vec3(Vector):
    """Three numbers."""

    __slots__ = ()
    _SIZE = 3
    x = _axis(0)
    y = _axis(1)
    z = _axis(2)

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> None:
        self._parts, self._on_change = (x, y, z), None

    def cross(self, other: Iterable[float]) -> Vec3:
        """The cross product."""
        x, y, z = other
        return Vec3(
            self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x
        )


class Quat(Parts):
    """A rotation. `a * b` turns by `b`, and then by `a`."""

    __slots__ = ()
    _SIZE = 4
    x = _axis(0)
    y = _axis(1)
    z = _axis(2)
    w = _axis(3)

    def __init__(
        self, x: float = 0.0, y: float = 0.0, z: float = 0.0, w: float = 1.0
    ) -> None:
        self._parts, self._on_change = (x, y, z, w), None

    @classmethod
    def from_axis_angle(cls, axis: Iterable[float], radians: float) -> Self:
        """A turn about `axis`."""
        x, y, z = Vec3(*axis).normalized() * math.sin(radians / 2)
        return cls(x, y, z, math.cos(radians / 2))

    def __mul__(self, other: Quat) -> Quat:
        mine, theirs = Vec3(self.x, self.y, self.z), Vec3(other.x, other.y, other.z)
        x, y, z = theirs * self.w + mine * other.w + mine.cross(theirs)
        return Quat(x, y, z, self.w * other.w - mine.dot(theirs))

    def inverse(self) -> Quat:
        """The opposite turn."""
        return Quat(-self.x, -self.y, -self.z, self.w)

    def rotate(self, vector: Iterable[float]) -> Vec3:
        """The vector, turned."""
        x, y, z = vector
        turned = self * Quat(x, y, z, 0) * self.inverse()
        return Vec3(turned.x, turned.y, turned.z)


class Angle(float):
    """Radians that the parts blend along the shorter arc."""
