"""pymunk under rollback: a player pushes over a stack of crates, headless over a lossy link."""

import foretick as ft
import pymunk


class Command(ft.Record):
    push: float = ft.real(range=(-1, 1))


class Crate(ft.Kind, predict="everyone"):
    pos: ft.Vec2 = ft.vec2()
    turn: float = ft.angle()
    vel: ft.Vec2 = ft.vec2()
    spin: float = ft.real()


schema = ft.Schema(tick_rate=30, input=Command, entities=[Crate])


def build_scenery() -> pymunk.Space:
    """Ten kilometres of ground. It is built once, and is never stepped."""
    space = pymunk.Space()
    for x in range(-5000, 5000, 10):
        space.add(pymunk.Segment(space.static_body, (x, -1), (x + 10, -1), 1))
    return space


SCENERY = build_scenery()


def add_ground(space: pymunk.Space, crates: list[Crate]) -> None:
    """Copies the ground that the crates can reach, so that a step costs the same in a level of any size."""
    boxes = (pymunk.BB.newForCircle((it.pos.x, it.pos.y), 2) for it in crates)
    near = {it for box in boxes for it in SCENERY.bb_query(box, pymunk.ShapeFilter())}
    for a, b in sorted((it.a, it.b) for it in near if isinstance(it, pymunk.Segment)):
        ground = pymunk.Segment(space.static_body, a, b, 1)
        ground.friction = 0.7
        space.add(ground)


def step(world: ft.World[Command]) -> None:
    for own, command in world.controlled(Crate):
        own.vel.x += 40 * command.push * world.dt

    # A rollback cannot bring back the contacts that an engine remembers, so each step has a new space.
    space = pymunk.Space()
    space.gravity, space.iterations, space.collision_slop = (0, -9.81), 30, 0.01
    # The result depends on the order, and only an order by state is the same on both sides.
    crates = sorted(world.all(Crate), key=lambda crate: tuple(crate.pos))
    add_ground(space, crates)
    bodies = [pymunk.Body() for _ in crates]
    for crate, body in zip(crates, bodies, strict=True):
        body.position, body.angle = (crate.pos.x, crate.pos.y), crate.turn
        body.velocity, body.angular_velocity = (crate.vel.x, crate.vel.y), crate.spin
        box = pymunk.Poly.create_box(body, (1, 1))
        box.mass, box.friction = 1, 0.7
        space.add(body, box)

    # pymunk pushes overlapping bodies apart only in the step after the one that finds them.
    for _ in range(4):
        space.step(world.dt / 4)

    for crate, body in zip(crates, bodies, strict=True):
        crate.pos, crate.turn = ft.Vec2(*body.position), body.angle
        crate.vel, crate.spin = ft.Vec2(*body.velocity), body.angular_velocity


def main() -> None:
    server = ft.Server(
        schema,
        step,
        on_join=lambda world, player: world.spawn(Crate, owner=player, pos=(-3, 0.5)),
    )
    *_, top = (server.world.spawn(Crate, pos=(0, 0.5 + level)) for level in range(5))
    match = ft.Match(server)
    seat = match.join(ft.Client(schema, step), "lossy")
    match.run(2)
    height, before = top.pos.y, seat.client.stats().corrections
    seat.input = Command(push=1)
    match.run(3)
    corrections = seat.client.stats().corrections - before
    print(
        f"the top crate fell from {height:.1f} m to {top.pos.y:.1f} m, with {corrections} corrections"
    )


if __name__ == "__main__":
    main()
