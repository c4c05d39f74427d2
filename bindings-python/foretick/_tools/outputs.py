"""No command writes over a file that it reads, or two things to one file."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from .._errors import InvalidValueError


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Python's own source counts as read, since a game can import any of it."""
    modules = [
        getattr(module, "__file__", None) for module in list(sys.modules.values())
    ]
    read = [
        path
        for path in (*inputs, *modules)
        if isinstance(path, str) and os.path.isfile(path)
    ]
    written: set[Path] = set()
    for output in filter(None, outputs):
        if os.path.isfile(output) and any(
            os.path.samefile(output, path) for path in read
        ):
            raise InvalidValueError(
                f"{output} is one of this command's inputs; name another file to write"
            )
        if Path(output).resolve() in written:
            raise InvalidValueError(
                f"{output} is named for two outputs; give each its own file"
            )
        written.add(Path(output).resolve())
