"""The lab's pictures. Only this needs matplotlib."""

import os
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from .._engine.bulk import Array
from ._text import rounded

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("plots need matplotlib: pip install 'foretick[plot]'") from error

Path = str | os.PathLike[str] | None
TIME = "time (s)"


class Result(Protocol):
    """What a plot reads of a match."""

    @property
    def title(self) -> str: ...
    @property
    def unit(self) -> str: ...
    @property
    def columns(self) -> Mapping[str, Array]: ...
    @property
    def summary(self) -> object: ...


def _figure(path: Path, size: tuple[float, float]) -> Figure:
    if path is not None:
        return Figure(size, layout="constrained")
    # Only a figure that is to be shown needs pyplot, and with it a display.
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def _finish(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small")


def _save(figure: Figure, path: Path) -> Figure:
    if path is not None:
        figure.savefig(path, dpi=90)
    return figure


def _each_second(result: Result, name: str) -> tuple[Array, Array]:
    """A count's rate in each second, and the edges of those."""
    time = result.columns["time_s"]
    edges = np.linspace(0, time[-1], max(1, round(time[-1])) + 1)
    return np.histogram(time, edges, weights=result.columns[name])[0] / np.diff(
        edges
    ), edges


def _paths(axes: Axes, result: Result) -> None:
    columns, unit = result.columns, result.unit
    is_flat = "own_true_y" in columns
    for who, colour in ("own", "C0"), ("remote", "C1"):
        for side, style in (
            ("true", {"lw": 5, "alpha": 0.25}),
            ("drawn", {"lw": 1, "alpha": 1}),
        ):
            first = next(
                values
                for name, values in columns.items()
                if name.startswith(f"{who}_{side}_")
            )
            x, y = (
                (first, columns[f"{who}_{side}_y"])
                if is_flat
                else (columns["time_s"], first)
            )
            if not np.isnan(y).all():
                axes.plot(
                    x,
                    y,
                    colour,
                    lw=style["lw"],
                    alpha=style["alpha"],
                    label=f"{who}, {side}",
                )
    if is_flat:
        axes.set_aspect("equal", "datalim")
    _finish(
        axes,
        "True and drawn path",
        *((f"x ({unit})", f"y ({unit})") if is_flat else (TIME, unit)),
    )


def _has_remote(result: Result) -> bool:
    return not np.isnan(result.columns["remote_error"]).all()


def _close_up(axes: Axes, results: dict[str, Result]) -> None:
    """An entity's first axis, around the worst moment of the last result. It is a remote one if any is."""
    last = next(reversed(results.values()))
    who = "remote" if _has_remote(last) else "own"
    time, errors = last.columns["time_s"], np.nan_to_num(last.columns[f"{who}_error"])
    worst = time[errors.argmax()]
    sides = [
        [name for name in last.columns if name.startswith(f"{who}_{it}_")]
        for it in ("true", "drawn")
    ]
    near = abs(time - worst) < 0.5
    axis = int(
        np.argmax(
            [np.nansum(abs(np.diff(last.columns[name][near]))) for name in sides[0]]
        )
    )
    axes.plot(
        time[near], last.columns[sides[0][axis]][near], "0.75", lw=4, label="true"
    )
    for label, result in results.items():
        near = abs(result.columns["time_s"] - worst) < 0.5
        values = result.columns[sides[1][axis]][near]
        axes.plot(result.columns["time_s"][near], values, ".-", lw=1, ms=3, label=label)
    name = sides[0][axis].removeprefix(f"{who}_true_")
    role = "remote" if who == "remote" else "predicted"
    _finish(axes, f"A {role} entity at its worst moment", TIME, f"{name} ({last.unit})")


def match(result: Result, path: Path) -> Figure:
    figure, columns, time = (
        _figure(path, (14, 8)),
        result.columns,
        result.columns["time_s"],
    )
    figure.suptitle(result.title)
    paths, close_up, errors, delays, corrections, traffic = figure.subplots(2, 3).flat
    _paths(paths, result)
    _close_up(close_up, {"drawn, a dot for each frame": result})

    errors.plot(
        time, columns["own_error"], lw=1, label="own, from the server's at that tick"
    )
    errors.plot(
        time, columns["remote_error"], lw=1, label="remote, from the server's present"
    )
    _finish(errors, "Error", TIME, f"distance ({result.unit})")

    for name, label in ("rtt_ms", "round trip"), ("delay_ms", "remote entities' delay"):
        delays.plot(time, columns[name], lw=1, label=label)
    delays.set_ylim(bottom=0)
    _finish(delays, "Round trip and delay", TIME, "ms")

    corrections.stairs(
        *_each_second(result, "corrections"), fill=True, alpha=0.6, label="corrections"
    )
    corrections.stairs(
        *_each_second(result, "missed_inputs"),
        color="C1",
        lw=1.5,
        label="missed inputs",
    )
    corrections.set_ylim(0, max(1, corrections.get_ylim()[1]))
    _finish(corrections, "Corrections", TIME, "per second")

    for name, label in ("bytes_down", "from the server"), ("bytes_up", "to the server"):
        traffic.stairs(*_each_second(result, name), lw=1.5, label=label)
    _finish(traffic, "Bytes", TIME, "bytes per second")
    return _save(figure, path)


def comparison(
    swept: list[dict[str, object]], results: Sequence[Result], path: Path
) -> Figure:
    names = [
        ", ".join(
            it if isinstance(it, str) else f"{name}={it}"
            for name, it in options.items()
        )
        or "drawn"
        for options in swept
    ]
    figure, unit = (
        _figure(path, (14, max(4.5, 0.3 * len(names)))),
        results[0].unit,
    )
    if len({result.title for result in results}) == 1:
        figure.suptitle(results[0].title)
    close_up, *panels = figure.subplots(1, 4, width_ratios=[2.5, 1, 1, 1])
    _close_up(close_up, dict(zip(names, results, strict=True)))
    figures = [
        ("remote_delay_ms", "Delay", "ms"),
        ("remote_error", "Mean error", unit),
        ("hitch_percent", "Hitches", "% of frames"),
    ]
    if not any(map(_has_remote, results)):
        figures = [
            ("own_error_p99", "Error, 99th percentile", unit),
            ("corrections", "Corrections", "in the match"),
            ("missed_inputs", "Missed inputs", "ticks"),
        ]
    for axes, (name, title, measure) in zip(panels, figures, strict=True):
        values = [getattr(result.summary, name) for result in results]
        bars = axes.barh(
            range(len(names)), values, color=[f"C{n}" for n in range(len(names))]
        )
        axes.bar_label(bars, [rounded(value) for value in values], padding=2)
        axes.set_yticks(
            range(len(names)), names if axes is panels[0] else [""] * len(names)
        )
        axes.invert_yaxis()
        axes.margins(x=0.25)
        _finish(axes, title, measure, "")
    return _save(figure, path)
