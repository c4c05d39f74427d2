"""Plays recordings: back without the rules, or again with them. Times are seconds."""

from __future__ import annotations

import os
from typing import Any

from .. import _core
from .._errors import NotAllowedError, wrong
from .._schema.schema import Schema
from .._tools.inspect.page import framed
from .client import Client
from .engine import Engine
from .events import Finding, finding
from .world import Step, World


class Recording:
    """A match's or a client's recording, from a path or from bytes.

    One that was cut short opens up to its last whole part.
    """

    def __init__(
        self, file: str | os.PathLike[str] | bytes | bytearray | memoryview
    ) -> None:
        if isinstance(file, str | os.PathLike):
            self._core = _core.Recording.read(file)
        elif isinstance(file, bytes | bytearray | memoryview):
            self._core = _core.Recording(bytes(file))
        else:
            raise wrong("a recording", "a path or bytes", file)
        self._document, duration, is_of_client, is_cut = self._core.facts()
        #: From its first state to its last. If a client joined more than once, that of its last session.
        self.duration: float = duration
        #: Whether a client made it, and not the server.
        self.is_of_client: bool = is_of_client
        #: Whether the file ends within a part, as after a crash.
        self.is_cut: bool = is_cut

    def __repr__(self) -> str:
        return f"<Recording of {self.duration:.1f} s of a {'client' if self.is_of_client else 'match'}>"

    def _repr_html_(self) -> str:
        """The page of `foretick inspect`."""
        return framed(self._core, repr(self).strip("<>"))

    @property
    def schema(self) -> Schema:
        """The game's schema, for a program that lacks it."""
        return Schema.from_json(self._document)


def _engine(schema: Schema, recording: Recording, purpose: str) -> Engine:
    if not isinstance(recording, Recording):
        raise wrong("the recording", "a Recording", recording)
    engine = Engine(
        schema,
        lambda compiled: _core.Engine.playing(compiled, recording._core, purpose),
    )
    engine.plays_recording = True
    return engine


def _client(
    engine: Engine,
    step: Step,
    before_rollback: Step | None = None,
    after_reset: Step | None = None,
) -> Client:
    client = Client.__new__(Client)
    client._begin(engine, step, before_rollback, after_reset)
    return client


class Playback:
    """Shows a recording without the game's rules, through the usual view and events.

    It begins at its start, from the side of the client that recorded it, or else of player 0.
    """

    def __init__(self, schema: Schema, recording: Recording) -> None:
        #: The client to draw and to read events from.
        self.client: Client = _client(
            _engine(schema, recording, "playback"), lambda world: None
        )
        self._core = self.client._core

    @classmethod
    def kill_cam(cls, client: Client, duration: float) -> Playback:
        """What a client with `keep_last` has kept, from so long before now. Its own match goes on."""
        playback = cls(client._engine.schema, Recording(client.recording()))
        playback._core.play("cue", duration)
        return playback

    def advance(self, elapsed: float) -> None:
        """Runs a frame that is `elapsed` later, with all events on the way. Below zero, it seeks."""
        self._frame("advance", elapsed)

    def seek(self, time: float) -> None:
        """Runs a frame at that time. Every entity is reported as despawned, and then as spawned."""
        self._frame("seek", time)

    def set_player(self, player: int) -> None:
        """Shows it from that player's side: what is theirs is `mine`, and their messages come. It seeks."""
        self._frame("set_player", player)

    @property
    def time(self) -> float:
        """The time of the last frame, from zero to the `duration`."""
        return self._core.play("", None)[0]

    @property
    def duration(self) -> float:
        """As `Recording.duration`."""
        return self._core.play("", None)[1]

    def input(self, player: int) -> Any:
        """In a match's recording, the input of a player who is in the tick that is being drawn, or None."""
        row = self._core.played_input(player)
        return None if row is None else self.client._engine.input.unpack(row)

    def _frame(self, action: str, value: float) -> None:
        self._core.play(action, value)
        self.client._take_events()


class Replay:
    """Plays a client's recording through the rules, which gives the very frames that the player saw."""

    def __init__(
        self,
        schema: Schema,
        step: Step,
        recording: Recording,
        *,
        before_rollback: Step | None = None,
        after_reset: Step | None = None,
    ) -> None:
        #: The client to draw and to read events from.
        self.client: Client = _client(
            _engine(schema, recording, "replay"), step, before_rollback, after_reset
        )
        #: How many frames have run.
        self.frames: int = 0
        #: The first frame, counted from 1, that was drawn otherwise than when it was recorded.
        self.first_difference: int | None = None

    def next_frame(self) -> bool:
        """Runs the next frame, as `Client.update` did. Returns False if there is none."""
        engine = self.client._engine
        if engine.is_working:
            raise NotAllowedError("next_frame is not allowed inside a step or a hook")
        failure = engine.update(0)
        if counts := engine.core.replayed():
            self.frames, self.first_difference = counts
            self.client._take_events()
        if failure:
            raise failure
        return counts is not None


def rerun(schema: Schema, step: Step, recording: Recording) -> Finding | None:
    """Steps a match's recording again with its inputs, and returns the first tick and field that differ.

    What hooks and edits between ticks did is taken from the recording.
    """
    engine = _engine(schema, recording, "rerun")
    world: World = World(engine, schema.tick_rate, True)
    engine.handle("step", step, lambda: step(world))
    while True:
        if failure := engine.update(0):
            raise failure
        has_run, difference = engine.core.rerun_difference()
        if difference:
            return finding(*difference)
        if not has_run:
            return None
