"""Writes the one page that shows a recording."""

import base64
import json
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from ... import _core
from ..._engine.bulk import Array
from .report import Report
from .report import report as report_of
from .tables import Columns, Tables, read, rows_of

#: Past this, the paths have fewer points a second.
MOST_POINTS = 600_000
#: Past so many, the page has the links only of those whom the diagnosis names.
MOST_PLAYERS = 32
SHOWN = (
    "time",
    "rtt",
    "silence",
    "due",
    "delivered",
    "bytes_down",
    "delay",
    "missed_inputs",
)


def page(tables: Tables, report: Report, title: str, notes: str = "") -> str:
    named = [it["player"] for it in report["problems"] if it["player"] in tables.links]
    first = [tables.player, *named, *list(tables.links)[:MOST_PLAYERS]]
    data = {
        **report,
        "title": title,
        "notes": notes,
        "player": tables.player,
        "links": {
            player: {name: _packed(tables.links[player][name]) for name in SHOWN}
            for player in first
            if player in tables.links
        },
        **_paths(tables),
    }
    # With no "<" in it, no text from the file can end the element.
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    html, script = (
        (files(__package__) / name).read_text("utf-8")
        for name in ("page.html", "page.js")
    )
    html += f'<script id="data" type="application/json">{inert}</script>\n'
    return f'{html}<script type="module">\n{script}</script>\n'


def framed(recording: _core.Recording, title: str) -> str:
    """The page within another, such as a notebook."""
    tables = read(recording)
    source = escape(page(tables, report_of(tables), title))
    style = "width: 100%; height: 900px; border: 0"
    return (
        f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
    )


def _packed(column: Array) -> str:
    with np.errstate(over="ignore"):
        return base64.b64encode(column.astype("<f4").tobytes()).decode()


def _paths(tables: Tables) -> dict[str, Any]:
    true, drawn = tables.true_places, tables.drawn_places
    # From above, a world is wider than it is high.
    axes = sorted(
        sorted("xyz", key=lambda it: -np.ptp(true[it]) if len(true[it]) else 0)[:2]
    )
    ids, firsts = np.unique(true["id"], return_index=True)
    every = 1 + (len(true["id"]) + len(drawn["id"])) // MOST_POINTS

    def points(places: Columns) -> dict[str, str]:
        moments = np.cumsum(np.diff(places["time"], prepend=-1) != 0)
        kept = rows_of(
            places, np.flatnonzero((moments % every == 0) & np.isin(places["id"], ids))
        )
        kept = rows_of(kept, kept["time"].argsort(kind="stable"))
        named = {
            "time": kept["time"],
            "entity": ids.searchsorted(kept["id"]),
            "x": kept[axes[0]],
            "y": kept[axes[1]],
        }
        return {name: _packed(column) for name, column in named.items()}

    return {
        "axes": axes,
        "owners": _packed(true["owner"][firsts]),
        "true": points(true),
        "drawn": points(drawn),
    }
