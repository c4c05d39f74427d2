"""Says what most likely caused each correction."""

import re
from collections import defaultdict
from typing import Literal

import numpy as np

from ..._engine.bulk import Array
from .tables import Correction, Tables

Cause = Literal[
    "late input", "another player", "not deterministic", "state not sent", "unknown"
]

#: Another player is near within this share of the diagonal of all that moved.
NEAR = 0.1
#: How long before a correction what caused it may have happened, in seconds.
WINDOW = 0.6
#: A client checks its step at most once in 200 ticks, so a finding speaks for that long.
CHECK_TICKS = 240


def top_field(path: str) -> str:
    return re.split(r"[.\[]", path, maxsplit=1)[0]


def causes(tables: Tables) -> list[Cause]:
    diverged_fields = {(it.kind, top_field(it.field)) for it in tables.diverged}
    diverged_ticks = defaultdict(list)
    for spot in tables.diverged:
        diverged_ticks[spot.kind].append(spot.tick)
    checked = {kind: np.sort(ticks) for kind, ticks in diverged_ticks.items()}
    is_met, usual_share = _meetings(tables)

    # Hidden state would be at work whether or not anybody is near.
    doubtful = [
        met for it, met in zip(tables.corrections, is_met, strict=True) if it.has_hidden
    ]
    gather_at_meetings = bool(doubtful) and np.mean(doubtful) > (1 + usual_share) / 2

    def cause(correction: Correction, met: bool) -> Cause:
        spot = correction.spot
        if correction.was_late:
            return "late input"
        if (spot.kind, top_field(spot.field)) in diverged_fields:
            return "not deterministic"
        if correction.owner not in (None, tables.player) or (
            met and (gather_at_meetings or not correction.has_hidden)
        ):
            return "another player"
        if _any_within(
            checked.get(spot.kind), spot.tick - CHECK_TICKS, spot.tick + CHECK_TICKS
        ):
            return "not deterministic"
        return "state not sent" if correction.has_hidden else "unknown"

    return [cause(it, met) for it, met in zip(tables.corrections, is_met, strict=True)]


def _any_within(ordered: Array | None, low: float, high: float) -> bool:
    return ordered is not None and bool(
        ordered.searchsorted(low) < ordered.searchsorted(high, "right")
    )


def _meetings(tables: Tables) -> tuple[list[bool], float]:
    """Whether each correction's entity had met another player, and for what share of the time those had."""
    places = tables.true_places
    if not len(places["time"]):
        return [False] * len(tables.corrections), 0
    is_near = places["nearest"] <= NEAR * np.linalg.norm(
        [np.ptp(places[axis]) for axis in "xyz"]
    )
    of_corrected = np.isin(places["id"], [it.spot.entity for it in tables.corrections])
    near_times = defaultdict(list)
    for id, time in zip(
        *(places[name][is_near & of_corrected] for name in ("id", "time")), strict=True
    ):
        near_times[int(id)].append(time)
    times = {id: np.sort(it) for id, it in near_times.items()}
    ticks = WINDOW * tables.document["tickRate"] / 4
    is_met = [
        _any_within(times.get(spot.entity), spot.time - WINDOW, spot.time + 0.1)
        or _any_within(tables.rivals_effects, spot.tick - ticks, spot.tick)
        for spot, *_ in tables.corrections
    ]
    return is_met, float(is_near[of_corrected].mean()) if of_corrected.any() else 0
