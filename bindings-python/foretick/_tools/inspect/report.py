"""What is said of a recording: as data, as text, and as a link's trace."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ..._errors import FileError
from .causes import causes, size_of
from .diagnosis import diagnose
from .tables import Columns, Tables, top_field

Report = dict[str, Any]


def report(tables: Tables) -> Report:
    found = causes(tables)
    return {
        "version": 1,
        "of": "client" if tables.is_of_client else "match",
        "seconds": round(tables.duration, 3),
        "is_cut": tables.is_cut,
        "tick_rate": tables.document["tickRate"],
        "problems": [asdict(it) for it in diagnose(tables, found)],
        "players": [_player(player, link) for player, link in tables.links.items()],
        "corrections": [
            {
                **it.spot._asdict(),
                "field": top_field(it.spot.field),
                "first_part": it.spot.field,
                "size": size_of(tables, it),
                "cause": cause,
            }
            for it, cause in zip(tables.corrections, found, strict=True)
        ],
        "bytes_down": tables.bytes_down,
        "bytes": list(_bytes(tables)),
    }


def _player(player: int, link: Columns) -> Report:
    def median_ms(name: str) -> float | None:
        measured = link[name][link[name] > 0]
        return round(1000 * float(np.median(measured)), 1) if len(measured) else None

    due = link["due"].sum()
    return {
        "player": player,
        "rtt_ms": median_ms("rtt"),
        "delay_ms": median_ms("delay"),
        "loss": round(max(0.0, 1 - link["delivered"].sum() / due), 4) if due else None,
        **{
            name: int(link[name].sum())
            for name in ("missed_inputs", "bytes_down", "bytes_up")
        },
    }


def _bytes(tables: Tables) -> Iterator[Report]:
    """Bits are eighths, which a float holds exactly, so the rows add up."""
    groups = {
        "entities": "entity",
        "singletons": "entity",
        "messages": "message",
        "effects": "effect",
    }
    sorts = {
        it["name"]: sort
        for group, sort in groups.items()
        for it in tables.document.get(group, [])
    }
    for it in tables.costs:
        yield {
            "sort": sorts.get(it.record, "input"),
            "name": it.record,
            "field": it.field,
            "bytes": it.bits / 8,
        }
    # A file that was cut lacks the last seconds' costs.
    if unknown := max(0, tables.bytes_down - tables.bytes_counted):
        yield {"sort": "unknown", "name": None, "field": None, "bytes": unknown}
    rest = tables.bytes_counted - sum(it.bits for it in tables.costs) / 8
    yield {"sort": "headers", "name": None, "field": None, "bytes": rest}


def text(it: Report) -> str:
    players = f"a match of {len(it['players'])} player{'' if len(it['players']) == 1 else 's'}"
    lines = [
        f"{it['seconds']:.1f} s of {'a client' if it['of'] == 'client' else players}."
    ]
    if it["is_cut"]:
        lines.append("The file was cut short, so this is up to its last whole part.")
    for player in it["players"][:8]:
        rtt = "unknown" if player["rtt_ms"] is None else f"{player['rtt_ms']:.0f} ms"
        loss = "" if player["loss"] is None else f", {player['loss']:.0%} lost"
        lines.append(f"  player {player['player']}: round trip {rtt}{loss}")
    if counts := Counter(
        correction["cause"] for correction in it["corrections"]
    ).most_common():
        lines.append(
            "  corrections: "
            + ", ".join(f"{count:,} ({cause})" for cause, count in counts)
        )
    for number, problem in enumerate(it["problems"], 1):
        when = "" if problem["time"] is None else f" See {problem['time']:.1f} s."
        lines += ["", f"{number}. {problem['what']}{when}", f"   {problem['advice']}"]
    if not it["problems"]:
        lines += ["", "No problems found."]
    # A name from the file must not steer the terminal.
    return "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        for line in lines
    )


def trace(tables: Tables) -> str:
    """A row for each packet of the server's: the round trip at that time, or nothing for a loss."""
    link = tables.links.get(tables.player)
    if link is None or not (is_measured := link["rtt"] > 0).any():
        raise FileError("the recording has no round trips to write as a trace")
    time, due = link["time"], link["due"].clip(0, 1000)
    rtts = np.interp(time, time[is_measured], link["rtt"][is_measured])
    # What a sample does not know to be lost may come with the next.
    lost = np.diff(
        np.maximum.accumulate(np.cumsum(due - link["delivered"]).clip(0)), prepend=0
    )
    rows, start = ["time_ms,rtt_ms"], time[0]
    for at in np.flatnonzero((due > 0) & (np.diff(time, prepend=time[0]) > 0)):
        # After a silence, its losses are spread over all of it, and come first.
        for number, moment in enumerate(
            np.linspace(start, time[at], int(due[at]), endpoint=False)
        ):
            rows.append(
                f"{1000 * (moment - time[0]):.2f},"
                + ("" if number < lost[at] else f"{1000 * rtts[at]:.1f}")
            )
        start = time[at]
    return "\n".join(rows) + "\n"
