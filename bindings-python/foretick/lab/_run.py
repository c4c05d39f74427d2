"""Plays one match, and records what the first client draws beside what is true."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

from .._engine.client import HOOKS as CLIENT_HOOKS
from .._engine.client import Client, DrawMode
from .._engine.engine import Sink
from .._engine.events import Mispredicted
from .._engine.records import Given
from .._engine.server import HOOKS as SERVER_HOOKS
from .._engine.server import Server
from .._engine.world import Step
from .._errors import ForetickError, InvalidValueError, only_options, wrong
from .._generated import ClientSettings, ServerSettings
from .._schema.schema import Schema
from .._settings import Draw
from .._transports.sim import LinkLike, Match, Seated
from ._measures import Recording, measure
from ._result import Result

#: Gives a client's input from the time since all joined, and its player.
Inputs = Callable[[float, int], Given]

SERVER = [*ServerSettings.__annotations__, *SERVER_HOOKS]
CLIENT = [*ClientSettings.__annotations__, *CLIENT_HOOKS]
OWN = ["link", "seconds", "clients", "draw", "watch", "unit", "fps", "setup", "record"]
#: How long after the join the clocks are left to settle, before anything is measured.
SETTLE = 1.0
LONGEST_JOIN = 60.0


def run(
    schema: Schema,
    step: Step,
    inputs: Inputs,
    *,
    link: LinkLike = "lossy",
    seconds: float = 30,
    clients: int = 2,
    draw: Draw | DrawMode = "interpolate",
    watch: str | None = None,
    unit: str = "m",
    fps: float = 60,
    setup: Step | None = None,
    seed: int = 1,
    record: Sink | None = None,
    **options: Any,
) -> Result:
    """Plays `seconds` of a match on simulated time, as player 0 sees it.

    That client is behind `link`, and the others are on a perfect one. `inputs(time, player)` gives each
    frame's input, and `setup(world)` can fill the server's world first. `watch` names the field to
    measure, as "ship.pos", in `unit`s; the default is the first vector, or else real, of an entity.
    `record` takes that client's recording, which also has the join and a second before and after.
    Any other option, such as `on_join` or `send_interval`, goes to the `Server` and `Client` that know it.
    """
    only_options("the lab", options, [*OWN, *SERVER, *CLIENT])
    for name, value in ("seconds", seconds), ("clients", clients), ("fps", fps):
        if not isinstance(value, int | float) or not 0 < value < math.inf:
            raise wrong(name, "above zero", value)
    given: dict[str, Any] = {"seed": seed, "players": max(clients, 16), **options}
    server = Server(
        schema, step, **{name: given[name] for name in SERVER if name in given}
    )
    kind, field = _watched(schema, watch)
    server.world.read(kind, field)
    if setup:
        setup(server.world)
    match = Match(server, seed)
    settings = {name: given[name] for name in CLIENT if name in given}
    seats: list[Seated] = []
    # One after another, so that client n is player n.
    while len(seats) < clients:
        client = Client(schema, step, record=None if seats else record, **settings)
        seats.append(match.join(client, "perfect" if seats else link))
        seats[-1].frame, give_up = 1 / fps, match.now + LONGEST_JOIN
        while seats[-1].client.status != "connected":
            if match.now > give_up:
                raise ForetickError(
                    f"the client could not join in {LONGEST_JOIN:.0f} s of this link, whose times are seconds"
                )
            match.run(0.1, _rejoin)
    client, recording = seats[0].client, Recording()
    client.set_draw(kind, draw)
    mispredictions: list[Mispredicted] = []

    def steer(seat: Seated) -> None:
        seat.input = inputs(match.now - start, seats.index(seat))
        _rejoin(seat)

    def on_frame(seat: Seated) -> None:
        steer(seat)
        if seat.client is client:
            recording.add_frame(match.now, server.time(match.now), client, kind, field)
            mispredictions.extend(
                it for it in client.events if isinstance(it, Mispredicted)
            )

    def on_tick() -> None:
        recording.add_tick(server.world, kind, field)

    match.run(SETTLE, _rejoin, on_tick=on_tick)
    start = match.now
    match.run(max(seconds, 3 / fps), on_frame, on_tick=on_tick)
    # What the client predicted last has yet to happen on the server.
    match.run(SETTLE, steer, on_tick=on_tick)
    client.close()
    if not any(len(ids) for ids in recording.drawn.ids):
        raise ForetickError(
            f"the client never saw a {kind}; spawn one in on_join or setup"
        )
    summary, columns = measure(recording)
    return Result(
        summary, columns, mispredictions, f"{kind}.{field} over {label(link)}", unit
    )


def _rejoin(seat: Seated) -> None:
    if seat.client.status == "disconnected":
        seat.client.reconnect()


def label(value: object) -> str:
    return (
        os.path.basename(value) if isinstance(value, str | os.PathLike) else repr(value)
    )


def _watched(schema: Schema, watch: str | None) -> tuple[str, str]:
    if watch is not None:
        if not isinstance(watch, str) or "." not in watch:
            raise wrong("watch", 'a kind and a field, as "ship.pos"', watch)
        kind, _, field = watch.partition(".")
        return kind, field
    for types in ("vec2", "vec3"), ("real",):
        for kind, record in schema._groups["entities"].items():
            for field, it in record.fields.items():
                if it._type in types and not it._layers:
                    return kind, field
    raise InvalidValueError(
        "no entity has a vector or a real, so name a numeric field with watch="
    )
