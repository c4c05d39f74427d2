"""What a client predicts of the arena. Damage and goals are the server's, so they are not here.

The schema is written from `firmware-demo/rules/arena.json`. Lengths are metres, with y up.
"""

import contextlib
import math

import foretick as ft
from arena_schema import Ball, Beam, Command, Score, Ship, Shot, Spark
from arena_schema import schema as schema
from foretick import Vec2

FULL_HP, SHIP_RADIUS, BALL_RADIUS, GOAL_HALF_WIDTH = 3, 0.625, 0.75, 3.0
HALF_SIZE = Vec2(16, 10)
#: Each block's centre and half size.
BLOCKS = [
    (Vec2(-8, 4.5), Vec2(0.5, 2)),
    (Vec2(8, -4.5), Vec2(0.5, 2)),
    (Vec2(5, 5.5), Vec2(2, 0.5)),
    (Vec2(-5, -5.5), Vec2(2, 0.5)),
]
ACCELERATION, SHIP_DRAG, BALL_DRAG, CREEP, SPRING = 48, 0.84, 0.97, 0.1, 12
SHOT_SPEED, BEAM_RANGE, BEAM_STRIDE, COOLDOWN_TICKS = 18, 14, 0.25, 20
CURVES = [ft.Curve(0.2, [(2, 0), (3.3, 0), (4, 0)])]


def step(world: ft.World[Command]) -> None:
    # Everything meets the ships where they began the tick.
    bodies = {ship.id: ship.pos for ship in world.all(Ship) if ship.hp > 0}
    for shot in world.each(Shot):
        shot.pos += Vec2.from_angle(shot.heading) * SHOT_SPEED * world.dt
        if way_out(world, shot.pos, 0):
            world.effect(shot, Spark(at=shot.pos))
            world.despawn(shot)
    for ship, command in world.controlled(Ship):
        ship.wait, player = max(0, ship.wait - 1), world.owner(ship) or 0
        if ship.hp > 0:
            steer(
                world,
                ship,
                command,
                [pos for id, pos in bodies.items() if id != ship.id],
            )
            if command.fire:
                with contextlib.suppress(ft.TableFullError):
                    world.spawn(
                        Shot(pos=ship.pos, heading=ship.aim, ship=ship.id), owner=player
                    )
            if command.beam and ship.wait == 0:
                beam(world, ship, player)
        elif ship.wait == 0:
            ship.pos, ship.hp = (
                Vec2(12 if player % 2 else -12, player // 2 % 4 * 4 - 6),
                FULL_HP,
            )
            world.teleport(ship)
    for ball in world.each(Ball):
        roll(world, ball, list(bodies.values()))


def steer(world: ft.World, ship: Ship, command: Command, others: list[Vec2]) -> None:
    ship.aim = command.aim
    if command.dash and ship.wait == 0:
        ship.dash.start(0, ship.aim)
        ship.wait = COOLDOWN_TICKS
    ship.vel = slowed(
        ship.vel + command.thrust.limited(1) * ACCELERATION * world.dt, SHIP_DRAG
    )
    push(ship, others, 2 * SHIP_RADIUS)
    push(ship, [ball.pos for ball in world.all(Ball)], BALL_RADIUS + SHIP_RADIUS)
    dashed = ship.dash.advance(CURVES, world.dt)
    ship.pos += ship.vel * world.dt + (dashed.x, dashed.y)
    rebound(world, ship, SHIP_RADIUS, 0)


def beam(world: ft.World, ship: Ship, player: int) -> None:
    ship.wait, direction, reach = COOLDOWN_TICKS, Vec2.from_angle(ship.aim), 0.0
    ships = world.rewind(player).all(Ship)
    start = next(seen.pos for seen in ships if seen.id == ship.id)
    while reach < BEAM_RANGE and not way_out(world, start + direction * reach, 0):
        reach += BEAM_STRIDE
    for seen in ships:
        along = (seen.pos - start).dot(direction)
        is_on_line = (
            0 < along < reach
            and seen.pos.distance(start + direction * along) < SHIP_RADIUS
        )
        if seen.id != ship.id and seen.hp > 0 and is_on_line:
            reach = along
    world.effect(ship, Beam(from_=start, to=start + direction * reach))


def roll(world: ft.World, ball: Ball, ships: list[Vec2]) -> None:
    push(ball, ships, BALL_RADIUS + SHIP_RADIUS)
    ball.vel = slowed(ball.vel.limited(16), BALL_DRAG)
    ball.pos += ball.vel * world.dt
    if abs(ball.pos.x) < HALF_SIZE.x - BALL_RADIUS or abs(ball.pos.y) > GOAL_HALF_WIDTH:
        rebound(world, ball, BALL_RADIUS, 0.8)
    else:
        world.effect(ball, Spark(at=ball.pos))
        ball.pos = ball.vel = Vec2()
        world.teleport(ball)


def slowed(vel: Vec2, drag: float) -> Vec2:
    return vel * (drag if vel.length() >= CREEP else 0)


def push(body: Ship | Ball, others: list[Vec2], reach: float) -> None:
    for other in others:
        body.vel += (
            (body.pos - other).normalized()
            * SPRING
            * max(0, reach - body.pos.distance(other))
        )


def rebound(world: ft.World, body: Ship | Ball, radius: float, bounce: float) -> None:
    out = way_out(world, body.pos, radius)
    body.pos += out
    axes = zip(body.vel, out, strict=True)
    body.vel = Vec2(
        *(-bounce * speed if speed * move < 0 else speed for speed, move in axes)
    )


def way_out(world: ft.World, pos: Vec2, radius: float) -> Vec2:
    """The move that takes a body out of the walls. It is along an axis, so the body slides."""
    x, y = HALF_SIZE - (radius, radius)
    out = Vec2(max(-x, min(x, pos.x)), max(-y, min(y, pos.y))) - pos
    for centre, half in blocks(world):
        apart = pos - centre
        x, y = half.x + radius - abs(apart.x), half.y + radius - abs(apart.y)
        if x > 0 and y > 0:
            out += (
                (math.copysign(x, apart.x), 0)
                if x < y
                else (0, math.copysign(y, apart.y))
            )
    return out


def blocks(world: ft.World) -> list[tuple[Vec2, Vec2]]:
    """Every other level has them mirrored."""
    sign = -1 if any(score.mirrored for score in world.all(Score)) else 1
    return [(Vec2(centre.x, sign * centre.y), half) for centre, half in BLOCKS]
