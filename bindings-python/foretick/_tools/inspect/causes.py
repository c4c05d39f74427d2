"""Says what caused each correction, where the recording has evidence of that."""

from collections import defaultdict
from typing import Literal

import numpy as np

from .tables import Correction, Tables, top_field

Cause = Literal["late input", "another player", "not deterministic", "unknown"]

#: The types whose corrections have a size: the distance between two values.
MEASURED = ("real", "vec2", "vec3", "integer", "uint32")


def causes(tables: Tables) -> list[Cause]:
    diverged_fields = {(it.kind, top_field(it.field)) for it in tables.diverged}
    # The checker names the first field that differs, and the step carries that into others.
    diverged_ticks: defaultdict[int, set[int]] = defaultdict(set)
    for it in tables.diverged:
        diverged_ticks[it.entity].update(range(it.tick, it.tick + 3))

    def cause(correction: Correction) -> Cause:
        spot = correction.spot
        if correction.was_late:
            return "late input"
        field = (spot.kind, top_field(spot.field))
        if field in diverged_fields or spot.tick in diverged_ticks[spot.entity]:
            return "not deterministic"
        return "another player" if correction.was_misguessed else "unknown"

    return [cause(it) for it in tables.corrections]


def size_of(tables: Tables, correction: Correction) -> float | None:
    """How far off the whole field was, if that means anything."""
    field = tables.field(correction.spot)
    while field.get("type") == "array":
        field = field["of"]
    is_measured = field.get("type") in MEASURED and np.isfinite(correction.size)
    return correction.size if is_measured else None


def usual_speeds(tables: Tables) -> dict[int, float]:
    """For each corrected entity with a place, how fast it goes when it moves."""
    places, speeds = tables.true_places, {}
    order = places["id"].argsort(kind="stable")
    ids = places["id"][order]
    for id in {it.spot.entity for it in tables.corrections}:
        rows = order[ids.searchsorted(id) : ids.searchsorted(id, "right")]
        steps = np.linalg.norm([np.diff(places[axis][rows]) for axis in "xyz"], axis=0)
        lengths = np.diff(places["time"][rows])
        moves = (steps > 0) & (lengths > 0)
        if len(rows) > 1:
            # With fewer moves than this, they are the corrections themselves.
            speeds[id] = (
                float(np.median(steps[moves] / lengths[moves]))
                if moves.sum() >= 5
                else 0.0
            )
    return speeds


def is_of_place(tables: Tables, correction: Correction) -> bool:
    """Whether its field is the one that the places are of."""
    field = tables.field(correction.spot)
    fields = tables.fields_of(correction.spot.kind)
    marked = [it for it in fields if it.get("position")]
    moving = [it for it in fields if it["type"] in ("real", "vec2", "vec3")]
    return field in (marked or moving)[:1]
