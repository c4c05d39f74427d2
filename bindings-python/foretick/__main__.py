"""The `foretick` command."""

import argparse
import sys
from collections.abc import Sequence

from . import ForetickError, LinkProfile, __version__, _schema_tool, lab
from .lab._demo import Demo


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="foretick", description="Netcode for real-time games.")
    parser.add_argument("--version", action="version", version=__version__)
    about = "play a built-in game over a simulated link, and show how it feels"
    commands = parser.add_subparsers(required=True, dest="command")
    add = commands.add_parser("lab", help=about, description=about).add_argument
    names = ", ".join(LinkProfile.names())
    add(
        "--link",
        action="append",
        help=f"a trace file, or one of {names}; repeat it to compare (default: lossy)",
    )
    add(
        "--motion",
        metavar="FILE",
        help="move the remote entities as in this table of time_ms, entity, x, y, z",
    )
    add("--compare", action="store_true", help="set the ways of drawing remote entities side by side")
    add("--plot", metavar="FILE", help="write a picture, such as out.png")
    add(
        "--seconds",
        type=float,
        help="how long to play (default: 60, or the recording's length if that is less)",
    )
    add("--seed", type=int, default=1, help="for the link's faults (default: 1)")
    _schema_tool.add_arguments(
        commands.add_parser("schema", help=_schema_tool.ABOUT, description=_schema_tool.ABOUT)
    )
    return parser


def _lab(given: argparse.Namespace) -> None:
    if given.plot:
        # If matplotlib is missing, say so before the match and not after it.
        from .lab import _plots  # noqa: F401
    links, game = given.link or ["lossy"], Demo(given.motion)
    seconds = min(60, max(1, game.seconds - 2)) if game.seconds is not None else 60
    options = {
        "link": links if len(links) > 1 else links[0],
        "draw": lab.DRAWS if given.compare else "interpolate",
        "seconds": seconds if given.seconds is None else given.seconds,
        "clients": 1 if given.motion else 2,
        "on_join": game.on_join,
        "seed": given.seed,
    }
    play = lab.sweep if given.compare or len(links) > 1 else lab.run
    outcome = play(game.schema, game.step, game.inputs, **options)
    print(outcome)
    if given.plot:
        outcome.plot(given.plot)
        print(f"Wrote {given.plot}")


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        if given.command == "schema":
            return _schema_tool.run(given)
        _lab(given)
    except (ForetickError, ImportError, OSError, ValueError, OverflowError) as error:
        print(f"foretick: {error}", file=sys.stderr)
        # For two schemas, 1 says that they differ.
        return 2 if given.command == "schema" else 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
