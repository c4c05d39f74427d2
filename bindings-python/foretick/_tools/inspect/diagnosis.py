"""Finds what was wrong, and what would help. Settings have their Python and Rust names."""

from collections.abc import Iterator

import numpy as np

from ..._engine.bulk import Array
from .causes import Cause
from .endings import of_endings, while_connected
from .problem import Problem, between, times
from .rules import of_rules
from .tables import Columns, Tables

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


def diagnose(tables: Tables, causes: list[Cause]) -> list[Problem]:
    """Worst first. Of the players who had the same problem, it names the one who had it worst."""
    found = [*of_endings(tables), *of_rules(tables, causes), *_of_bytes(tables)]
    for player, whole in tables.links.items():
        if not len((link := while_connected(tables, whole))["time"]):
            continue
        found += [*_of_pauses(tables, player, link), *_of_link(tables, player, link)]
        found += _of_counters(tables, player, link)
    worst: dict[tuple[str, str | None], Problem] = {}
    for problem in sorted(found, key=lambda it: -it.severity):
        worst.setdefault((problem.name, problem.field), problem)
    return list(worst.values())


def _of_bytes(tables: Tables) -> Iterator[Problem]:
    kinds = {it["name"] for it in tables.kinds}
    fields = [it for it in tables.costs if it.field is not None and it.record in kinds]
    if not fields or tables.duration < 1:
        return
    worst, places = fields[0], sum(it.bits for it in fields if it.is_place)
    share = worst.bits / 8 / max(tables.bytes_counted, 1)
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
            "wasteful field", between(0.1, 0.5, share), what, advice, field=field
        )


def _of_pauses(tables: Tables, player: int, link: Columns) -> Iterator[Problem]:
    time, silence, frame = link["time"], link["silence"], link["frame"]
    is_frozen = frame >= _long_gap(tables, 0.25)
    # One who is frozen hears nothing, either.
    recent_frame = np.maximum(
        frame, np.maximum(np.r_[frame[1:], 0], np.r_[0, frame[:-1]])
    )
    is_stalled = (silence >= _long_gap(tables, 0.25, silence)) & (
        recent_frame < silence / 2
    )
    if is_stalled.any():
        count, at = (
            np.sum(np.diff(np.r_[0, is_stalled]) == 1),
            np.argmax(silence * is_stalled),
        )
        source = "the server" if tables.is_of_client else f"player {player}"
        what = (
            f"Nothing came from {source} {times(count)}, for up to {silence[at]:.2f} s."
        )
        advice = (
            "Either the link stalled, as Wi-Fi does, or that side stood still, as a hidden tab does. "
            "Its own recording says which."
        )
        yield Problem(
            "stall",
            between(0.5, 0.9, silence[at] / 2),
            what,
            advice,
            max(0, time[at] - silence[at]),
            player,
        )
    if is_frozen.any():
        at, side = (
            np.argmax(frame),
            "client" if tables.is_of_client else "server",
        )
        what = f"The {side} itself froze {times(is_frozen.sum())}, for up to {frame[at]:.2f} s."
        advice = "A hidden tab does that. Otherwise, move loading and other slow work out of its loop."
        yield Problem(
            "freeze", between(0.45, 0.85, frame[at] / 2), what, advice, time[at]
        )


def _of_link(tables: Tables, player: int, link: Columns) -> Iterator[Problem]:
    time = link["time"]
    # The time between two of a seat's sessions does not count.
    lengths = np.diff(time, prepend=time[0]).clip(0, 1)
    played = lengths.sum()
    if played < 2:
        return
    whose = "The link" if tables.is_of_client else f"Player {player}'s link"
    is_held = (link["skipped_snapshots"] > 0) | (link["bottleneck"] > 0)
    trips, is_deferring = link["rtt"][link["rtt"] > 0], link["deferred_updates"] > 0
    if tables.is_of_client:
        # A client is not told why entities wait. Unless loss explains it, slow packets point to the link.
        is_deferring &= link["delivered"].sum() >= 0.98 * link["due"].sum()
        is_held |= is_deferring & (link["rtt"] > trips.min(initial=np.inf) + 0.01)
    # A stall or a freeze, too, makes a sender hold back for a moment.
    is_calm = ~_is_disturbed(tables, link)
    is_held &= is_calm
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
            between(0.6, 0.92, held / played),
            what,
            advice,
            time[is_held][0],
            player,
        )
    due = link["due"][is_calm].sum()
    if due >= 50 and (loss := 1 - link["delivered"][is_calm].sum() / due) >= 0.12:
        what = f"{whose} lost {loss:.0%} of the server's packets."
        advice = "Keep send_interval at 1, so that each loss costs little, and try another network."
        yield Problem("loss", between(0.3, 0.8, loss * 2), what, advice, player=player)
    if len(trips) and not is_narrow and (rtt := np.median(trips)) >= 0.25:
        what = f"{whose} had a round trip of {rtt * 1000:.0f} ms."
        advice = (
            'Use a nearer server. Drawing others with "lead" hides some of it, '
            "and max_rewind must cover it."
        )
        yield Problem("far", between(0.2, 0.7, rtt), what, advice, player=player)
    if (
        missed := link["missed_inputs"][is_calm].sum()
        / (played * tables.document["tickRate"])
    ) >= 0.05:
        what = f"{min(missed, 1):.0%} of player {player}'s inputs reached the server too late for their tick."
        advice = "The client allows for the link's usual jitter, so look for stalls, loss and long frames."
        yield Problem(
            "late inputs",
            between(0.3, 0.55, missed * 3),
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


def _long_gap(tables: Tables, least: float, gaps: Array | None = None) -> float:
    """A gap is long only beside the time between two snapshots, and beside the usual of `gaps`."""
    interval = tables.settings.get("send_interval", 1) / tables.document["tickRate"]
    usual = 0 if gaps is None else min(np.quantile(gaps, 0.25), 0.25)
    return float(max(least, 3 * interval, 3 * usual))


def _is_disturbed(tables: Tables, link: Columns) -> np.typing.NDArray[np.bool_]:
    """Which samples are in or just after a stall or a freeze."""
    is_long = link["silence"] >= _long_gap(tables, 0.4, link["silence"])
    is_long |= link["frame"] >= _long_gap(tables, 0.4)
    last = np.maximum.accumulate(np.where(is_long, link["time"], -np.inf))
    return np.asarray(link["time"] - last < 3)


def _of_counters(tables: Tables, player: int, link: Columns) -> Iterator[Problem]:
    # No window covers a stall, so one that was short then needs no mending.
    link = {**link, "past_window": link["past_window"] * ~_is_disturbed(tables, link)}
    for column, (name, what, advice) in COUNTERS.items():
        if count := link[column].sum():
            first = link["time"][link[column] > 0][0]
            severity = between(0.15, 0.45, count / len(link[column]))
            yield Problem(
                name,
                severity,
                f"{times(count).capitalize()}, {what}.",
                advice,
                first,
                player,
            )
