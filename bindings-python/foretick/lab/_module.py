"""Loads a user's game for the `foretick lab` command."""

import importlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._engine.client import HOOKS as CLIENT_HOOKS
from .._engine.server import HOOKS as SERVER_HOOKS
from .._errors import InvalidValueError, wrong
from .._schema.schema import Schema

NEEDED = {
    "schema": "a Schema",
    "step": "step(world)",
    "inputs": "inputs(time, player), which gives a frame's input",
}


def load(name: str) -> dict[str, Any]:
    """The arguments of `run` that a file or a module has. Its folder, or the current one, comes first."""
    path = Path(name)
    is_file = path.suffix == ".py"
    if is_file and not path.is_file():
        raise FileNotFoundError(f"there is no file {name}")
    sys.path.insert(0, str(path.resolve().parent) if is_file else os.getcwd())
    module = importlib.import_module(path.stem if is_file else name)
    if is_file and not path.samefile(module.__file__ or os.devnull):
        raise InvalidValueError(
            f"{name} has the name of another module, {module.__name__}; rename it"
        )
    names = vars(module)
    if missing := [it for key, it in NEEDED.items() if key not in names]:
        raise InvalidValueError(
            f"{name} must define schema, step and inputs, and lacks {'; '.join(missing)}"
        )
    if not isinstance(names["schema"], Schema):
        raise wrong(f"schema in {name}", "a Schema", names["schema"])
    options = names.get("options", {})
    if not isinstance(options, Mapping):
        raise wrong(f"options in {name}", "a dict of the lab's options", options)
    return {
        key: names[key]
        for key in (*NEEDED, "setup", *SERVER_HOOKS, *CLIENT_HOOKS)
        if key in names
    } | dict(options)
