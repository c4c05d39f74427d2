"""What the lab records, and the figures that it makes of that."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from .._engine.bulk import Array
from .._engine.client import Client
from .._engine.world import World
from .._generated import ClientStats
from ._result import Summary

#: The delays that are tried for the one that best explains what was drawn, and then finer ones around it.
COARSE, FINE = np.arange(-0.2, 1.2, 0.02), np.arange(-0.02, 0.02, 0.001)
#: A frame hitches if its step is off by more than this share of the entity's usual one, or of the true one.
HITCH = 0.5
#: A teleport is drawn between so many seconds before and after it happens.
SHOWN_WITHIN = np.array([-1.0, 3.0])


@dataclass
class Track:
    """One entity's values, with the number of the frame or tick of each."""

    rows: Array
    values: Array


@dataclass
class Series:
    """The ids and values of a kind's entities, for each frame or each tick."""

    ids: list[Array] = field(default_factory=list)
    values: list[Array] = field(default_factory=list)

    def add(self, source: World | Client, kind: str, name: str) -> None:
        values = source.read(kind, name)
        self.ids.append(source.read(kind, "id"))
        self.values.append(values.reshape(len(values), math.prod(values.shape[1:])))

    def tracks(self) -> dict[int, Track]:
        ids, values = (
            np.concatenate(self.ids),
            np.concatenate(self.values).astype(float),
        )
        rows = np.repeat(np.arange(len(self.ids)), [len(it) for it in self.ids])
        order = np.argsort(ids, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
        return {
            int(ids[at[0]]): Track(rows[at], values[at]) for at in groups if len(at)
        }


class Recording:
    def __init__(self) -> None:
        self.drawn, self.true = Series(), Series()
        self.tick_times: list[float] = []
        #: For each frame: the server's time, and the one that the client's prediction has reached.
        self.times: list[float] = []
        self.predicted_times: list[float] = []
        self.stats: list[ClientStats] = []
        self.own: set[int] = set()
        #: The times at which the server has teleported each entity.
        self.teleports: defaultdict[int, list[float]] = defaultdict(list)
        self._counts: dict[int, bytes] = {}

    def add_tick(self, world: World, kind: str, name: str) -> None:
        self.tick_times.append(world.tick * world.dt)
        self.true.add(world, kind, name)
        counts = dict(
            zip(self.true.ids[-1].tolist(), world._teleport_counts(kind), strict=True)
        )
        for id, count in counts.items():
            if self._counts.get(id, count) != count:
                self.teleports[id].append(self.tick_times[-1])
        self._counts = counts

    def add_frame(
        self, now: float, server_time: float, client: Client, kind: str, name: str
    ) -> None:
        self.times.append(server_time)
        # Predicted entities are drawn between their last two ticks.
        self.predicted_times.append(
            client.world.tick * client.world.dt - ((client.next_tick_at or now) - now)
        )
        self.stats.append(client.stats())
        self.drawn.add(client, kind, name)
        self.own.update(entity.id for entity in client.world.each(kind))


@dataclass
class Pair:
    """What was drawn of one entity, and what was true."""

    drawn: Track
    true: Track
    true_times: Array

    #: The first of its true rows after each teleport, and the first of its drawn rows.
    true_cuts: list[int] = field(default_factory=list)
    drawn_cuts: list[int] = field(default_factory=list)

    def find_teleports(self, teleports: list[float], frame_times: Array) -> None:
        """Each is shown in the first frame around its time whose step is much like it."""
        steps, times = (
            np.diff(self.drawn.values, axis=0),
            frame_times[self.drawn.rows][1:],
        )
        for row in np.unique(self.true_times.searchsorted(teleports)):
            if not 0 < row < len(self.true_times):
                continue
            jump = self.true.values[row] - self.true.values[row - 1]
            first, last = times.searchsorted(self.true_times[row] + SHOWN_WITHIN)
            first = max([first, *self.drawn_cuts[-1:]])
            like = np.flatnonzero(
                _lengths(steps[first:last] - jump) < np.linalg.norm(jump) / 2
            )
            if len(like):
                self.true_cuts.append(int(row))
                self.drawn_cuts.append(int(first + like[0] + 1))

    def truth_at(self, times: Array) -> Array:
        """The true values at each of its frames' `times`.

        They are NaN where it did not exist, or a teleport lies between that time and what was drawn.
        """
        at = times[self.drawn.rows]
        values: Array = np.stack(
            [
                np.interp(at, self.true_times, it, np.nan, np.nan)
                for it in self.true.values.T
            ],
            1,
        )
        cuts = np.array(self.true_cuts, int)
        shown = np.searchsorted(self.drawn_cuts, np.arange(len(at)), "right")
        begun, done = (
            self.true_times[rows].searchsorted(at) for rows in (cuts - 1, cuts)
        )
        values[(shown != begun) | (shown != done)] = np.nan
        return values

    def errors(self, times: Array) -> Array:
        return _lengths(self.drawn.values - self.truth_at(times))

    def hitches(self, times: Array) -> Array:
        """For each frame in which it truly moves, whether the drawn step is far from the true one."""
        true = np.diff(self.truth_at(times), axis=0)
        size, off = _lengths(true), _lengths(np.diff(self.drawn.values, axis=0) - true)
        moves = (size > 0) & (np.diff(self.drawn.rows) == 1)
        hitches: Array = off[moves] > HITCH * np.maximum(
            size[moves], _quantile([size[moves]], 0.5)
        )
        return hitches


def _lengths(vectors: Array) -> Array:
    lengths: Array = np.linalg.norm(vectors, axis=1)
    return lengths


def _known(arrays: list[Array]) -> Array:
    values: Array = np.concatenate([np.empty(0), *arrays])
    return values[~np.isnan(values)]


def _quantile(arrays: list[Array], share: float) -> float:
    values = _known(arrays)
    return float(np.quantile(values, share)) if len(values) else math.nan


def _mean(arrays: list[Array]) -> float:
    values = _known(arrays)
    return float(values.mean()) if len(values) else math.nan


def _travel(pair: Pair) -> float:
    return float(_lengths(np.diff(pair.drawn.values, axis=0)).sum())


def _delay(pairs: list[Pair], times: Array) -> float:
    def best(delays: Array) -> float:
        errors = [
            _mean([pair.errors(times - delay) for pair in pairs[:32]])
            for delay in delays
        ]
        return float(delays[np.nan_to_num(errors, nan=np.inf).argmin()])

    return best(best(COARSE) + FINE) if pairs and _travel(pairs[0]) > 0 else math.nan


def _path_columns(
    name: str, pairs: list[Pair], times: Array, axes: int
) -> dict[str, Array]:
    """The drawn and true values and the error of the entity that moved most."""
    table = np.full((len(times), 2 * axes + 1), np.nan)
    for pair in pairs[:1]:
        table[pair.drawn.rows] = np.column_stack(
            [pair.drawn.values, pair.truth_at(times), pair.errors(times)]
        )
    labels = "xyzw"[:axes] if axes <= 4 else range(axes)
    names = [f"{name}_{side}_{axis}" for side in ("drawn", "true") for axis in labels]
    return dict(zip([*names, f"{name}_error"], table.T, strict=True))


def measure(recording: Recording) -> tuple[Summary, dict[str, Array]]:
    times, predicted = np.array(recording.times), np.array(recording.predicted_times)
    truth, ticks = recording.true.tracks(), np.array(recording.tick_times)
    own: list[Pair] = []
    remote: list[Pair] = []
    for id, drawn in recording.drawn.tracks().items():
        if id in truth:
            pair = Pair(drawn, truth[id], ticks[truth[id].rows])
            pair.find_teleports(recording.teleports[id], times)
            (own if id in recording.own else remote).append(pair)
    for pairs in own, remote:
        pairs.sort(key=_travel, reverse=True)

    def figure(name: str) -> Array:
        return np.array([getattr(stats, name) for stats in recording.stats], float)

    def added(name: str) -> Array:
        return np.diff(figure(name), prepend=figure(name)[0]).astype(int)

    delay, seconds, axes = (
        _delay(remote, times),
        times[-1] - times[0],
        recording.drawn.values[0].shape[1],
    )
    columns = {
        "time_s": times - times[0],
        "rtt_ms": figure("rtt") * 1e3,
        "delay_ms": figure("drawn_delay") * 1e3,
        "input_lead_ms": figure("input_lead") * 1e3,
        "corrections": added("corrections"),
        "missed_inputs": added("missed_inputs"),
        "bytes_down": added("received_bytes"),
        "bytes_up": added("sent_bytes"),
        **_path_columns("own", own, predicted, axes),
        **_path_columns("remote", remote, times, axes),
    }
    errors = [pair.errors(times) for pair in remote]
    summary = Summary(
        rtt_ms=_quantile([columns["rtt_ms"]], 0.5),
        remote_delay_ms=delay * 1e3,
        remote_error=_mean(errors),
        remote_error_p99=_quantile(errors, 0.99),
        hitch_percent=100 * _mean([pair.hitches(times - delay) for pair in remote]),
        own_error_p99=_quantile([pair.errors(predicted) for pair in own], 0.99),
        corrections=int(columns["corrections"].sum()),
        missed_inputs=int(columns["missed_inputs"].sum()),
        bytes_down_per_s=float(columns["bytes_down"].sum() / seconds),
        bytes_up_per_s=float(columns["bytes_up"].sum() / seconds),
    )
    return summary, columns
