"""Written by `foretick schema`. Change the schema's document, not this."""

import foretick as ft


class Command(ft.Record):
    thrust: ft.Vec2 = ft.vec2(range=(-1, 1), precision=0.015625)
    aim: float = ft.angle(precision=0.01, latched=True)
    fire: bool = ft.button()
    beam: bool = ft.button()
    dash: bool = ft.button()


class Ship(ft.Kind, name="ship", capacity=8):
    pos: ft.Vec2 = ft.vec2(watch_precision=0.01, position=True)
    vel: ft.Vec2 = ft.vec2(watch_precision=0.1)
    aim: float = ft.angle(precision=0.01)
    hp: int = ft.integer(0, 3, watched=True)
    kills: int = ft.integer(0, 9999)
    wait: int = ft.integer(0, 255, audience="owner")
    dash: ft.RootMotion = ft.root_motion(audience="owner")


class Shot(ft.Kind, name="shot", capacity=22):
    pos: ft.Vec2 = ft.vec2(watch_precision=0.01, position=True)
    heading: float = ft.angle(precision=0.01)
    ship: int | None = ft.entity()


class Ball(ft.Kind, name="ball", capacity=1, predict="everyone"):
    pos: ft.Vec2 = ft.vec2(position=True)
    vel: ft.Vec2 = ft.vec2()


class Score(ft.Kind, name="score", predict="nobody"):
    goals: list[int] = ft.array(ft.integer(0, 9999, watched=True), 2)
    mirrored: bool = ft.boolean()


class Kill(ft.Record, name="kill"):
    by: int | None = ft.entity()
    victim: int | None = ft.entity()


class Level(ft.Record, name="level"):
    number: int = ft.integer(1, 9999)


class Pause(ft.Record, name="pause"):
    on: bool = ft.boolean()


class Beam(ft.Record, name="beam"):
    from_: ft.Vec2 = ft.vec2(precision=0.015625)
    to: ft.Vec2 = ft.vec2(precision=0.015625)


class Spark(ft.Record, name="spark"):
    at: ft.Vec2 = ft.vec2(precision=0.015625)


schema = ft.Schema(
    tick_rate=30,
    input=Command,
    entities=[Ship, Shot, Ball],
    singletons=[Score],
    messages=[Kill, Level, Pause],
    effects=[Beam, Spark],
)
