"""A predicted match over real sockets, with a bad link in between."""

import foretick as ft


class Command(ft.Record):
    move: ft.Vec2 = ft.vec2(range=(-1, 1))


class Ship(ft.Kind):
    pos: ft.Vec2 = ft.vec2()


def step(world: ft.World[Command]) -> None:
    for ship, command in world.controlled(Ship):
        ship.pos += command.move * 6 * world.dt


schema = ft.Schema(tick_rate=30, input=Command, entities=[Ship])
server = ft.Server(schema, step, on_join=lambda world, p: world.spawn(Ship, owner=p))
client = ft.Client(schema, step)
ft.connect_udp(client, port=ft.listen_udp(server).port, link="lossy")

for _ in range(120):
    server.update()
    client.update(Command(move=ft.Vec2(1, 0)))
    truth = server.world.all(Ship)
    for ship in client.view(Ship):
        print("draw a ship at", ship.pos, "while the server has", truth[0].pos)
    client.wait(1 / 60)
