"""The world, as the step and the hooks see it."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

from numpy.typing import ArrayLike

from .. import _core
from .._errors import NotAllowedError, wrong
from .._generated import Role
from .._schema.classes import Kind, Record
from .._schema.codecs import id_of
from .._schema.values import Values
from .._vectors import Quat, Vec3
from . import bulk
from .engine import Engine
from .events import Finding, finding
from .records import Entity, EntityRef, Given

K = TypeVar("K", bound=Record)
if TYPE_CHECKING:
    import typing_extensions

    Input = typing_extensions.TypeVar("Input", default=Any)
else:
    Input = TypeVar("Input")


@dataclasses.dataclass(frozen=True)
class Team:
    """The players of a team, as whom a message is for."""

    number: int

    def __post_init__(self) -> None:
        if not isinstance(self.number, int):
            raise wrong("a team", "a whole number", self.number)


@dataclasses.dataclass(frozen=True)
class Pose:
    """Where something is and which way it faces. In 2D, z is zero and the rotation is about that axis."""

    position: Vec3
    rotation: Quat


class World(Generic[Input]):
    """Entities, singletons and inputs. On the server it is the truth.

    On a client it holds what that client predicts, and all else read-only at its newest confirmed state.
    A record goes by its class or its name. As a type it takes the input's class, as in `World[Command]`.
    """

    def __init__(self, engine: Engine, tick_rate: int, is_server: bool) -> None:
        self._engine, self._core = engine, engine.core
        #: The length of a tick in seconds.
        self.dt = 1 / tick_rate
        self.is_server = is_server
        self._lists: dict[tuple[int, str], tuple[list[int], list[Any]]] = {}

    def __repr__(self) -> str:
        kinds = [
            f"{len(self.all(it.name))} {it.name}"
            for it in self._engine.records
            if it.is_kind
        ]
        return f"<World at tick {self.tick}: {', '.join(kinds)}>"

    @property
    def tick(self) -> int:
        """The tick being stepped, or outside a step the last one."""
        return self._core.tick()

    @property
    def is_replay(self) -> bool:
        """Whether this tick is also stepped at another time, so that side effects should be left out."""
        return self._core.is_replay()

    def players(self) -> list[int]:
        """The players whose input is known here: all on the server; on a client, those that it predicts."""
        return self._core.players()

    def input(self, player: int) -> Input:
        """A player's input for this tick."""
        command: Input = self._engine.input.unpack(self._core.input(player))
        return command

    def is_guess(self, player: int) -> bool:
        """Whether a player's input for this tick has not come, so that their last one stands in for it."""
        return self._core.is_guess(player)

    @overload
    def all(self, kind: type[K]) -> list[K]: ...
    @overload
    def all(self, kind: str) -> list[Entity]: ...
    def all(self, kind: str | type[Record]) -> Any:
        """Every entity of a kind, whatever its role. The oldest comes first, on every side."""
        return self._list(kind, "all")

    @overload
    def each(self, kind: type[K]) -> list[K]: ...
    @overload
    def each(self, kind: str) -> list[Entity]: ...
    def each(self, kind: str | type[Record]) -> Any:
        """The entities of a kind that this side steps."""
        return self._list(kind, "stepped")

    @overload
    def controlled(self, kind: type[K]) -> list[tuple[K, Input]]: ...
    @overload
    def controlled(self, kind: str) -> list[tuple[Entity, Input]]: ...
    def controlled(self, kind: str | type[Record]) -> Any:
        """Those of `each` whose owner's input is known here, with that input."""
        owners = [
            (entity, self.owner(entity)) for entity in self._list(kind, "controlled")
        ]
        return [
            (entity, self.input(owner)) for entity, owner in owners if owner is not None
        ]

    @overload
    def get(self, kind: type[K], entity: EntityRef | None) -> K | None: ...
    @overload
    def get(self, kind: str, entity: EntityRef | None) -> Entity | None: ...
    def get(self, kind: str | type[Record], entity: EntityRef | None) -> Any:
        """The entity, if it exists and is of that kind."""
        record = self._engine.record("kind", kind)
        found = self._core.find(False, id_of("the entity", entity))
        return record.entity(found[1]) if found and found[0] == record.number else None

    @overload
    def singleton(self, name: type[K]) -> K: ...
    @overload
    def singleton(self, name: str) -> Entity: ...
    def singleton(self, name: str | type[Record]) -> Any:
        """The singleton of that name."""
        record = self._engine.record("kind", name)
        if record.group != "singletons":
            raise wrong("the name", "a singleton's", name)
        if not (found := self._list(name, "all")):
            raise NotAllowedError(
                f"reading {record.name} is not allowed before the first snapshot"
            )
        return found[0]

    def contains(self, entity: EntityRef | None) -> bool:
        """Whether the entity exists. `entity in world` says the same."""
        return self._core.find(False, id_of("the entity", entity)) is not None

    __contains__ = contains

    def owner(self, entity: EntityRef) -> int | None:
        """The entity's owner, if it exists and has one."""
        return self._core.owner(False, id_of("the entity", entity))

    def role(self, entity: EntityRef) -> Role | None:
        """What this side does with the entity, if it exists."""
        return self._core.role(id_of("the entity", entity))

    @overload
    def spawn(
        self,
        kind: type[K] | K,
        values: Given = None,
        /,
        *,
        owner: int | None = None,
        **fields: object,
    ) -> K: ...
    @overload
    def spawn(
        self,
        kind: str,
        values: Given = None,
        /,
        *,
        owner: int | None = None,
        **fields: object,
    ) -> Entity: ...
    def spawn(
        self,
        kind: str | type[Record] | Record,
        values: Given = None,
        /,
        *,
        owner: int | None = None,
        **fields: object,
    ) -> Any:
        """Spawns an entity. In its owner's own step it is predicted, and appears at once."""
        return self._spawn(kind, owner, False, values, fields)

    @overload
    def spawn_for(
        self, owner: int, kind: type[K] | K, values: Given = None, /, **fields: object
    ) -> K: ...
    @overload
    def spawn_for(
        self, owner: int, kind: str, values: Given = None, /, **fields: object
    ) -> Entity: ...
    def spawn_for(
        self,
        owner: int,
        kind: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> Any:
        """The same as `spawn` with an `owner`."""
        return self._spawn(kind, owner, False, values, fields)

    @overload
    def spawn_local(
        self, kind: type[K] | K, values: Given = None, /, **fields: object
    ) -> K: ...
    @overload
    def spawn_local(
        self, kind: str, values: Given = None, /, **fields: object
    ) -> Entity: ...
    def spawn_local(
        self,
        kind: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> Any:
        """Spawns an entity on this client alone. It is stepped, but never sent and never rolled back."""
        return self._spawn(kind, None, True, values, fields)

    def despawn(self, entity: EntityRef) -> None:
        """Removes an entity. On a client this is a prediction, and is undone if the server disagrees."""
        self._core.despawn(id_of("the entity", entity))

    def teleport(self, entity: EntityRef) -> None:
        """Says that the entity jumped in this tick, so that nobody blends, smooths or rewinds across."""
        self._core.teleport(id_of("the entity", entity))

    def set_owner(self, entity: EntityRef, owner: int | None) -> None:
        """Gives the entity to another player, or to nobody. Only the server can."""
        self._core.set_owner(id_of("the entity", entity), owner)

    def attach(self, child: EntityRef, parent: EntityRef) -> None:
        """Puts `child`, of an attachable kind, on `parent`, and leaves it where it is.

        In the step its position and its `rotation` are measured from the parent's from now on.
        The view, a rewind and `pose` give them in the world's terms.
        """
        self._core.attach(id_of("the child", child), id_of("the parent", parent))

    def detach(self, child: EntityRef) -> None:
        """Takes `child` off its parent, if it has one, and leaves it where it is."""
        self._core.detach(id_of("the child", child))

    def parent(self, entity: EntityRef) -> int | None:
        """The id of what the entity is attached to, if it exists and is."""
        return self._core.parent(id_of("the entity", entity))

    def pose(self, entity: EntityRef) -> Pose:
        """Where the entity is in the world, through all of its parents."""
        position, rotation = self._core.pose(id_of("the entity", entity))
        return Pose(Vec3(*position), Quat(*rotation))

    def set_predict_within(self, player: int, radius: float | None) -> None:
        """Gives a player one radius in place of each kind's `predict_within`. None gives those back."""
        self._core.set_predict_within(player, radius)

    def set_predicted(self, entity: EntityRef, by_others: bool | None) -> None:
        """Has all who see an entity predict it, or none but its owner. None leaves it to `predict_within`."""
        self._core.set_predicted(
            id_of("the entity", entity), None if by_others is None else bool(by_others)
        )

    def send(
        self,
        to: Literal["all"] | int | Entity | Kind | Team,
        message: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """Sends a message to "all", a player, an entity's owner or a `Team`. On a client it does nothing."""
        record, row = self._engine.packed("message", message, values, fields)
        if not isinstance(to, int | Entity | Team) and to != "all":
            raise wrong(
                "whom a message is for", '"all", a player, an entity or a Team', to
            )
        player, entity = (
            to if isinstance(to, int) else None,
            to.id if isinstance(to, Entity) else None,
        )
        team = to.number if isinstance(to, Team) else None
        self._core.send(record.number, player, entity, team, row)

    def effect(
        self,
        entity: EntityRef | None,
        effect: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """Raises an effect. Whoever sees `entity` gets it once, however often the tick is replayed."""
        record, row = self._engine.packed("effect", effect, values, fields)
        self._core.effect(record.number, id_of("the entity", entity), None, row)

    def _teleport_counts(self, kind: str) -> list[bytes]:
        """Each entity's first cell, in the order of `all`."""
        return [entity._get(0, 1) for entity in self.all(kind)]

    def team_effect(
        self,
        team: int,
        entity: EntityRef | None,
        effect: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """As `effect`, for the players of one team alone. It is not predicted."""
        record, row = self._engine.packed("effect", effect, values, fields)
        self._core.effect(
            record.number, id_of("the entity", entity), Team(team).number, row
        )

    def set_team(self, player: int, team: int | None) -> None:
        """Puts a player in one of the server's `teams`, which are numbered from zero, or in none."""
        self._core.set_team(player, team)

    def team(self, player: int) -> int | None:
        """A player's team. Only the server knows it, so keep it in a field too if clients need it."""
        return self._core.team(player)

    def begin_level(
        self,
        message: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """Despawns every entity and announces the next level, on a server with `levels`.

        A player who has loaded it sends the same message back, which `on_message` hears once. Until then they
        are sent no entity, and their input is blank.
        """
        record, row = self._engine.packed("message", message, values, fields)
        self._core.begin_level(record.number, row)

    def is_ready(self, player: int) -> bool:
        """Whether a player has loaded the level."""
        return self._core.is_ready(player)

    @property
    def is_paused(self) -> bool:
        """Whether the match is paused at this side's tick."""
        return self._core.is_paused()

    def random(self, entity: EntityRef | None = None) -> _core.Random:
        """Numbers that are the same for this entity and tick on the server, in prediction and in replay."""
        return self._core.random(id_of("the entity", entity))

    def secret_random(self) -> "SecretRandom":
        """Numbers for loot and shuffles, which clients cannot foresee. Only the server has them."""
        return SecretRandom(self._core)

    @property
    def seed(self) -> int:
        """The seed of `random`. Give it as the setting `seed` to have this match's numbers again."""
        return self._core.seed()

    def rewind(self, player: int) -> "Past":
        """The world as `player` saw it on the frame of this tick's press. The input needs a latched field."""
        self._core.check_rewind(player)
        return Past(self, player)

    def set_focus(self, player: int, focus: Iterable[float] | None) -> None:
        """Measures relevance from `focus`; or with None, from the player's body."""
        self._core.set_focus(player, None if focus is None else tuple(Vec3(*focus)))

    def follow(self, player: int, entity: EntityRef) -> None:
        """Measures relevance for a player from an entity, as for a spectator. `set_focus` ends that."""
        self._core.follow(player, id_of("the entity", entity))

    def reveal(self, player: int, entity: EntityRef, is_revealed: bool = True) -> None:
        """Shows a player an entity at any distance, or with False leaves it to the radius again."""
        self._core.reveal(player, id_of("the entity", entity), bool(is_revealed))

    def set_radius(self, player: int, radius: float) -> None:
        """Sets how far a player sees."""
        self._core.set_radius(player, radius)

    def read(self, kind: str | type[Record], field: str) -> bulk.Array:
        """A NumPy array of one numeric field, or of "id", with a row for each entity of `all`."""
        return bulk.read(self._engine.record("kind", kind), "all", field)

    def write(self, kind: str | type[Record], field: str, values: ArrayLike) -> None:
        """Sets one numeric field from an array with a row for each entity of `each`."""
        bulk.write(self._engine.record("kind", kind), field, values)

    @contextmanager
    def edit(self, kind: str | type[Record], field: str) -> Iterator[bulk.Array]:
        """One numeric field of `each` as an array, which is written back when the `with` block ends."""
        record = self._engine.record("kind", kind)
        ids, array = (
            self._core.ids(record.number, "stepped"),
            bulk.read(record, "stepped", field),
        )
        try:
            yield array
            if ids != self._core.ids(record.number, "stepped"):
                raise NotAllowedError(
                    f"spawning or despawning a {record.name} is not allowed inside edit()"
                )
            bulk.write(record, field, array)
        finally:
            array.flags.writeable = False

    def take_finding(self) -> Finding | None:
        """The oldest finding of `check_determinism` that has not been taken."""
        found = self._core.take_finding()
        return finding(*found) if found else None

    def _spawn(
        self,
        kind: str | type[Record] | Record,
        owner: int | None,
        is_local: bool,
        values: Given,
        fields: dict[str, object],
    ) -> Any:
        record, row = self._engine.packed("kind", kind, values, fields)
        return record.entity(self._core.spawn(record.number, owner, is_local, row))

    def _list(self, kind: str | type[Record], which: str) -> list[Any]:
        record = self._engine.record("kind", kind)
        ids = self._core.ids(record.number, which)
        known, entities = self._lists.get((record.number, which), ([], []))
        if ids != known:
            entities = [record.entity(id) for id in ids]
            self._lists[record.number, which] = ids, entities
        return entities.copy()


class Past:
    """The world as one player saw it. It gives copies, each with its `id`."""

    def __init__(self, world: World, player: int) -> None:
        self._world, self._player = world, player

    @overload
    def all(self, kind: type[K]) -> list[K]: ...
    @overload
    def all(self, kind: str) -> list[Values]: ...
    def all(self, kind: str | type[Record]) -> Any:
        """Every entity of a kind that still exists."""
        return [self.get(kind, entity) for entity in self._world._list(kind, "all")]

    @overload
    def get(self, kind: type[K], entity: EntityRef | None) -> K | None: ...
    @overload
    def get(self, kind: str, entity: EntityRef | None) -> Values | None: ...
    def get(self, kind: str | type[Record], entity: EntityRef | None) -> Any:
        """The entity, if it is of that kind. It also finds one that has despawned since."""
        record = self._world._engine.record("kind", kind)
        found = self._world._core.rewound(
            self._player, record.number, id_of("the entity", entity)
        )
        return record.unpack(found[1], id=found[0]) if found else None

    @overload
    def singleton(self, name: type[K]) -> K: ...
    @overload
    def singleton(self, name: str) -> Values: ...
    def singleton(self, name: Any) -> Any:
        """The singleton of that name."""
        return self.get(name, self._world.singleton(name))


Step = Callable[[World], object]


class SecretRandom:
    """Random numbers that only the server knows. A rerun draws the same ones in each step."""

    def __init__(self, core: _core.Engine) -> None:
        self._core = core

    def fraction(self) -> float:
        """From 0 up to 1."""
        return self._core.secret_fraction()

    def between(self, low: float, high: float) -> float:
        """From `low` up to `high`."""
        return self._core.secret_between(low, high)

    def below(self, bound: int) -> int:
        """A whole number from 0 up to, but not including, `bound`."""
        return self._core.secret_below(bound)
