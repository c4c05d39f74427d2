"""A predicted match over real sockets, with a bad link in between."""

import foretick as ft

schema = ft.Schema(
    tick_rate=30,
    input={"move": ft.vec2(range=(-1, 1))},
    entities={"ship": {"pos": ft.vec2()}},
)


def step(world: ft.World) -> None:
    for ship, command in world.controlled("ship"):
        ship.pos += command.move * 6 * world.dt


server = ft.Server(schema, step, on_join=lambda world, player: world.spawn("ship", owner=player))
client = ft.Client(schema, step)
ft.connect_udp(client, port=ft.listen_udp(server).port, link="lossy")

for frame in range(120):
    server.update()
    client.update(move=(1, 0))
    for ship in client.view("ship"):
        if frame % 20 == 0:
            print("draw a ship at", ship.pos, "while the server has", server.world.all("ship")[0].pos)
    client.wait(1 / 60)
