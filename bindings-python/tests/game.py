"""A small game for the tests."""

import foretick as ft

schema = ft.Schema(
    tick_rate=30,
    input={"move": ft.vec2(), "aim": ft.angle(latched=True), "fire": ft.button()},
    entities={
        "ship": {"pos": ft.vec2(position=True), "hp": ft.integer(0, 100, watched=True)},
        "rock": ft.kind(
            {"pos": ft.vec2(position=True), "size": ft.integer(0, 9)}, capacity=80
        ),
    },
    singletons={"score": {"goals": ft.array(ft.integer(0, 99), 2)}},
    messages={"chat": {"text": ft.text(16)}},
    effects={"boom": {"at": ft.vec2()}},
)


def move(world):
    for ship, command in world.controlled("ship"):
        ship.pos += command.move * 6 * world.dt


def on_join(world, player):
    world.spawn("ship", owner=player, hp=100)


def start(step=move, link="clean", clients=1, **options):
    """A match that has run for a second, and its seats."""
    match = ft.Match(ft.Server(schema, step, **{"on_join": on_join, **options}))
    seats = [match.join(ft.Client(schema, step), link) for _ in range(clients)]
    match.run(1)
    return match, *seats


def events(match, seat, seconds, of=ft.Event):
    seen = []
    match.run(seconds, lambda it: seen.extend(it.client.events if it is seat else ()))
    return [event for event in seen if isinstance(event, of)]
