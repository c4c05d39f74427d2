"""Finds what was wrong, and what would help. Settings have their Python and Rust names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .causes import Cause, top_field
from .tables import Columns, Spot, Tables

#: What can be counted only when a limit is met: the problem, what happened, and what helps.
COUNTERS = {
    "past_window": (
        "short window",
        "a round trip outlasted the history or the prediction",
        "Raise max_round_trip on both sides.",
    ),
    "oversized_ticks": (
        "prediction too large",
        "the predicted state did not fit",
        "Raise predicted_values, or predict fewer kinds.",
    ),
    "view_overflows": (
        "view too small",
        "entities were left out of view",
        "Raise view on both sides, or lower radius.",
    ),
    "dropped_effects": (
        "effects dropped",
        "an effect was dropped",
        "Raise effect_queue.",
    ),
    "clamped_values": (
        "values clamped",
        "a value was outside its field's range",
        "Widen the range, or keep the value within it in the step.",
    ),
}


@dataclass(frozen=True)
class Problem:
    name: str
    #: From 0 to 1. It orders them.
    severity: float
    what: str
    advice: str
    #: When it was first seen, or was worst.
    time: float | None = None
    player: int | None = None
    field: str | None = None


def diagnose(tables: Tables, causes: list[Cause]) -> list[Problem]:
    """Worst first. Of the players who had the same problem, it names the one who had it worst."""
    found = [*_of_rules(tables, causes), *_of_bytes(tables)]
    for player, link in tables.links.items():
        found += [*_of_pauses(tables, player, link), *_of_link(tables, player, link)]
        found += _of_counters(player, link)
    worst: dict[tuple[str, str | None], Problem] = {}
    for problem in sorted(found, key=lambda it: -it.severity):
        worst.setdefault((problem.name, problem.field), problem)
    return list(worst.values())


def _between(low: float, high: float, share: float) -> float:
    return round(low + (high - low) * min(1.0, float(share)), 3)


def _times(count: float) -> str:
    return "once" if count == 1 else f"{count:,.0f} times"


def _commonest(spots: list[Spot]) -> str:
    return Counter(f"{it.kind}.{top_field(it.field)}" for it in spots).most_common(1)[
        0
    ][0]


def _of_rules(tables: Tables, causes: list[Cause]) -> Iterator[Problem]:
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
    if len(found := spots("state not sent")) >= 3:
        field, kind = (
            _commonest(found),
            Counter(it.kind for it in found).most_common(1)[0][0],
        )
        fields = (it["fields"] for it in tables.kinds if it["name"] == kind)
        hidden = [
            f"{kind}.{it['name']}"
            for it in next(fields, [])
            if it.get("audience") == "server"
        ]
        what = f"{field} was corrected {_times(len(found))}, most likely by state that the client is not sent"
        what += f": {', '.join(hidden[:5])}." if hidden else "."
        advice = 'Give each server-only field that the step reads the audience "owner" or "all".'
        yield Problem(
            "state not sent",
            _between(0.6, 0.9, rate(found) / 5),
            what,
            advice,
            found[0].time,
            field=field,
        )
    if len(found := spots("unknown")) >= 5 and rate(found) >= 0.5:
        field = _commonest(found)
        what = f"{field} was corrected {_times(len(found))}, and the cause is unknown."
        advice = "Look for rules that only the server runs, and turn on check_determinism on both sides."
        yield Problem(
            "unexplained corrections",
            _between(0.4, 0.8, rate(found) / 5),
            what,
            advice,
            found[0].time,
            field=field,
        )
    if len(found := spots("another player")) >= 10 and rate(found) >= 4:
        field = _commonest(found)
        what = f"Other players caused {rate(found):.0f} corrections a second, most of all to {field}."
        advice = "Predict their entities with their inputs, or set an input_delay to guess less."
        yield Problem("contested", 0.25, what, advice, found[0].time, field=field)


def _of_bytes(tables: Tables) -> Iterator[Problem]:
    kinds = {it["name"] for it in tables.kinds}
    fields = [it for it in tables.costs if it.field is not None and it.record in kinds]
    if not fields or tables.duration < 1:
        return
    worst, places = fields[0], sum(it.bits for it in fields if it.is_place)
    share = worst.bits / 8 / max(tables.bytes_down, 1)
    each = worst.bits / 8 / tables.duration / max(len(tables.links), 1)
    # Positions are what snapshots are for: a waste only if they are many and sent to the last bit.
    is_exact = worst.bits >= 16 * worst.numbers * worst.times
    if share >= 1 / 3 and (
        is_exact and each > 4000 if worst.is_place else worst.bits >= 1.5 * places
    ):
        field = f"{worst.record}.{worst.field}"
        what = f"{field} takes {share:.0%} of the bytes that the server sends, or {each:,.0f} a second."
        advice = "Give it a precision or a watch_precision, a narrower audience, or change it less often."
        yield Problem(
            "wasteful field", _between(0.1, 0.5, share), what, advice, field=field
        )


def _of_pauses(tables: Tables, player: int, link: Columns) -> Iterator[Problem]:
    time, silence, frame = link["time"], link["silence"], link["frame"]
    is_frozen = frame >= max(0.25, 3 * np.median(frame))
    # One who is frozen hears nothing, either.
    recent_frame = np.maximum(
        frame, np.maximum(np.r_[frame[1:], 0], np.r_[0, frame[:-1]])
    )
    is_stalled = (silence >= max(0.25, 3 * np.quantile(silence, 0.25))) & (
        recent_frame < silence / 2
    )
    if is_stalled.any():
        count, at = (
            np.sum(np.diff(np.r_[0, is_stalled]) == 1),
            np.argmax(silence * is_stalled),
        )
        source = "the server" if tables.recording.is_of_client else f"player {player}"
        what = f"The link stalled {_times(count)}: nothing came from {source} for up to {silence[at]:.2f} s."
        advice = "That is usual for Wi-Fi: try a cable. A longer max_extrapolation keeps others moving."
        yield Problem(
            "stall",
            _between(0.5, 0.9, silence[at] / 2),
            what,
            advice,
            max(0, time[at] - silence[at]),
            player,
        )
    if is_frozen.any():
        at, side = (
            np.argmax(frame),
            "client" if tables.recording.is_of_client else "server",
        )
        what = f"The {side} itself froze {_times(is_frozen.sum())}, for up to {frame[at]:.2f} s."
        advice = "Profile its loop, and move loading and other slow work out of it."
        yield Problem(
            "freeze", _between(0.45, 0.85, frame[at] / 2), what, advice, time[at]
        )


def _of_link(tables: Tables, player: int, link: Columns) -> Iterator[Problem]:
    time = link["time"]
    # The time between two of a seat's sessions does not count.
    lengths = np.diff(time, prepend=time[0]).clip(0, 1)
    played = lengths.sum()
    if played < 2:
        return
    whose = "The link" if tables.recording.is_of_client else f"Player {player}'s link"
    is_held = (link["skipped_snapshots"] > 0) | (link["bottleneck"] > 0)
    trips, is_deferring = link["rtt"][link["rtt"] > 0], link["deferred_updates"] > 0
    if tables.recording.is_of_client:
        # A client is not told why entities wait. Unless loss explains it, slow packets point to the link.
        is_deferring &= link["delivered"].sum() >= 0.98 * link["due"].sum()
        is_held |= is_deferring & (link["rtt"] > trips.min(initial=np.inf) + 0.01)
    # A stall, too, makes a sender hold back for a moment.
    is_held &= ~_just_after(
        link, link["silence"] >= max(0.4, 3 * np.quantile(link["silence"], 0.25))
    )
    held = lengths[is_held].sum()
    if is_narrow := held >= max(2, 0.2 * played):
        carried = link["bytes_down"][is_held].sum() * 8 / held / 1000
        what = f"{whose} was too narrow for {held / played:.0%} of the time."
        what += f" It carried {carried:,.0f} kbit/s of the game."
        advice = (
            "Send less: set a radius or a budget, raise send_interval, "
            "or make the costliest fields coarser."
        )
        yield Problem(
            "narrow link",
            _between(0.6, 0.92, held / played),
            what,
            advice,
            time[is_held][0],
            player,
        )
    due = link["due"].sum()
    if due >= 50 and (loss := 1 - link["delivered"].sum() / due) >= 0.12:
        what = f"{whose} lost {loss:.0%} of the server's packets."
        advice = "Keep send_interval at 1, so that each loss costs little, and try another network."
        yield Problem("loss", _between(0.3, 0.8, loss * 2), what, advice, player=player)
    if len(trips) and not is_narrow and (rtt := np.median(trips)) >= 0.25:
        what = f"{whose} had a round trip of {rtt * 1000:.0f} ms."
        advice = (
            'Use a nearer server. Drawing others with "lead" hides some of it, '
            "and max_rewind must cover it."
        )
        yield Problem("far", _between(0.2, 0.7, rtt), what, advice, player=player)
    if (
        missed := link["missed_inputs"].sum() / (played * tables.document["tickRate"])
    ) >= 0.05:
        what = f"{min(missed, 1):.0%} of player {player}'s inputs reached the server too late for their tick."
        advice = "The client allows for the link's usual jitter, so look for stalls, loss and long frames."
        yield Problem(
            "late inputs",
            _between(0.3, 0.55, missed * 3),
            what,
            advice,
            time[link["missed_inputs"].argmax()],
            player,
        )
    if not is_narrow and lengths[is_deferring].sum() >= played / 2:
        what = (
            f"What player {player} sees did not fit the budget for most of the time, "
            "so some of it came late."
        )
        yield Problem(
            "over budget",
            0.2,
            what,
            "Raise budget, or set a radius.",
            time[is_deferring][0],
            player,
        )


def _just_after(
    link: Columns, marked: np.typing.NDArray[np.bool_]
) -> np.typing.NDArray[np.bool_]:
    last = np.maximum.accumulate(np.where(marked, link["time"], -np.inf))
    return np.asarray(link["time"] - last < 3)


def _of_counters(player: int, link: Columns) -> Iterator[Problem]:
    for column, (name, what, advice) in COUNTERS.items():
        if count := link[column].sum():
            first = link["time"][link[column] > 0][0]
            severity = _between(0.15, 0.45, count / len(link[column]))
            yield Problem(
                name,
                severity,
                f"{_times(count).capitalize()}, {what}.",
                advice,
                first,
                player,
            )
