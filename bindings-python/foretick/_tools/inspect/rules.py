"""The problems that lie in a game's rules."""

from collections.abc import Iterator
from statistics import mode

from .causes import Cause, is_of_place, size_of, usual_speeds
from .problem import Problem, between, times
from .tables import Correction, Spot, Tables, top_field

#: A correction is a jerk if it is as far as its entity usually goes in so many seconds.
JERK = 0.5


def _field_name(spot: Spot) -> str:
    return f"{spot.kind}.{top_field(spot.field)}"


def _commonest(spots: list[Spot]) -> str:
    return mode(_field_name(it) for it in spots)


def of_rules(tables: Tables, causes: list[Cause]) -> Iterator[Problem]:
    def spots(cause: Cause) -> list[Spot]:
        return [
            it.spot
            for it, its in zip(tables.corrections, causes, strict=True)
            if its == cause
        ]

    def rate(found: list[Spot]) -> float:
        return len(found) / max(tables.duration, 1)

    if found := tables.diverged:
        field = _commonest(found)
        what = f"The step is not deterministic: from the same state, it gave {field} two different values."
        advice = (
            "Draw random numbers from world.random, "
            "and keep clocks and outside variables out of the step."
        )
        yield Problem(
            "not deterministic", 0.95, what, advice, found[0].time, field=field
        )
    if found := tables.swallowed:
        field = _commonest(found)
        what = f"Rounding keeps swallowing the step's changes to {field}."
        yield Problem(
            "rounding",
            0.3,
            what,
            "Give it a finer precision.",
            found[0].time,
            field=field,
        )
    if len(found := spots("unknown")) >= 3 and rate(found) >= 0.25:
        field = _commonest(found)
        what = f"{field} was corrected {times(len(found))}, and the cause is unknown."
        yield Problem(
            "unexplained corrections",
            between(0.4, 0.8, rate(found) / 5),
            what,
            _what_to_try(tables, field.rpartition(".")[0]),
            found[0].time,
            field=field,
        )
    elif jerks := _jerks(tables, causes):
        spot, size = max(jerks, key=lambda it: it.size)[:2]
        field = _field_name(spot)
        what = f"{field} jumped {times(len(jerks))}, by up to {size:.3g}, and the cause is unknown."
        advice = f"If it was meant to, call teleport. {_what_to_try(tables, spot.kind)}"
        yield Problem("large correction", 0.7, what, advice, spot.time, field=field)
    if len(found := spots("another player")) >= 10 and rate(found) >= 4:
        field = _commonest(found)
        what = f"Wrong guesses of other players' input caused {rate(found):.0f} corrections a second."
        advice = "Set an input_delay to guess less, or lower predict_within."
        yield Problem("contested", 0.25, what, advice, found[0].time, field=field)


def _jerks(tables: Tables, causes: list[Cause]) -> list[Correction]:
    speeds = usual_speeds(tables)
    return [
        it
        for it, cause in zip(tables.corrections, causes, strict=True)
        if cause == "unknown"
        and it.spot.entity in speeds
        and (size_of(tables, it) or 0) > JERK * speeds[it.spot.entity]
        and is_of_place(tables, it)
    ]


def _what_to_try(tables: Tables, kind: str) -> str:
    fields = tables.fields_of(kind)
    hidden = [f"{kind}.{it['name']}" for it in fields if it.get("audience") == "server"]
    advice = "Look for rules that only the server runs, or that read what the client does not predict."
    predictors = {it["name"]: it.get("predict", "owner") for it in tables.kinds}
    owned = [name for name, who in predictors.items() if who == "owner"]
    if predictors.get(kind) == "everyone" and owned:
        advice += (
            f" Everyone predicts {kind}, but only its owner predicts {' or '.join(owned[:3])}."
            f" If another player's touches a {kind}, have that kind predicted with its inputs."
        )
    if hidden:
        advice += f" The client is not sent {', '.join(hidden[:5])}, so the step must not read that."
    return f"{advice} Turn on check_determinism on both sides."
