"""One player's end of a match."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, Literal, overload

from .. import _core
from .._errors import NotAllowedError, only_options, wrong
from .._generated import ClientSettings, ClientStats, Disconnect, Status
from .._schema.classes import Record
from .._schema.codecs import id_of
from .._schema.schema import Schema
from .._schema.values import Values
from .._settings import Draw, Smoothing
from . import bulk, events, waiting
from .engine import Engine, Sink, fix_rules
from .records import Drawn, EntityRef, Given
from .world import K, Step, World

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

DrawMode = Literal["interpolate", "snap", "target", "lead"]
HOOKS = ("before_rollback", "after_reset")


class Client:
    """One player's end of a match. Times are seconds, and default to `time.monotonic()`.

    `before_rollback` runs when a misprediction was found and the world still holds it. `after_reset` runs
    when the world holds the server's state and the replay is to begin. `record` records all of its time, and
    `keep_last` keeps so many of its last seconds, for `recording()` and for a kill-cam.
    """

    def __init__(
        self,
        schema: Schema,
        step: Step,
        *,
        before_rollback: Step | None = None,
        after_reset: Step | None = None,
        record: Sink | None = None,
        keep_last: float | None = None,
        **settings: Unpack[ClientSettings],
    ) -> None:
        only_options(
            "Client",
            settings,
            [*ClientSettings.__annotations__, *HOOKS, "record", "keep_last"],
        )
        self._begin(
            Engine.live(schema, False, settings, record, keep_last),
            step,
            before_rollback,
            after_reset,
        )

    def _begin(
        self,
        engine: Engine,
        step: Step,
        before_rollback: Step | None,
        after_reset: Step | None,
    ) -> None:
        self._engine = engine
        self._core = engine.core
        #: The simulation. Draw from `view`, not from this.
        self.world: World = World(engine, engine.schema.tick_rate, False)
        world = self.world
        #: What happened in the last update.
        self.events: list[events.Event] = []
        #: For a transport of your own: it is given each packet for the server.
        self.transport: Callable[[bytes], object] | None = None
        self._drawn: dict[int, Drawn] = {}
        self._is_simulated = False
        engine.handle("step", step, lambda: step(world))
        engine.handle(
            "before_rollback",
            before_rollback,
            lambda: before_rollback and before_rollback(world),
        )
        engine.handle(
            "after_reset", after_reset, lambda: after_reset and after_reset(world)
        )

    def __repr__(self) -> str:
        return f"<Client {self.status}{'' if self.player is None else f' as player {self.player}'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def receive(
        self, packet: bytes | bytearray | memoryview, now: float | None = None
    ) -> None:
        """Takes a packet from the server. The closer `now` is to its arrival, the less delay is needed."""
        self._engine.require_idle("receive")
        self._core.receive(now, 0, memoryview(packet).tobytes())

    def update(
        self, input: Given = None, /, *, now: float | None = None, **fields: object
    ) -> None:
        """Runs one frame with that input, after which `events` and `view` are current.

        Fields that are left out are zero or false; with no input at all, the last one is held.
        If the step raises, its tick is undone and the match goes on.
        """
        engine = self._engine
        engine.require_idle("update")
        if now is None and self._is_simulated:
            raise NotAllowedError(
                "a Match updates its clients itself; set the seat's input instead"
            )
        if fields or input is not None:
            self._core.set_input(engine.input.pack_all(input, fields))
        failure = engine.update(now)
        self._take_events()
        try:
            self._flush()
            engine.write_recording()
        finally:
            if failure:
                raise failure

    def wait(self, seconds: float) -> None:
        """Takes packets for that long. Waiting here, and not in a sleep, gives exact arrival times."""
        waiting.wait(self._engine, _core.now() + seconds)

    async def frames(self, fps: float = 60) -> AsyncIterator[float]:
        """Under asyncio, yields the time of each frame until `close()`, and takes packets in between."""
        if not fps > 0:
            raise wrong("fps", "above zero", fps)
        due = _core.now()
        while not self.closed:
            yield _core.now()
            due = max(due + 1 / fps, _core.now())
            await waiting.wait_async(self._engine, due)

    def mispredictions(self) -> list[events.Mispredicted]:
        """After a `Mispredicted`, which names the first: all that was wrong in that tick."""
        return [
            events.Mispredicted(**details) for _, details in self._core.mispredictions()
        ]

    @overload
    def view(self, kind: type[K]) -> list[K]: ...
    @overload
    def view(self, kind: str) -> list[Drawn]: ...
    def view(self, kind: str | type[Record]) -> Any:
        """Every entity of a kind as it should be drawn in this frame. For a singleton, the one."""
        number = self._engine.record("kind", kind).number
        return [self._shown(number, id) for id in self._core.ids(number, "drawn")]

    @overload
    def mine(self, kind: type[K]) -> list[K]: ...
    @overload
    def mine(self, kind: str) -> list[Drawn]: ...
    def mine(self, kind: str | type[Record]) -> Any:
        """Those of `view` that this player owns."""
        player = self.player
        shown: list[Any] = self.view(kind)
        return [
            entity
            for entity in shown
            if player is not None and self.owner(entity) == player
        ]

    @overload
    def drawn(self, kind: type[K], entity: EntityRef | None) -> K | None: ...
    @overload
    def drawn(self, kind: str, entity: EntityRef | None) -> Drawn | None: ...
    def drawn(self, kind: str | type[Record], entity: EntityRef | None) -> Any:
        """One entity as it should be drawn, if it is in the view and of that kind."""
        number = self._engine.record("kind", kind).number
        found = self._core.find(True, id_of("the entity", entity))
        return self._shown(*found) if found and found[0] == number else None

    def read(self, kind: str | type[Record], field: str) -> bulk.Array:
        """A NumPy array of one numeric field, or of "id", with a row for each entity of `view`."""
        return bulk.read(self._engine.record("kind", kind), "drawn", field)

    def owner(self, entity: EntityRef) -> int | None:
        """The owner of an entity in the view."""
        return self._core.owner(True, id_of("the entity", entity))

    @overload
    def confirmed(self, kind: type[K], entity: EntityRef) -> K | None: ...
    @overload
    def confirmed(self, kind: str, entity: EntityRef) -> Values | None: ...
    def confirmed(self, kind: str | type[Record], entity: EntityRef) -> Any:
        """A copy of the newest state that the server sent of an entity: where to draw its ghost."""
        found: Any = self.drawn(kind, entity) or self.world.get(kind, entity)
        row = found and self._core.confirmed(found._record.number, found.id)
        return found._record.unpack(row) if found and row else None

    def send(
        self,
        message: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """Sends a message to the server, reliably and in order. Big ones have an order of their own."""
        self._engine.require_idle("send")
        record, row = self._engine.packed("message", message, values, fields)
        self._core.send_to_server(record.number, row)

    def progress(self) -> events.Progress | None:
        """How much has arrived of the big message that is coming in, if one is."""
        figures = self._core.progress()
        return events.Progress(**figures) if figures else None

    def set_draw(self, kind: str | type[Record], draw: Draw | DrawMode) -> None:
        """Chooses how remote entities of a kind are drawn."""
        number = self._engine.record("kind", kind).number
        self._core.set_draw(number, draw if isinstance(draw, Draw) else Draw(draw))

    def set_entity_draw(self, entity: EntityRef, draw: Draw | DrawMode | None) -> None:
        """Chooses how one remote entity is drawn, or with None leaves that to its kind again."""
        self._core.set_entity_draw(
            id_of("the entity", entity), Draw(draw) if isinstance(draw, str) else draw
        )

    def set_prediction(self, on: bool) -> None:
        """While off, predicted entities and their effects are shown like remote ones: a round trip late."""
        self._core.set_prediction(on)

    def set_smoothing(self, smoothing: Smoothing) -> None:
        """Changes how corrections are hidden."""
        self._core.set_smoothing(smoothing)

    @property
    def status(self) -> Status:
        """Where the connection stands."""
        return self._core.status()[0]

    @property
    def player(self) -> int | None:
        """Its player, while it is connected."""
        return self._core.status()[1]

    @property
    def disconnect_reason(self) -> Disconnect | None:
        """Why, while it is disconnected."""
        return self._core.status()[2]

    def server_time(self, now: float | None = None) -> float | None:
        """An estimate of `Server.time()`, if the link is equally slow both ways."""
        return self._core.server_time(now)

    @property
    def next_tick_at(self) -> float | None:
        """About when the next tick is due, for a client with no frames of its own."""
        return self._core.next_tick_at()

    @property
    def drawn_time(self) -> float | None:
        """The server's time for which remote entities were last drawn."""
        return self._core.drawn_time()

    def stats(self) -> ClientStats:
        """How the link and the prediction are doing."""
        return ClientStats(**self._core.stats())

    def recording(self) -> bytes:
        """The time of `keep_last`, and up to a quarter more, as the bytes of a file."""
        return self._core.recording()

    def reconnect(self) -> None:
        """Joins afresh, as a new player."""
        self._engine.require_idle("reconnect")
        self._core.reconnect()

    @property
    def closed(self) -> bool:
        """Whether `close()` was called."""
        return self._engine.is_closed

    def close(self) -> None:
        """Leaves the match, and closes the socket."""
        if not self.closed:
            self._engine.require_idle("close")
            self._core.close()
            self._engine.is_closed = True
            try:
                self._flush()
            finally:
                self._core.close_socket()
                self._engine.write_recording(is_last=True)

    def _take_events(self) -> None:
        taken = self._core.take_events()
        self.events = [self._event(*event) for event in taken] if taken else []

    def _flush(self) -> None:
        while polled := self._core.poll():
            if self.transport:
                self.transport(polled[1])

    def _shown(self, kind: int, id: int) -> Drawn:
        if id not in self._drawn:
            record = self._engine.records[kind]
            self._drawn[id] = record.drawn_class(record, id)
        return self._drawn[id]

    def _event(self, name: str, details: dict[str, Any]) -> events.Event:
        if "subject" in details:
            id = details.pop("subject")
            details["entity"] = self._shown(
                self._engine.record("kind", details["kind"]).number, id
            )
            if name == "despawned":
                del self._drawn[id]
        if "record" in details:
            record = self._engine.records[details.pop("record")]
            details.update(name=record.name, values=record.unpack(details.pop("row")))
        if name == "confirmed" and (
            entity := self._drawn.pop(details["predicted_id"], None)
        ):
            self._drawn[details["id"]] = entity
            entity._take_id(details["id"])
        return events.make(name, details)


fix_rules(Client, HOOKS)
