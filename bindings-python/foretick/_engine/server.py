"""The authority of one match."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from .._errors import NotAllowedError, only_options, wrong
from .._generated import Disconnect, PlayerStats, ServerSettings, ServerStats
from .._schema.classes import Record
from .._schema.schema import Schema
from . import waiting
from .engine import Engine, Saved, Sink, fix_rules
from .events import Message, Progress
from .records import Entity, Given
from .world import Step, World

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Connection:
    """The server's end of one peer's transport, from `Server.accept`."""

    def __init__(
        self,
        server: Server,
        peer: int,
        send: Callable[[bytes], object],
        user: object,
        is_kept: bool,
        key: bytes | None,
    ) -> None:
        self._key = key
        self._is_kept = is_kept
        self._server = server
        self._peer = peer
        self._send = send
        #: What the transport said of it, such as who logged in.
        self.user = user

    def __repr__(self) -> str:
        return f"<Connection of player {self.player}>"

    @property
    def player(self) -> int | None:
        """Its seat, while it has one or is being offered one."""
        return self._server._core.peer_player(self._peer)

    def receive(
        self, packet: bytes | bytearray | memoryview, now: float | None = None
    ) -> None:
        """Takes a packet from the peer. A bad one changes nothing and is counted."""
        self._server._engine.require_idle("receive")
        if self._peer in self._server._connections:
            if self._key is not None:
                self._server._core.identify(self._peer, self._key)
            self._server._core.receive(now, self._peer, memoryview(packet).tobytes())
            if self._is_kept:
                self._server._core.keep_seat(self._peer)

    def close(self) -> None:
        """Says that the transport is gone, so that the player leaves without a timeout."""
        if self._server._connections.pop(self._peer, None):
            self._server._core.peer_left(self._peer)


class Server:
    """The authority of one match. Times are seconds, and default to `time.monotonic()`.

    `on_join` runs before the step of a player's first tick, `on_message` before that of the tick at which
    it was sent, and `on_leave` once they are gone. `relevance(world, player, entity, kind)` is asked about
    each entity in a player's radius: False or 0 hides it, and a larger number is sent more often.
    `record` records the match.
    """

    _saved: Saved | None = None

    def __init__(
        self,
        schema: Schema,
        step: Step,
        *,
        on_join: Callable[[World, int], object] | None = None,
        on_leave: Callable[[World, int, Disconnect], object] | None = None,
        on_message: Callable[[World, int, Message], object] | None = None,
        relevance: Callable[[World, int, Entity, str], float] | None = None,
        record: Sink | None = None,
        **settings: Unpack[ServerSettings],
    ) -> None:
        only_options(
            "Server", settings, [*ServerSettings.__annotations__, *HOOKS, "record"]
        )
        engine = self._engine = Engine.live(
            schema, True, settings, record, saved=self._saved
        )
        self._saved = None
        self._step = step
        hooks = dict(
            zip(HOOKS, (on_join, on_leave, on_message, relevance), strict=True)
        )
        self._options = {**settings, **hooks}
        core = self._core = engine.core
        self.world: World = World(engine, schema.tick_rate, True)
        world = self.world
        self._connections: dict[int, Connection] = {}
        self._peers = itertools.count()

        def hear(player: int, number: int, row: bytes) -> object:
            sort = engine.records[number]
            return on_message and on_message(
                world, player, Message(sort.name, sort.unpack(row), world.tick)
            )

        def weigh(player: int) -> None:
            assert relevance
            about = [
                (engine.records[kind].entity(id), engine.records[kind].name)
                for kind, id in core.weighed()
            ]
            core.weigh([relevance(world, player, *it) for it in about])

        engine.handle("step", step, lambda: step(world))
        engine.handle(
            "on_join", on_join, lambda player: on_join and on_join(world, player)
        )
        engine.handle(
            "on_leave",
            on_leave,
            lambda player, why: on_leave and on_leave(world, player, why),
        )
        engine.handle("on_message", on_message, hear)
        engine.handle("relevance", relevance, weigh)

    def __repr__(self) -> str:
        return f"<Server at tick {self.world.tick} with players {self.world.players()}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @classmethod
    def restore(cls, schema: Schema, step: Step, save: bytes, **options: Any) -> Self:
        """A server that goes on from a save, which may be of an earlier schema.

        It takes the options of a new one, but the tick and the seeds are the save's. Each player is still in
        the match, and gets their seat back by its `key`. One who is not back within 30 seconds leaves.
        """
        earlier = Schema.from_save(save)
        return cls._from(Saved(bytes(save), earlier, False), schema, step, options)

    @classmethod
    def _from(
        cls, saved: Saved, schema: Schema, step: Step, options: Mapping[str, Any]
    ) -> Self:
        server = cls.__new__(cls)
        server._saved = saved
        Server.__init__(server, schema, step, **options)
        return server

    def save(self) -> bytes:
        """The whole match, for `restore`. It has the secret seed and every hidden field."""
        self._engine.require_idle("save")
        return self._core.save(self._engine.schema._compiled, False)

    def hand_over(self) -> bytes:
        """A save with which clients go on where they are. The server closes, but tells nobody."""
        self._engine.require_idle("hand_over")
        save = self._core.save(self._engine.schema._compiled, True)
        self._connections.clear()
        self._core.close_socket()
        self.close()
        return save

    def __reduce__(self) -> NoReturn:
        raise NotAllowedError(
            "a server cannot be copied or pickled; use fork() or save()"
        )

    def fork(self) -> Self:
        """A copy of the match, in which every player is a bot that holds their last input."""
        schema = self._engine.schema
        return self._from(
            Saved(self.save(), schema, True), schema, self._step, self._options
        )

    def run_tick(self, inputs: Mapping[int, Given] | None = None) -> None:
        """Runs exactly one tick, whatever the time. `inputs` are given to those bots first."""
        self._engine.require_idle("run_tick")
        for bot, given in (inputs or {}).items():
            self.set_bot_input(bot, given)
        failure = self._engine.update(None, is_one_tick=True)
        self._engine.write_recording()
        if failure:
            raise failure

    def set_time_scale(self, scale: float) -> None:
        """Sets the pace of the match, from 0 to 4 times real time. It changes about a round trip later.

        Zero is a pause: the step is not run, but hooks are, messages flow, and players join and leave.
        """
        self._core.set_time_scale(scale)

    @property
    def time_scale(self) -> float:
        """The pace that was last set, as it was rounded."""
        return self._core.time_scale()

    def accept(
        self,
        send: Callable[[bytes], object],
        *,
        user: object = None,
        keep_seat: bool = False,
        key: str | None = None,
    ) -> Connection:
        """Opens a connection for a transport of your own. `send` is given each packet for that peer.

        With `keep_seat`, its player stays through any silence until the connection is closed, and a client
        that joins on it gets their entities back. `key` is what the game knows the player by, such as their
        account: in a restored match, they get back the seat with that key.
        """
        self._engine.require_idle("accept")
        if self._core.fileno() is not None:
            raise NotAllowedError(
                "accept is not allowed on a server that listens on UDP"
            )
        if not callable(send):
            raise wrong("send", "a function", send)
        if not isinstance(key, str | None):
            raise wrong("key", "text", key)
        encoded = None if key is None else key.encode()
        connection = Connection(self, next(self._peers), send, user, keep_seat, encoded)
        self._connections[connection._peer] = connection
        return connection

    def update(self, now: float | None = None) -> None:
        """Runs the ticks that are due. If the game raises, that work is undone and the match goes on."""
        self._engine.require_idle("update")
        failure = self._engine.update(now)
        try:
            self.flush()
            self._engine.write_recording()
        finally:
            if failure:
                raise failure

    def flush(self) -> None:
        """Sends the packets that wait. `update` does this too."""
        self._engine.require_idle("flush")
        failures = []
        while True:
            try:
                if not (polled := self._core.poll()):
                    break
                if connection := self._connections.get(polled[0]):
                    connection._send(polled[1])
            except Exception as error:
                failures.append(error)
                if self._core.fileno() is not None:
                    break
        if failures:
            raise failures[0]

    def wait(self) -> None:
        """Takes packets until the next tick is due."""
        waiting.wait(self._engine, self.next_tick_at or 0)

    async def run(self, on_error: Callable[[Exception], object] | None = None) -> None:
        """Ticks under asyncio until `close()`. Errors go to `on_error`, or else to the loop's handler."""
        while not self.closed:
            try:
                self.update()
            except Exception as error:
                (on_error or waiting.report)(error)
            await waiting.wait_async(self._engine, self.next_tick_at or 0)

    @property
    def next_tick_at(self) -> float | None:
        """When the next tick is due."""
        return self._core.next_tick_at()

    def time(self, now: float | None = None) -> float:
        """The match's own time: tick `n` is due at `n` tick lengths."""
        return self._core.server_time(now) or 0.0

    def connection(self, player: int) -> Connection | None:
        """The connection from `accept` that is in a player's seat."""
        peer = self._core.player_peer(player)
        return None if peer is None else self._connections.get(peer)

    def add_bot(self) -> int:
        """Seats a player who has no connection. `on_join` runs next tick, and `kick` removes them."""
        return self._core.add_bot()

    def set_bot_input(self, bot: int, input: Given = None, /, **fields: object) -> None:
        """Gives a bot's input, as `Client.update` gives a player's. It is held from the next tick on."""
        self._core.set_bot_input(bot, self._engine.input.pack_all(input, fields))

    def send_as_bot(
        self,
        bot: int,
        message: str | type[Record] | Record,
        values: Given = None,
        /,
        **fields: object,
    ) -> None:
        """Has a bot send a message, as `Client.send` does. `on_message` hears it before the next step."""
        self._engine.require_idle("send_as_bot")
        record, row = self._engine.packed("message", message, values, fields)
        self._core.send_as_bot(bot, record.number, row)

    def kick(self, player: int) -> None:
        """Removes a player. They are told, and `on_leave` runs next tick."""
        self._core.kick(player)

    def stats(self) -> ServerStats:
        """What the server has dropped, skipped and clamped."""
        return ServerStats(**self._core.stats())

    def player_stats(self, player: int) -> PlayerStats | None:
        """One player's figures, if they are in the match."""
        figures = self._core.player_stats(player)
        return PlayerStats(**figures) if figures else None

    def progress(self, player: int) -> Progress | None:
        """How much has arrived of the big message that is coming in from a player, if one is."""
        figures = self._core.progress_of(player)
        return Progress(**figures) if figures else None

    @property
    def closed(self) -> bool:
        """Whether `close()` was called."""
        return self._engine.is_closed

    def close(self) -> None:
        """Sends the messages that wait, tells every player, and closes the socket."""
        if not self.closed:
            self._engine.require_idle("close")
            self._core.close()
            try:
                self.flush()
            finally:
                self._engine.is_closed = True
                self._core.close_socket()
                self._engine.write_recording(is_last=True)


HOOKS = ("on_join", "on_leave", "on_message", "relevance")
fix_rules(Server, HOOKS)
