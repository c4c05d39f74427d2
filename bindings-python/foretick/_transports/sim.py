"""A bad network, and a whole match on simulated time."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from .. import _core
from .._engine.client import Client
from .._engine.records import Given
from .._engine.server import Connection, Server
from .._errors import FileError, wrong

#: A profile, a trace, a profile's name, or the path of a trace.
LinkLike = _core.LinkProfile | _core.Trace | str | os.PathLike[str]


def profile_of(link: LinkLike) -> _core.LinkProfile:
    if isinstance(link, _core.LinkProfile):
        return link
    if isinstance(link, _core.Trace):
        return _core.LinkProfile(trace=link)
    if not isinstance(link, str | os.PathLike):
        raise wrong("a link", "a LinkProfile, a Trace, a name or a path", link)
    names = _core.LinkProfile.names()
    if isinstance(link, str) and link in names:
        return _core.LinkProfile.named(link)
    if not os.path.exists(link):
        raise FileError(
            f"{os.fspath(link)} is neither a file nor one of {', '.join(names)}"
        )
    return _core.LinkProfile(trace=_core.Trace.read(link))


class Link:
    """One direction of a bad network. The same seed gives the same faults."""

    def __init__(self, profile: LinkLike = "perfect", seed: int = 1) -> None:
        self._core = _core.Link(profile_of(profile), seed)

    def set_profile(self, profile: LinkLike) -> None:
        """Changes the link for packets sent from now on."""
        self._core.set_profile(profile_of(profile))

    def send(self, packet: bytes, now: float | None = None) -> None:
        """Puts a packet on its way."""
        self._core.send(memoryview(packet).tobytes(), now)

    def deliver(
        self, to: Callable[[bytes, float], object], now: float | None = None
    ) -> None:
        """Hands over each packet that has arrived by `now`, with when it did."""
        while arrived := self._core.receive(now):
            to(*arrived)

    @property
    def next_arrival(self) -> float | None:
        """When the next packet arrives."""
        return self._core.next_arrival()

    @property
    def queue_delay(self) -> float:
        """How long the last packet that it took had to wait for the bandwidth."""
        return self._core.queue_delay()

    def lose_next(self, packets: int) -> None:
        """Loses the next so many packets, whatever the profile."""
        self._core.lose_next(packets)

    def stats(self) -> dict[str, int]:
        """The `packets` and `bytes` that were sent, how many were `lost`, and the `largest`."""
        return self._core.stats()


@dataclass(eq=False, slots=True)
class Seated:
    """One client of a `Match`, with all that lies between it and the server."""

    client: Client
    up: Link = field(repr=False)
    down: Link = field(repr=False)
    connection: Connection = field(repr=False)
    #: The match's time of its next frame. Put it off to freeze the client.
    next_frame: float
    #: What its next frames are given.
    input: Given = None
    #: The time from one frame to the next.
    frame: float = 1 / 60


class Match:
    """A server and its clients on simulated time, to test a game without sockets or waiting.

    Its `seed` stands in for those that the server's settings left out.
    """

    def __init__(self, server: Server, seed: int = 1) -> None:
        self.server = server
        #: The match's time, from zero.
        self.now = 0.0
        self._seed = 1000 * seed
        server._core.seed_simulation(seed)
        self._seats: list[Seated] = []

    def __repr__(self) -> str:
        return f"<Match at {self.now:.3f} s with {len(self._seats)} clients>"

    def join(self, client: Client, link: LinkLike = "perfect") -> Seated:
        """Adds a client behind a link."""
        profile, seed = profile_of(link), self._seed + 2 * len(self._seats)
        up, down = Link(profile, seed), Link(profile, seed + 1)
        client._is_simulated = True
        client.transport = lambda packet: up.send(packet, self.now)
        connection = self.server.accept(lambda packet: down.send(packet, self.now))
        self._seats.append(Seated(client, up, down, connection, self.now))
        return self._seats[-1]

    def run(
        self,
        seconds: float,
        on_frame: Callable[[Seated], object] | None = None,
        *,
        on_tick: Callable[[], object] | None = None,
    ) -> None:
        """Plays for that long. `on_frame` follows each frame of any client, and `on_tick` each tick."""
        if not 0 <= seconds < math.inf:
            raise wrong("the duration", "zero or more seconds", seconds)
        end = self.now + seconds
        while True:
            frames = [
                None if seat.client.closed else seat.next_frame for seat in self._seats
            ]
            self.now, turn = _core.next_turn(
                self.now, end, self.server.next_tick_at, frames
            )
            if turn is None:
                return
            if turn >= 0:
                seat = self._seats[turn]
                seat.next_frame = self.now + max(seat.frame, 1e-6)
                seat.down.deliver(seat.client.receive, self.now)
                seat.client.update(seat.input, now=self.now)
                if on_frame:
                    on_frame(seat)
            else:
                for seat in self._seats:
                    seat.up.deliver(seat.connection.receive, self.now)
                self.server.update(self.now)
                if on_tick:
                    on_tick()
