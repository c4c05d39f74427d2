"""Prints every packet of one match with whole-number rules and times, as its siblings do."""

import foretick as ft

schema = ft.Schema(
    tick_rate=50,
    input={"dx": ft.integer(-3, 3), "fire": ft.button()},
    entities={"walker": {"x": ft.real(), "shots": ft.integer(0, 9999)}},
    messages={"shout": {"tick": ft.integer(0, 99_999)}},
)


def step(world):
    for walker, command in world.controlled("walker"):
        walker.x += command.dx + world.random(walker).below(3)
        if command.fire:
            world.send("all", "shout", tick=world.tick + walker.shots)
            walker.shots += 1


def through(link):
    def send(packet):
        print(ms, packet.hex())
        link.send(packet, now)

    return send


def deliver(link, to):
    link.deliver(lambda packet, _: to.receive(packet, now), now)


server = ft.Server(
    schema,
    step,
    seed=0,
    on_join=lambda world, player: world.spawn("walker", owner=player),
)
seats = []
for number, link in enumerate(["lossy", "awful"]):
    client, up, down = (
        ft.Client(schema, step),
        ft.Link(link, 2 * number),
        ft.Link(link, 2 * number + 1),
    )
    client.transport = through(up)
    seats.append((client, up, down, server.accept(through(down))))
for ms in range(0, 20_000, 7):
    now = ms / 1000
    for _, up, _, connection in seats:
        deliver(up, connection)
    server.update(now)
    for client, _, down, _ in seats:
        deliver(down, client)
        client.update(dx=(ms >> 8) % 7 - 3, fire=ms % 37 == 0, now=now)
