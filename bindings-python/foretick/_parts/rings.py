"""The parts that hold Python's own objects. The core keeps track of the ticks, and the entries stay here."""

from collections.abc import Callable
from typing import Generic, Literal, TypeVar

from .. import _core

State = TypeVar("State")
Input = TypeVar("Input")


class InputRing(Generic[Input]):
    """The inputs that the server has not acknowledged, by tick. A full ring overwrites its oldest."""

    def __init__(self, capacity: int = 64) -> None:
        self._window = _core.TickWindow(capacity)
        self._inputs: dict[int, Input] = {}

    def push(self, tick: int, input: Input) -> None:
        """Adds the input for a tick."""
        self._inputs[self._window.push(tick)] = input

    def acknowledge(self, tick: int) -> None:
        """Drops the inputs up to and including `tick`."""
        self._window.confirm(tick)

    def unacknowledged(self) -> list[tuple[int, Input]]:
        """Ticks and their inputs, oldest first."""
        return [(tick, self._inputs[at]) for tick, at in self._window.held()]

    @property
    def overwritten(self) -> int:
        """How many inputs were lost to a full ring."""
        return self._window.overwritten()


class Reconciler(Generic[State, Input]):
    """Predicts any state from any input, and mends it when the server disagrees.

    `step` returns a new state, and leaves the old one as it is.
    """

    def __init__(
        self,
        state: State,
        step: Callable[[State, Input], State],
        is_close: Callable[[State, State], bool],
        capacity: int = 64,
    ) -> None:
        #: The predicted state.
        self.state = state
        self._step, self._is_close = step, is_close
        self._ring: InputRing[Input] = InputRing(capacity)
        self._results: dict[int, State] = {}

    def predict(self, tick: int, input: Input) -> None:
        """Steps the state with the input for `tick`, and remembers both."""
        self.state = self._step(self.state, input)
        at = self._ring._window.push(tick)
        self._ring._inputs[at], self._results[at] = input, self.state

    def reconcile(
        self, tick: int, actual: State
    ) -> Literal["stale", "agreed", "replayed"]:
        """Takes the server's state after `tick`. Unless it is close to the prediction, replays from there."""
        is_new, held = self._ring._window.confirm(tick)
        if not is_new:
            return "stale"
        if held is not None and self._is_close(self._results[held], actual):
            return "agreed"
        self.state = actual
        for _, at in self._ring._window.held():
            self.state = self._results[at] = self._step(
                self.state, self._ring._inputs[at]
            )
        return "replayed"

    def unacknowledged(self) -> list[tuple[int, Input]]:
        """The inputs to send, oldest first."""
        return self._ring.unacknowledged()
