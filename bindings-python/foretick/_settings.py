"""Settings. Times are seconds. What is left out has the core's default."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypedDict


@dataclass(frozen=True)
class Smoothing:
    """How a correction is hidden: it decays over `time`, and one beyond `snap_distance` is not hidden."""

    decay: Literal["exponential", "linear", "off"] = "exponential"
    time: float = 0.1
    _: KW_ONLY
    clamp_distance: float = math.inf
    snap_distance: float = math.inf


@dataclass(frozen=True)
class Draw:
    """How a remote entity is drawn. Only "interpolate", the adaptive default, agrees with lag compensation.

    "snap" shows its newest state. "target" glides there over `window`, and if it is to `extrapolate`,
    on past it. "lead" chases at `speed` where it will be in a round trip.
    """

    mode: Literal["interpolate", "snap", "target", "lead"] = "interpolate"
    _: KW_ONLY
    window: float = 0.1
    extrapolate: bool = False
    speed: float = 5.0


class SharedSettings(TypedDict, total=False):
    history: int
    view: int
    packet_limit: int
    message_queue: int
    effect_queue: int
    timeout: float
    check_determinism: bool


class ServerSettings(SharedSettings, total=False):
    players: int
    send_interval: int
    radius: float
    budget: int
    messages_per_tick: int
    max_rewind: float
    seed: int
    start_tick: int


class ClientSettings(SharedSettings, total=False):
    prediction: int
    predicted_values: int
    spawns: int
    smoothing: Smoothing
    remote_smoothing: Smoothing
    max_extrapolation: float
