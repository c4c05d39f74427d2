"""What a client reports after an update, and what the determinism checker finds."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

from .._generated import DespawnCause, Disconnect, EachEvent
from .._schema.classes import Record, is_same_record
from .._schema.values import Values
from .records import Drawn

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Event:
    """Something that happened in a client's update. More sorts may be added."""


@dataclass(frozen=True)
class Connected(Event):
    """The client has joined."""

    player: int


@dataclass(frozen=True)
class Resynced(Event):
    """The client's clock was too far off to steer, and was set anew."""


@dataclass(frozen=True)
class Silent(Event):
    """Nothing has come from the server for `silent_after`."""


@dataclass(frozen=True)
class HeardAgain(Event):
    """That silence is over."""


@dataclass(frozen=True)
class Confirmed(Event):
    """The server's entity took over from a predicted spawn. The drawn object now has this `id`."""

    id: int
    predicted_id: int


@dataclass(frozen=True)
class Place:
    """One value at one tick. `part` is the axis of a vector, counted on through an array."""

    tick: int
    entity: int
    kind: str
    field: str
    part: int
    explanation: str
    #: The way to the value, such as `pos.x` or `bag[3].count`.
    path: str = dataclasses.field(default="", kw_only=True, compare=False)

    def __str__(self) -> str:
        return self.explanation


@dataclass(frozen=True)
class Mispredicted(Place, Event):
    """The first value in which a prediction was wrong."""

    predicted: float
    actual: float
    server_had_input: bool


@dataclass(frozen=True)
class Finding(Place):
    """A step that gave two answers, or a write that rounding keeps undoing."""

    type: Literal["diverged", "swallowed"]


@dataclass(frozen=True)
class Spawned(Event):
    """An entity came into the view."""

    kind: str
    entity: Drawn


@dataclass(frozen=True)
class Despawned(Event):
    """An entity left the view. Only its `id` can still be read."""

    kind: str
    entity: Drawn
    cause: DespawnCause


@dataclass(frozen=True)
class Changed(Event):
    """A watched field's drawn value changed. `path` leads to the smallest part that holds the change."""

    kind: str
    entity: Drawn
    field: str
    path: str = dataclasses.field(default="", kw_only=True, compare=False)


@dataclass(frozen=True)
class Received(Event):
    name: str
    values: Values
    tick: int

    def read(self, declared: type[R]) -> R | None:
        """Its values, if it is of that class."""
        values: object = self.values
        is_it = isinstance(values, declared) or is_same_record(type(values), declared)
        return cast(R, values) if is_it else None


class Message(Received):
    """A message, from the server or, in `on_message`, from a player."""


@dataclass(frozen=True)
class Progress:
    """How much of a big message has arrived, in bytes as they travel."""

    name: str
    received: int
    total: int


@dataclass(frozen=True)
class EffectNews(Received):
    id: int
    entity: int | None


class Effect(EffectNews):
    """An effect to show now. `entity` is an entity's id."""


class EffectCancelled(EffectNews):
    """The effect with this `id` was a wrong prediction."""


@dataclass(frozen=True)
class SpawnsComplete(Event):
    """All of this frame's spawns have been reported, so references between them can be followed."""


@dataclass(frozen=True)
class Disconnected(Event):
    """The connection ended, or never began."""

    reason: Disconnect


CLASSES: EachEvent = {
    "connected": Connected,
    "resynced": Resynced,
    "confirmed": Confirmed,
    "mispredicted": Mispredicted,
    "spawned": Spawned,
    "message": Message,
    "effect": Effect,
    "effect_cancelled": EffectCancelled,
    "despawned": Despawned,
    "spawns_complete": SpawnsComplete,
    "changed": Changed,
    "disconnected": Disconnected,
    "silent": Silent,
    "heard_again": HeardAgain,
}


def make(name: str, details: dict[str, Any]) -> Event:
    return cast(dict[str, type[Event]], CLASSES)[name](**details)


def finding(sort: Any, details: dict[str, Any]) -> Finding:
    return Finding(
        type=sort, **{it.name: details[it.name] for it in dataclasses.fields(Place)}
    )
