"""`foretick inspect`: says why a recorded match felt as it did."""

import argparse
import json
from pathlib import Path

from ..._engine.recording import Recording
from ..outputs import check_outputs
from . import tables
from .page import page
from .report import report, text, trace

ABOUT = "say what went wrong in a match's or a client's recording, and what would help"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a recording")
    add(
        "--json",
        action="store_true",
        help="print it for programs, with every correction and all bytes",
    )
    add(
        "--html",
        metavar="OUT",
        help="write one page with a timeline, corrections, bytes and paths",
    )
    add(
        "--link",
        metavar="OUT",
        help="write the player's link as a trace, to play against",
    )
    add(
        "--player",
        type=int,
        help="of a match, whose link the trace has and the page opens with (default: the first)",
    )


def run(given: argparse.Namespace) -> int:
    recording = Recording(given.file)
    check_outputs([given.html, given.link], [given.file])
    show(
        recording,
        Path(given.file).name,
        given.html,
        given.link,
        given.player,
        given.json,
    )
    return 0


def show(
    recording: Recording,
    title: str,
    html: str | None,
    link: str | None = None,
    player: int | None = None,
    as_json: bool = False,
    notes: str = "",
) -> None:
    read = tables.read(recording._core, player)
    said = report(read)
    if html:
        Path(html).write_text(page(read, said, title, notes), "utf-8")
    if link:
        Path(link).write_text(trace(read), "utf-8")
    wrote = [f"Wrote {path}" for path in (html, link) if path]
    print(json.dumps(said) if as_json else "\n".join([text(said), *wrote]))
