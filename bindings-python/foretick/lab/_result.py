"""What one match in the lab gives."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._engine.bulk import Array
from .._engine.events import Mispredicted
from ._text import rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A match's figures. Errors are in the watched field's unit. NaN means nothing to measure."""

    #: The median of the client's estimate.
    rtt_ms: float
    #: How far behind the server's present remote entities appear: the delay that best explains their paths.
    remote_delay_ms: float
    #: The mean distance from where a remote entity is drawn to where it is on the server at that moment.
    remote_error: float
    remote_error_p99: float
    #: The frames in which a moving remote entity's step is off by more than half.
    hitch_percent: float
    #: The distance from where a predicted entity is drawn to where the server puts it at that tick.
    own_error_p99: float
    corrections: int
    missed_inputs: int
    #: Payloads, without the headers of UDP and the secure layer.
    bytes_down_per_s: float
    bytes_up_per_s: float


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """One match, as client 0 saw it. Printing it gives the summary."""

    summary: Summary
    #: A row for each frame, as `pandas.DataFrame` takes them. The paths are of the entities that moved most.
    columns: dict[str, Array]
    #: Each prints as its explanation.
    mispredictions: list[Mispredicted]
    title: str
    unit: str

    def __repr__(self) -> str:
        lines = [self.title]
        for name, value in vars(self.summary).items():
            lines.append(
                f"  {name:<18}{rounded(value):>8}{f' {self.unit}' if 'error' in name else ''}"
            )
        if self.mispredictions:
            lines.append(f"The first of {len(self.mispredictions)} mispredictions:")
            lines.extend(f"  {it}" for it in self.mispredictions[:3])
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{name}<td>{rounded(value)}<td>{html.escape(self.unit) if 'error' in name else ''}"
            for name, value in vars(self.summary).items()
        )
        return f"<table><caption>{html.escape(self.title)}</caption>{rows}</table>"

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Draws paths, errors, delays, corrections and bytes: to `path`, or for pyplot to show."""
        from . import _plots

        return _plots.match(self, path)
