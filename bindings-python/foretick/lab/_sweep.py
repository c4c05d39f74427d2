"""Many matches, and one table of them."""

from __future__ import annotations

import itertools
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from .._engine.world import Step
from .._errors import wrong
from .._schema.schema import Schema
from .._transports.sim import profile_of
from ._result import Result
from ._run import Inputs, label, run
from ._text import rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The ways of drawing remote players, for `sweep(..., draw=DRAWS)`. The last is the adaptive default.
DRAWS = ("snap", "target", "lead", "interpolate")


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """A row for each match of a sweep. Printing it gives the table."""

    #: For each match, the options that were swept.
    options: list[dict[str, object]]
    results: list[Result]

    @property
    def columns(self) -> dict[str, list[object]]:
        """The options and the summaries, as `pandas.DataFrame` takes them."""
        rows = [
            it | vars(result.summary)
            for it, result in zip(self.options, self.results, strict=True)
        ]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def __repr__(self) -> str:
        cells = [[name, *map(rounded, values)] for name, values in self.columns.items()]
        aligned = [
            [cell.rjust(max(map(len, column))) for cell in column] for column in cells
        ]
        return "\n".join("  ".join(row) for row in zip(*aligned, strict=True))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Sets the matches side by side: to `path`, or for pyplot to show."""
        from . import _plots

        return _plots.comparison(self.options, self.results, path)


def sweep(
    schema: Schema, step: Step, inputs: Inputs, *, progress: bool = True, **options: Any
) -> Table:
    """Does `run` for every combination of the options that are given as lists, with a progress bar."""
    swept: dict[str, list[Any]] = {
        name: [value.item() if isinstance(value, np.generic) else value for value in it]
        for name, it in options.items()
        if isinstance(it, list | tuple | range | np.ndarray)
    }
    for name, values in swept.items():
        if not values:
            raise wrong(name, "a value, or a list with at least one", values)
    # A bad file is found now, and not after the matches before it.
    for link in swept.get("link", ()):
        profile_of(link)
    chosen = [
        dict(zip(swept, values, strict=True))
        for values in itertools.product(*swept.values())
    ]
    with tqdm(chosen, unit="match", leave=False, disable=not progress) as bar:
        results = [run(schema, step, inputs, **options | it) for it in bar]
    labels = [
        {
            name: it if isinstance(it, int | float) else label(it)
            for name, it in row.items()
        }
        for row in chosen
    ]
    return Table([dict(row) for row in labels], results)
