"""The `foretick` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

from . import ForetickError, LinkProfile, Recording, __version__, lab
from ._tools import schema
from ._tools.inspect import command as inspect
from ._tools.outputs import check_outputs
from .lab._demo import Demo
from .lab._module import load


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="foretick", description="Netcode for real-time games."
    )
    parser.add_argument("--version", action="version", version=__version__)
    about = "play your game, or a built-in one, over a simulated link, and show how it feels"
    commands = parser.add_subparsers(required=True, dest="command")
    add = commands.add_parser("lab", help=about, description=about).add_argument
    add(
        "module",
        metavar="MODULE",
        nargs="?",
        help="a .py file or a module with schema, step and inputs, and maybe hooks and options",
    )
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
    add(
        "--compare",
        action="store_true",
        help="set the ways of drawing remote entities side by side",
    )
    add("--plot", metavar="FILE", help="write a picture, such as out.png")
    add(
        "--html",
        metavar="OUT",
        help="write the page of `foretick inspect` for the first client",
    )
    add(
        "--seconds",
        type=float,
        help="how long to play (default: 60, or the recording's length if that is less)",
    )
    add("--seed", type=int, help="for the link's faults (default: 1)")
    schema.add_arguments(
        commands.add_parser("schema", help=schema.ABOUT, description=schema.ABOUT)
    )
    inspect.add_arguments(
        commands.add_parser("inspect", help=inspect.ABOUT, description=inspect.ABOUT)
    )
    return parser


def _game(given: argparse.Namespace) -> dict[str, Any]:
    if given.module and given.motion:
        raise ValueError("--motion is for the built-in game, and not for a MODULE")
    if given.module:
        return {"seconds": 60, **load(given.module)}
    game = Demo(given.motion)
    return {
        "schema": game.schema,
        "step": game.step,
        "inputs": game.inputs,
        "on_join": game.on_join,
        "seconds": min(60, max(1, game.seconds - 2))
        if game.seconds is not None
        else 60,
        "clients": 1 if given.motion else 2,
    }


def _lab(given: argparse.Namespace) -> None:
    if given.plot:
        # If matplotlib is missing, say so before the match and not after it.
        from .lab import _plots  # noqa: F401
    flags = {
        "link": given.link[0] if given.link and len(given.link) == 1 else given.link,
        "draw": lab.DRAWS if given.compare else None,
        "seconds": given.seconds,
        "seed": given.seed,
    }
    options = _game(given) | {name: it for name, it in flags.items() if it is not None}
    links = options.get("link")
    links = links if isinstance(links, list | tuple) else [links]
    traces = [os.fspath(link) for link in links if isinstance(link, str | os.PathLike)]
    check_outputs([given.html, given.plot], [given.motion, *traces])
    is_sweep = any(isinstance(it, list | tuple | range) for it in options.values())
    if is_sweep and given.html:
        raise ValueError(
            "--html shows one match, so it takes one --link and no --compare"
        )
    parts: list[bytes] = []
    if not is_sweep and (given.html or given.module):
        options["record"] = parts.append
    outcome = (lab.sweep if is_sweep else lab.run)(**options)
    print(outcome)
    if parts:
        print()
        inspect.show(
            Recording(b"".join(parts)),
            given.module or "foretick lab",
            given.html,
            notes=str(outcome),
        )
    if given.plot:
        outcome.plot(given.plot)
        print(f"Wrote {given.plot}")


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        if given.command == "schema":
            return schema.run(given)
        if given.command == "inspect":
            return inspect.run(given)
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
