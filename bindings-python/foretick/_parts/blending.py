"""The parts that blend a number, an `Angle`, a `Vec2`, a `Vec3` or a `Quat`. A tuple is a vector."""

from collections.abc import Iterable, Sequence, Sized
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._errors import wrong
from .._settings import Smoothing
from .._vectors import Angle, Quat, Vec2, Vec3

T = TypeVar("T", bound=float | Vec2 | Vec3 | Quat | Sequence[float])
TargetMode = Literal["snap", "linear", "extrapolate"]
Velocity = float | Iterable[float]
Packed = tuple[int, tuple[float, ...]]


class Sort:
    """The sort of value that a part blends, which is that of the first one that it is given."""

    def __init__(self) -> None:
        self.made: Any = None

    def pack(self, value: Any) -> Packed:
        parts = (
            tuple(value)
            if isinstance(value, Sized) and isinstance(value, Iterable)
            else (value,)
        )
        number = Angle if Angle in (type(value), self.made) else float
        made = {1: number, 2: Vec2, 3: Vec3, 4: Quat}.get(len(parts))
        if made is None or made is not (self.made or made):
            raise wrong(
                "the value",
                f"a {self.made.__name__}" if self.made else "a number or a vector",
                value,
            )
        self.made, self.size = made, len(parts)
        return {Angle: 1, Quat: 2}.get(made, 0), (*parts, 0, 0, 0)[:4]

    def unpack(self, parts: Sequence[float]) -> Any:
        return self.made(*parts[: self.size])


def _delta(velocity: Velocity) -> tuple[float, ...]:
    return tuple(Vec3(*velocity) if isinstance(velocity, Iterable) else Vec3(velocity))


def _blend(
    how: str, current: object, target: object, dt: float, speed: float, *lead: Any
) -> Any:
    sort = Sort()
    return sort.unpack(
        _core.blend(how, sort.pack(current), sort.pack(target), dt, speed, lead or None)
    )


def interp_to(current: T, target: T, dt: float, speed: float) -> T:
    """Moves by `clamp(dt * speed, 0, 1)` of what remains. Usual speeds: 10 for oneself, 5 for others."""
    moved: T = _blend("interp_to", current, target, dt, speed)
    return moved


def chase(current: T, target: T, dt: float, speed: float) -> T:
    """Like `interp_to`, but the same at any frame rate."""
    moved: T = _blend("chase", current, target, dt, speed)
    return moved


def lead(
    current: T,
    position: T,
    velocity: Velocity,
    rtt: float | None,
    dt: float,
    speed: float,
) -> T:
    """Chases `position + velocity * rtt`, with 50 ms while no round trip is known."""
    moved: T = _blend("lead", current, position, dt, speed, _delta(velocity), rtt)
    return moved


class CorrectionOffset(Generic[T]):
    """Lets the simulation snap while the picture keeps the difference and lets it decay."""

    def __init__(self, smoothing: Smoothing | None = None) -> None:
        self._sort, self._core = (
            Sort(),
            _core.CorrectionOffset(smoothing or Smoothing()),
        )

    def correct(self, before: T, after: T) -> None:
        """Hides a jump of the simulation, on top of what is still hidden."""
        self._core.correct(self._sort.pack(before), self._sort.pack(after))

    def advance(self, dt: float) -> None:
        """Lets time pass."""
        self._core.advance(dt)

    def apply(self, simulated: T) -> T:
        """Where to draw a simulated value."""
        drawn: T = self._sort.unpack(self._core.apply(self._sort.pack(simulated)))
        return drawn

    def clear(self) -> None:
        """Shows the simulation as it is."""
        self._core.clear()


class TargetBatch(Generic[T]):
    """Many values that each glide to their newest target over `window`, advanced in one call."""

    def __init__(
        self,
        count: int,
        start: T,
        *,
        mode: TargetMode = "linear",
        window: float | None = None,
    ):
        self._sort = Sort()
        self._core = _core.Targets(count, self._sort.pack(start), mode, window)

    def set_target(self, index: int, target: T, velocity: Velocity = 0) -> None:
        """Starts a glide from the drawn value."""
        self._core.set_target(index, self._sort.pack(target), _delta(velocity))

    def set_enabled(self, enabled: bool) -> None:
        """While switched off, each value is its target."""
        self._core.set_enabled(enabled)

    def advance(self, dt: float) -> NDArray[np.float32]:
        """Lets time pass, and returns a row of numbers for each value."""
        return np.frombuffer(self._core.advance(dt), np.float32).reshape(-1, 4)[
            :, : self._sort.size
        ]


class TargetInterpolator(Generic[T]):
    """Glides to the newest known value over `window` (0.1 s), with no buffer and no time stamps."""

    def __init__(
        self, start: T, *, mode: TargetMode = "linear", window: float | None = None
    ) -> None:
        self._batch = TargetBatch(1, start, mode=mode, window=window)

    def set_target(self, target: T, velocity: Velocity = 0) -> None:
        """Starts a glide from the drawn value."""
        self._batch.set_target(0, target, velocity)

    def set_enabled(self, enabled: bool) -> None:
        """While switched off, the value is the target."""
        self._batch.set_enabled(enabled)

    def advance(self, dt: float) -> T:
        """Lets time pass, and returns the value to draw."""
        drawn: T = self._batch._sort.unpack(self._batch.advance(dt)[0].tolist())
        return drawn


class SnapshotBuffer(Generic[T]):
    """The last 64 time-stamped values of something sent every `interval`, drawn with an adaptive delay."""

    def __init__(
        self,
        interval: float,
        *,
        hermite: bool = False,
        max_extrapolation: float | None = None,
    ):
        self._sort, self._core = (
            Sort(),
            _core.SnapshotBuffer(interval, hermite, max_extrapolation),
        )

    def push(self, stamp: float, value: T, arrival: float | None = None) -> None:
        """Adds a value that the sender stamped `stamp`, in any order."""
        self._core.push(stamp, self._sort.pack(value), arrival)

    def sample(self, at: float) -> T | None:
        """The value at the sender's time `at`."""
        parts = self._core.sample(at)
        return self._sort.unpack(parts) if parts else None

    def draw(self, now: float | None = None) -> T | None:
        """The value to draw in the frame at `now`."""
        parts = self._core.draw(now)
        return self._sort.unpack(parts) if parts else None

    @property
    def drawn_time(self) -> float | None:
        """The sender's time that was last drawn."""
        return self._core.drawn_time()

    def clear(self) -> None:
        """Forgets all samples, so that nothing blends across a teleport."""
        self._core.clear()
