"""A recording as columns. Times are seconds from its start."""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ... import _core
from ..._engine.bulk import Array
from ..._errors import InvalidValueError

Columns = dict[str, Array]
IN_MICROSECONDS = ("rtt", "delay", "silence", "frame")


class Spot(NamedTuple):
    time: float
    tick: int
    entity: int
    kind: str
    field: str


class Correction(NamedTuple):
    spot: Spot
    size: float
    owner: int | None
    was_late: bool
    #: Whether its kind has fields that the client is not sent.
    has_hidden: bool
    #: Whether the client had stepped it with a wrong guess of another player's input.
    was_misguessed: bool


class Ending(NamedTuple):
    """The end of a client's session, or of its try at one."""

    time: float
    reason: str
    explanation: str


class Cost(NamedTuple):
    """What a field cost, or with no field what a record did beside its fields."""

    record: str
    field: str | None
    is_place: bool
    numbers: int
    bits: int
    times: int


@dataclass(frozen=True)
class Tables:
    is_of_client: bool
    is_cut: bool
    document: dict[str, Any]
    settings: dict[str, Any]
    duration: float
    #: Whose link the timeline shows.
    player: int
    #: Each player's samples.
    links: dict[int, Columns]
    true_places: Columns
    drawn_places: Columns
    endings: list[Ending]
    corrections: list[Correction]
    diverged: list[Spot]
    swallowed: list[Spot]
    #: From the server, for all players; and how many of those the `costs` speak of.
    bytes_down: int
    bytes_counted: int
    costs: list[Cost]

    @property
    def kinds(self) -> list[dict[str, Any]]:
        return [
            *self.document.get("entities", []),
            *self.document.get("singletons", []),
        ]

    def field(self, spot: Spot) -> dict[str, Any]:
        """The description of its field. Empty for an entity's existence, or the engine's own."""
        fields = self.fields_of(spot.kind)
        return next((it for it in fields if it["name"] == top_field(spot.field)), {})

    def fields_of(self, kind: str) -> list[dict[str, Any]]:
        return next((it["fields"] for it in self.kinds if it["name"] == kind), [])


def top_field(path: str) -> str:
    return re.split(r"[.\[]", path, maxsplit=1)[0]


def read(recording: _core.Recording, player: int | None = None) -> Tables:
    if player is not None and not 0 <= player < 1 << 16:
        raise InvalidValueError(f"there is no player {player}")
    document, duration, is_of_client, is_cut = recording.facts()
    survey = _core.Survey(recording, player or 0)
    with tqdm(
        total=100,
        leave=False,
        delay=0.2,
        bar_format="Reading {l_bar}{bar}| {remaining}",
    ) as bar:
        while (share := survey.advance()) is not None:
            bar.update(int(100 * share) - bar.n)
    raw = survey.tables()
    samples = _columns(raw["samples"], np.uint32, ["time", *raw["sample_columns"]])
    samples["time"] /= 1e3
    for name in IN_MICROSECONDS:
        samples[name] /= 1e6
    links = _links(samples, is_of_client)
    if player is not None and player not in links:
        raise InvalidValueError(
            f"there is no player {player} in it; it has {sorted(links) or 'none'}"
        )
    return Tables(
        is_of_client=is_of_client,
        is_cut=is_cut,
        document=json.loads(_core.Schema.from_json(document).to_json()),
        settings=recording.settings(),
        duration=max(duration, raw["last_time"], samples["time"].max(initial=0)),
        player=min(links, default=0) if player is None else player,
        links=links,
        true_places=_columns(
            raw["true_places"],
            float,
            ["time", "id", "kind", "owner", *"xyz"],
        ),
        drawn_places=_columns(raw["drawn_places"], float, ["time", "id", *"xyz"]),
        endings=[Ending(*it) for it in raw["endings"]],
        corrections=[
            Correction(Spot(*spot), *rest) for spot, *rest in raw["corrections"]
        ],
        diverged=[Spot(*spot) for spot, diverged in raw["findings"] if diverged],
        swallowed=[Spot(*spot) for spot, diverged in raw["findings"] if not diverged],
        bytes_down=int(samples["bytes_down"].sum()),
        bytes_counted=sum(total for _, total, _ in raw["costs"]),
        costs=_summed([cost for _, _, costs in raw["costs"] for cost in costs]),
    )


def _columns(data: bytes, sort: type[Any], names: list[str]) -> Columns:
    rows = np.frombuffer(data, sort).reshape(-1, len(names))
    return {name: rows[:, at].astype(float) for at, name in enumerate(names)}


def rows_of(columns: Columns, which: Array) -> Columns:
    return {name: column[which] for name, column in columns.items()}


def _links(samples: Columns, is_of_client: bool) -> dict[int, Columns]:
    players = samples["player"]
    if not len(players):
        return {}
    if is_of_client:
        # It has one link, though it may have had several seats.
        return {int(players[-1]): samples}
    order = players.argsort(kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(players[order])) + 1)
    return {int(players[group[0]]): rows_of(samples, group) for group in groups}


def _summed(costs: list[tuple[str, str | None, int, bool, int, int]]) -> list[Cost]:
    bits: Counter[tuple[str, str | None, bool, int]] = Counter()
    times = bits.copy()
    for record, field, numbers, is_place, more_bits, more_times in costs:
        bits[record, field, is_place, numbers] += more_bits
        times[record, field, is_place, numbers] += more_times
    return [Cost(*key, total, times[key]) for key, total in bits.most_common()]
