"""The command's built-in game: ships that weave, and push each other away when they touch."""

import math
import os

import numpy as np

from .. import _core
from .._engine.bulk import Array
from .._engine.world import World
from .._schema.fields import integer, vec2, vec3
from .._schema.schema import Schema, kind
from .._vectors import Vec3

ACCELERATION, DRAG, REACH, SPRING = 30.0, 0.85, 1.2, 8.0


class Demo:
    """With a recording, the remote entities follow it, in place of a second player."""

    def __init__(self, motion: str | os.PathLike[str] | None = None) -> None:
        self.tracks = (
            [np.array(track) for track in _core.read_motion(motion)] if motion else []
        )
        self.seconds = max((float(track[-1, 0]) for track in self.tracks), default=None)
        self._starts, self._ends = (
            np.array([track[at, 0] for track in self.tracks]) for at in (0, -1)
        )
        body = {
            "pos": vec3(watch_precision=0.01),
            "vel": vec3(audience="owner"),
            "track": integer(-1, len(self.tracks), audience="server"),
        }
        self.schema = Schema(
            tick_rate=30,
            input={"thrust": vec2(range=(-1, 1), precision=1 / 64)},
            entities={"body": kind(body, capacity=min(len(self.tracks) + 16, 60_000))},
        )

    @staticmethod
    def inputs(time: float, client: int) -> dict[str, object]:
        turn = time * (1.0 + 0.3 * client)
        return {"thrust": (math.cos(turn), math.cos(2 * turn) * (-1) ** client)}

    def on_join(self, world: World, player: int) -> None:
        start = self.tracks[0][0, 1:] if self.tracks else (2 * player, 0, 0)
        world.spawn("body", owner=player, pos=start, track=-1)

    def step(self, world: World) -> None:
        if world.is_server and self.tracks:
            self._follow(world)
        everyone = world.read("body", "pos")
        for ship, command in world.controlled("body"):
            apart = np.array(ship.pos) - everyone
            distance = np.linalg.norm(apart, axis=1, keepdims=True)
            push = (apart / distance.clip(1e-6) * (REACH - distance).clip(0)).sum(
                axis=0
            ) * SPRING
            ship.vel = (
                ship.vel + Vec3(*command.thrust) * ACCELERATION * world.dt
            ) * DRAG + (*push[:2], 0)
            ship.pos += ship.vel * world.dt

    def _follow(self, world: World) -> None:
        time = world.tick * world.dt
        wanted = set(
            np.flatnonzero((self._starts <= time) & (time <= self._ends)).tolist()
        )
        for body in world.all("body"):
            if (track := body.track) in wanted:
                wanted.remove(track)
                body.pos = _place(self.tracks[track], time)
            elif track >= 0:
                world.despawn(body)
        for track in sorted(wanted):
            world.spawn("body", track=track, pos=_place(self.tracks[track], time))


def _place(track: Array, time: float) -> Array:
    after = min(int(track[:, 0].searchsorted(time)), len(track) - 1)
    first, second = track[max(after - 1, 0)], track[after]
    share = (time - first[0]) / (second[0] - first[0] or 1)
    place: Array = first[1:] + (second[1:] - first[1:]) * share
    return place
