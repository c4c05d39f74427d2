"""Movement along a curve, as state that is predicted and replayed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .. import _core
from .._vectors import Vec3

MotionState = tuple[int | None, int, float, float]


@dataclass(frozen=True)
class Curve:
    """A path from where a move starts, through points evenly spaced in time. x is forward, z is up."""

    duration: float
    points: Sequence[Iterable[float]]


class RootMotion:
    """Progress along one of the game's curves. One that was read from an entity changes that entity."""

    __slots__ = ("_on_change", "_state")

    def __init__(
        self,
        curve: int | None = None,
        ticks: int = 0,
        heading: float = 0,
        scale: float = 0,
    ) -> None:
        self._state: MotionState = (curve, ticks, heading, scale)
        self._on_change: Callable[[RootMotion], None] | None = None

    @property
    def curve(self) -> int | None:
        """Which curve is playing."""
        return self._state[0]

    @property
    def ticks(self) -> int:
        """How many ticks of it have played."""
        return self._state[1]

    @property
    def heading(self) -> float:
        """Radians from the x axis, towards the y axis."""
        return self._state[2]

    @property
    def scale(self) -> float:
        """A factor on the curve's size."""
        return self._state[3]

    def start(self, curve: int, heading: float = 0, scale: float = 1) -> None:
        """Begins the curve at that index."""
        self._become((curve, 0, heading, scale))

    def stop(self) -> None:
        """Ends the move."""
        self._become((None, 0, 0, 0))

    def advance(self, curves: Sequence[Curve], dt: float) -> Vec3:
        """Plays one tick, and returns its displacement for the game to apply and collide."""
        if self.curve is None:
            return Vec3()
        paths = [
            (curve.duration, [tuple(Vec3(*point)) for point in curve.points])
            for curve in curves
        ]
        state, moved = _core.advance_motion(self._state, paths, dt)
        self._become(state)
        return Vec3(*moved)

    def _become(self, state: MotionState) -> None:
        if self._on_change:
            self._on_change(RootMotion(*state))
        self._state = state

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RootMotion) and self._state == other._state

    def __repr__(self) -> str:
        return "RootMotion(curve={}, ticks={}, heading={:.6g}, scale={:.6g})".format(
            *self._state
        )
