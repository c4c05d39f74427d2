"""Classes, and lists, optionals and records in entities."""

import copy
import random
from typing import Annotated, ClassVar, Literal

import foretick as ft
import pytest


class Command(ft.Record):
    loot: bool = ft.button()


class Item(ft.Record):
    count: Annotated[int, ft.integer(1, 999)]
    at: ft.Vec2
    sort: "Literal['a', 'b']"
    tags: list[int] = ft.list(ft.integer(0, 9), 3)


class Hero(ft.Kind, capacity=4):
    HEAVY: ClassVar[int] = 5
    bag: list[Item] = ft.list(Item, 8, watched=True)
    hand: Item | None = ft.optional(Item)
    debt: int = ft.int64(name="in debt")

    def is_laden(self):
        return len(self.bag) >= self.HEAVY


class Book(ft.Record):
    title: str = ft.text(5000)
    best: Item
    pages: bytes = ft.bytes(2 << 20)


schema = ft.Schema(
    tick_rate=30, input=Command, entities=[Hero], messages=[Book], effects=[Item]
)


def step(world):
    for hero, command in world.controlled(Hero):
        if command.loot:
            hero.bag[1].count += 1
            world.effect(hero, hero.bag[1])


@pytest.fixture
def hero():
    return ft.Server(schema, step).world.spawn(
        Hero(bag=[Item(count=count) for count in (1, 2, 3)])
    )


def test_a_class_stands_for_its_name_and_gives_entities_its_methods():
    match = ft.Match(
        ft.Server(
            schema,
            step,
            on_join=lambda world, player: world.spawn(Hero, owner=player, bag=[{}] * 5),
        )
    )
    seat = match.join(ft.Client(schema, step), "lossy")
    match.run(2)
    seat.input, seen = Command(loot=True), []
    match.run(1, lambda it: seen.extend(it.client.events))
    (drawn,) = seat.client.view(Hero)
    assert (
        isinstance(drawn, Hero)
        and drawn.is_laden()
        and seat.client.view("Hero") == [drawn]
    )
    assert [it.read(Item) for it in seen if isinstance(it, ft.Effect)] == [
        Item(count=2)
    ]
    assert [it.path for it in seen if isinstance(it, ft.Changed)] == ["bag[1].count"]
    assert seat.client.stats().corrections == 0
    with pytest.raises(ft.ReadOnlyError):
        drawn.bag.pop()
    with pytest.raises(ft.UnknownNameError, match="did you mean 'count'"):
        drawn.bag[0].cuont = 1
    match.server.world.all(Hero)[0].bag[4].at.y = 3
    match.run(1, lambda it: seen.extend(it.client.events))
    assert [it.path for it in seen if isinstance(it, ft.Mispredicted)] == [
        "bag[4].at.y"
    ]


def test_a_list_and_its_items_behave_as_plain_ones_do(hero):
    plain, dice = copy.deepcopy(hero.bag), random.Random(1)
    held = [(hero.bag[0], plain[0])]
    changes = [
        lambda bag, at, new: bag.append(new),
        lambda bag, at, new: bag.insert(at - 2, new),
        lambda bag, at, new: bag.extend([new]),
        lambda bag, at, new: bag.pop(at),
        lambda bag, at, new: bag.remove(bag[at]),
        lambda bag, at, new: bag.insert(0, bag.pop(at)),
        lambda bag, at, new: bag.__setitem__(at, new),
        lambda bag, at, new: bag.__setitem__(slice(at, 1), [new]),
        lambda bag, at, new: bag.__delitem__(slice(at, None, 2)),
        lambda bag, at, new: bag.sort(key=lambda item: item.count),
        lambda bag, at, new: bag.reverse(),
    ]
    for turn in range(900):
        at = dice.randrange(len(plain) or 1)
        change = dice.choice(
            changes[:3] if not plain else changes[3:7] if len(plain) == 8 else changes
        )
        change(hero.bag, at, Item(count=turn + 4, tags=[turn % 9]))
        change(plain, at, Item(count=turn + 4, tags=[turn % 9]))
        held = [*held[-5:], *zip(hero.bag[at:][:1], plain[at:][:1], strict=True)]
        for item in dice.choice(held):
            item.at.x += 1
        assert hero.bag == plain and all(live == same for live, same in held)
    hero.bag = [item for item in hero.bag if item.count % 2]
    assert hero.bag == [item for item in plain if item.count % 2]


def test_an_optional_is_none_or_a_value(hero):
    assert hero.hand is None
    hero.hand = hero.bag.pop()
    hero.hand.tags.append(7)
    dropped, hero.hand = hero.hand, None
    assert (hero.hand, dropped) == (None, Item(count=3, tags=[7]))


def test_a_mistake_names_its_field_and_changes_nothing(hero):
    before = copy.deepcopy(hero.bag)
    for change, text in [
        (lambda: hero.bag.extend([Item()] * 6), "Hero.bag has room for 8 items, not 9"),
        (
            lambda: setattr(hero, "bag", [Item(), Item(tags=[1] * 4)]),
            "Hero.bag.tags has room for 3",
        ),
        (lambda: hero.bag.append({"sort": "c"}), "Hero.bag.sort must be"),
        (
            lambda: setattr(hero, "debt", 2**63),
            "Hero.debt must be a signed whole number of 64 bits",
        ),
    ]:
        with pytest.raises(ft.InvalidValueError, match=text):
            change()
    assert hero.bag == before


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({"__annotations__": {"hp": int}}, "needs a description"),
        ({"__annotations__": {"hp": int}, "hp": 100}, "must be a field"),
        ({"hp": ft.real()}, "needs a type annotation"),
    ],
)
def test_a_class_that_says_too_little_is_refused(body, text):
    with pytest.raises(ft.SchemaError, match=f"Ship.hp {text}"):
        type("Ship", (ft.Kind,), body)


def test_a_big_message_goes_both_ways_and_one_past_the_limit_is_refused():
    book = Book(
        title="é" * 2500, best=Item(tags=[1]), pages=random.Random(1).randbytes(600_000)
    )
    match = ft.Match(
        ft.Server(
            schema,
            step,
            on_message=lambda world, player, it: world.send(player, it.read(Book)),
        )
    )
    client, heard, shown = (
        match.join(ft.Client(schema, step), "clean").client,
        [],
        set(),
    )
    with pytest.raises(
        ft.InvalidValueError, match="Book was not sent: it has 1048577 bytes"
    ):
        client.send(Book(pages=bytes(2**20 + 1)))
    client.send(book)
    match.run(
        12,
        lambda _: heard.extend(client.events),
        on_tick=lambda: shown.add(match.server.progress(0)),
    )
    assert [it.values for it in heard if isinstance(it, ft.Message)] == [book]
    assert len(shown) > 10
