"""Times one frame of 1,000 remote entities into a NumPy array, beside a plain Python lerp loop,
field access and a step beside the same on plain classes, and the making of a server.
"""

import statistics
import time
import timeit

import foretick as ft
import numpy as np

COUNT, FRAMES = 1000, 3000
schema = ft.Schema(
    tick_rate=30,
    entities={"mover": ft.kind({"pos": ft.vec3(precision=0.01)}, capacity=COUNT)},
)
velocities = np.random.default_rng(1).uniform(-5, 5, (COUNT, 3))


def step(world: ft.World) -> None:
    if world.is_server:
        with world.edit("mover", "pos") as pos:
            pos += velocities * world.dt


def lerp_loop(
    before: list[list[float]], after: list[list[float]], share: float
) -> list[tuple[float, ...]]:
    return [
        (x + (to_x - x) * share, y + (to_y - y) * share, z + (to_z - z) * share)
        for (x, y, z), (to_x, to_y, to_z) in zip(before, after, strict=True)
    ]


class PlainVector:
    __slots__ = ("x", "y", "z")

    def __init__(self) -> None:
        self.x = self.y = self.z = 0.0


class PlainShip:
    __slots__ = ("hp", "pos", "vel")

    def __init__(self) -> None:
        self.hp = 0
        self.pos = PlainVector()
        self.vel = PlainVector()


class Ship(ft.Kind, capacity=100):
    pos: ft.Vec3
    vel: ft.Vec3
    hp: int = ft.integer(0, 100)


SHIPS = ft.Schema(tick_rate=30, entities=[Ship])
BY_AXIS = """
for ship in ships:
    ship.pos.x += ship.vel.x * dt
    ship.pos.y += ship.vel.y * dt
    ship.pos.z += ship.vel.z * dt
"""
BY_VECTOR = "for ship in ships: ship.pos += ship.vel * dt"


def nanoseconds(statement: str, names: dict[str, object], number: int) -> float:
    times = timeit.repeat(statement, globals=names, number=number, repeat=50)
    return min(times) / number * 1e9


def time_access() -> None:
    world = ft.Server(SHIPS, step).world
    ours = [world.spawn(Ship) for _ in range(100)]
    plain = [PlainShip() for _ in range(100)]
    for label, statement, on_plain, number in [
        ("ship.hp", "ship.hp", "ship.hp", 5000),
        ("ship.pos.x += 1", "ship.pos.x += 1", "ship.pos.x += 1", 5000),
        ("100 ships moved axis by axis", BY_AXIS, BY_AXIS, 20),
        ("100 ships moved by `pos += vel * dt`", BY_VECTOR, BY_AXIS, 20),
    ]:
        taken = nanoseconds(
            statement, {"ship": ours[0], "ships": ours, "dt": 0.1}, number
        )
        least = nanoseconds(
            on_plain, {"ship": plain[0], "ships": plain, "dt": 0.1}, number
        )
        print(f"{label}: {taken:.0f} ns, which is {taken / least:.1f} times __slots__")
    making = nanoseconds("ft.Server(SHIPS, step)", globals(), 10)
    print(f"making a Server: {making / 1e6:.2f} ms")


def main() -> None:
    server, client = ft.Server(schema, step), ft.Client(schema, step)
    for _ in range(COUNT):
        server.world.spawn("mover")
    packets: list[bytes] = []
    connection = server.accept(packets.append)
    now = 0.0
    client.transport = lambda packet: connection.receive(packet, now)
    before, after = velocities.tolist(), (2 * velocities).tolist()
    times = []
    for frame in range(FRAMES):
        now = frame / 60
        server.update(now)
        marks = [time.perf_counter()]
        while packets:
            client.receive(packets.pop(0), now)
        marks.append(time.perf_counter())
        client.update(now=now)
        drawn = client.read("mover", "pos")
        marks.append(time.perf_counter())
        lerp_loop(before, after, 0.5)
        times.append(np.diff([*marks, time.perf_counter()]) * 1e6)
    assert drawn.shape == (COUNT, 3) and np.allclose(
        drawn, server.world.read("mover", "pos"), atol=1
    )
    # Pairs of frames, since every other one has a tick in it.
    pairs = np.array(times[FRAMES // 10 :]).reshape(-1, 2, 3).mean(axis=1)
    decode, ours, plain = (statistics.median(column) for column in pairs.T)
    print(
        f"update and read: {ours:.1f} µs a frame, and {decode:.1f} µs to decode its packets"
    )
    print(
        f"a plain lerp loop: {plain:.1f} µs, which is {plain / ours:.1f} times as long"
    )


if __name__ == "__main__":
    main()
    time_access()
