"""Settings that are more than a number. Times are seconds."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal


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
