"""Only type-checked. Each line that says so has a mistake to find."""

from typing import Literal

import foretick as ft


class Command(ft.Record):
    move: ft.Vec2 = ft.vec2()
    fire: bool = ft.button()


class Item(ft.Record):
    count: int = ft.integer(0, 9)


class Ship(ft.Kind, capacity=8):
    pos: ft.Vec2 = ft.vec2()
    team: Literal["red", "blue"] = ft.choice(["red", "blue"])
    bag: list[Item] = ft.list(Item, 9)
    hand: Item | None = ft.optional(Item)


def step(world: ft.World[Command]) -> None:
    for ship, command in world.controlled(Ship):
        ship.pos += command.move * world.dt
        ship.bag.append(Item(count=ship.id))
        world.send(ship, Item(count=world.owner(ship) or 0))
        print(ship.pso)  # wrong
        ship.psa = ft.Vec2()  # wrong
        ship.team = "green"  # wrong
        print(command.jump)  # wrong
        ship.bag[0].count = "three"  # wrong
        print(ship.hand.count)  # wrong
    world.spawn(Ship(team="red"), owner=0).pos.x = 1
    world.spawn(Ship(pos=3))  # wrong
    world.spawn(Ship(hp=3))  # wrong
    world.all("Ship")[0].anything = 1


schema = ft.Schema(tick_rate=30, input=Command, entities=[Ship], messages=[Item])
step(ft.Server(schema, step).world)
client = ft.Client(schema, step)
client.update(Command(fire=True))
print(client.view(Ship)[0].poss)  # wrong
for event in client.events:
    if isinstance(event, ft.Message) and (item := event.read(Item)):
        print(item.count + 1)
        print(item.cuont)  # wrong
