"""Writes the one page that shows a recording."""

import base64
import json
from importlib.resources import files
from typing import Any

import numpy as np

from ..._engine.bulk import Array
from .report import Report
from .tables import Columns, Tables, rows_of

#: Past this, the paths have fewer points a second.
MOST_POINTS = 600_000


def page(tables: Tables, report: Report, title: str) -> str:
    link = tables.links.get(tables.player, {})
    data = {
        **report,
        "title": title,
        "player": tables.player,
        "link": {name: _packed(column) for name, column in link.items()},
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
