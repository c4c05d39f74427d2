"""Two heroes, a moving lift and grenades, played headless over a lossy link."""

import foretick as ft

GRAVITY, RUN, JUMP, BLAST = 20.0, 4.0, 9.0, 5.0
FUSE, LIFT_STOPS = 30, 300  # ticks


class Command(ft.Record):
    run: float = ft.real(range=(-1, 1))
    jump: bool = ft.button()
    throw: bool = ft.button()


class Body(ft.Kind):
    pos: ft.Vec2 = ft.vec2()
    vel: ft.Vec2 = ft.vec2()


class Hero(Body):
    grounded: bool = ft.boolean()
    hp: int = ft.integer(0, 100)


class Grenade(Body):
    fuse: int = ft.integer(0, FUSE)


class Lift(ft.Kind):
    pos: ft.Vec2 = ft.vec2()
    speed: float = ft.real()


class Boom(ft.Record):
    at: ft.Vec2 = ft.vec2()


# Every client predicts a singleton, so a rider and the lift are at the same tick.
schema = ft.Schema(
    tick_rate=30,
    input=Command,
    entities=[Hero, Grenade],
    singletons=[Lift],
    effects=[Boom],
)


def step(world: ft.World[Command]) -> None:
    lift = world.singleton(Lift)
    if abs(lift.pos.x) > 2 and lift.pos.x * lift.speed > 0:
        lift.speed = -lift.speed
    carry = lift.speed * world.dt if world.tick < LIFT_STOPS else 0.0
    lift.pos.x += carry

    for hero, command in world.controlled(Hero):
        over_lift = abs(hero.pos.x - lift.pos.x) < 1.5 and hero.pos.y >= lift.pos.y
        floor = lift.pos.y if over_lift else 0.0
        if hero.grounded:
            hero.pos.x += carry if over_lift else 0.0
            hero.vel = ft.Vec2(command.run * RUN, JUMP if command.jump else 0.0)
        hero.vel.y -= GRAVITY * world.dt
        hero.pos += hero.vel * world.dt
        hero.grounded = hero.pos.y <= floor
        if hero.grounded:
            hero.pos.y, hero.vel.y = floor, 0.0
        if command.throw:
            world.spawn(
                Grenade(pos=hero.pos, vel=ft.Vec2(1, 6), fuse=FUSE),
                owner=world.owner(hero),
            )

    for grenade in world.each(Grenade):
        grenade.vel.y -= GRAVITY * world.dt
        grenade.pos += grenade.vel * world.dt
        grenade.pos.y = max(grenade.pos.y, 0.0)
        grenade.fuse -= 1
        if grenade.fuse == 0:
            world.effect(grenade, Boom(at=grenade.pos))
            for hero in world.each(Hero):  # on a client, only its own
                away = hero.pos - grenade.pos
                if away.length() < BLAST:
                    hero.vel = ft.Vec2(3 if away.x > 0 else -3, 6)
                    hero.grounded, hero.hp = False, hero.hp - 25
            world.despawn(grenade)


def on_join(world: ft.World, player: int) -> None:
    pos = world.singleton(Lift).pos if player == 0 else ft.Vec2(2, 0)
    world.spawn(Hero(pos=pos, hp=100), owner=player)


def setup(world: ft.World) -> None:
    lift = world.singleton(Lift)
    lift.pos, lift.speed = ft.Vec2(0, 1), 1.5


def script(time: float, player: int | None) -> Command:
    if player == 0:
        return Command(throw=5 < time < 5.1)
    return Command(
        jump=2 < time < 2.1, run=0.5 if 3 < time < 3.5 else 0, throw=8 < time < 8.1
    )


def state(entities: list[Hero]) -> list[tuple[float, float, int]]:
    return sorted((round(it.pos.x, 3), round(it.pos.y, 3), it.hp) for it in entities)


def play(link: str = "lossy", seed: int = 1) -> tuple[bool, bool, bool]:
    server = ft.Server(schema, step, on_join=on_join)
    setup(server.world)
    match = ft.Match(server, seed)
    seats = [match.join(ft.Client(schema, step), link) for _ in range(2)]
    booms = dict.fromkeys(seats, 0)

    def on_frame(seat: ft.Seated) -> None:
        seat.input = script(match.now, seat.client.player)
        booms[seat] += sum(isinstance(event, ft.Effect) for event in seat.client.events)

    match.run(4.5, on_frame)
    rider = next(seat.client for seat in seats if seat.client.player == 0)
    gap = (rider.mine(Hero)[0].pos - rider.view(Lift)[0].pos).length()
    rides = gap < 0.2 and rider.stats().corrections == 0
    match.run(9.5, on_frame)
    truth = state(server.world.all(Hero))
    equal = all(state(seat.client.view(Hero)) == truth for seat in seats)
    return rides, list(booms.values()) == [2, 2], equal


if __name__ == "__main__":
    claims = (
        "the rider has no corrections",
        "each grenade explodes once",
        "clients equal the server",
    )
    for claim, holds in zip(claims, play(), strict=True):
        print(f"{claim}: {holds}")
