"""What a server and a client share: the core, its records, and the loop that runs the game's code."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, BinaryIO, NamedTuple

from .. import _core
from .._errors import NotAllowedError, SchemaError, unknown, wrong
from .._schema.classes import Record, is_same_record
from .._schema.schema import Schema
from .records import Given, Row

#: Where a recording goes: a file's path, or a function that is given its next bytes.
Sink = str | os.PathLike[str] | Callable[[bytes], object]

GROUPS = {
    "kind": ("entities", "singletons"),
    "message": ("messages",),
    "effect": ("effects",),
}


def fix_rules(side: type, hooks: Iterable[str]) -> None:
    """Makes it an error to assign the rules later, which would otherwise be taken and ignored."""

    def refuse(name: str, _side: object, _rule: object) -> None:
        cure = f"to change it later, give the constructor `lambda *args: {name}(*args)`"
        raise NotAllowedError(f"{name} is fixed by the constructor; {cure}")

    for name in ("step", *hooks):
        setattr(side, name, property(fset=functools.partial(refuse, name)))


def _rows_of(schema: Schema, core: _core.Engine) -> list[Row]:
    listed = [
        (group, *it)
        for group, records in schema._groups.items()
        for it in records.items()
    ]
    return [
        Row(core.initial(number), number, group, name, record)
        for number, (group, name, record) in enumerate(listed)
    ]


class Saved(NamedTuple):
    """What a server goes on from."""

    save: bytes
    schema: Schema
    is_fork: bool


class Engine:
    def __init__(
        self, schema: Schema, make: Callable[[_core.Schema], _core.Engine]
    ) -> None:
        if not isinstance(schema, Schema):
            raise wrong("the schema", "a Schema", schema)
        self.schema = schema
        self.core = make(schema._compiled)
        self.plays_recording = False
        self._sink: Callable[[bytes], object] | None = None
        self._file: BinaryIO | None = None
        schema._rows = schema._rows or _rows_of(schema, self.core)
        self.records: list[Row] = [row.within(self.core) for row in schema._rows]
        self.input = self.records[-1]
        self._named = {
            what: {
                record.name: record for record in self.records if record.group in groups
            }
            for what, groups in GROUPS.items()
        }
        self._declared = {
            what: {record.made: record for record in named.values() if record.made}
            for what, named in self._named.items()
        }
        self._handlers: dict[str, Callable[..., object]] = {}
        self.is_working = self.is_closed = False

    @classmethod
    def live(
        cls,
        schema: Schema,
        is_server: bool,
        settings: Mapping[str, object],
        record: Sink | None,
        keep_last: float | None = None,
        saved: Saved | None = None,
    ) -> Engine:
        if not isinstance(keep_last, int | float | None):
            raise wrong("keep_last", "a number of seconds", keep_last)
        is_recorded = record is not None or keep_last is not None

        def make(compiled: _core.Schema) -> _core.Engine:
            given = dict(settings)
            if saved:
                schemas = (saved.schema._compiled, compiled)
                return _core.Engine.restored(
                    schemas, saved.save, given, saved.is_fork, is_recorded
                )
            if is_recorded:
                return _core.Engine.recorded(compiled, is_server, given, keep_last or 0)
            return _core.Engine(compiled, is_server, given)

        engine = cls(schema, make)
        if isinstance(record, str | os.PathLike):
            _core.Recording.set_aside(record)
            engine._file = open(record, "wb")  # noqa: SIM115
            weakref.finalize(engine, engine._file.close)
            engine._sink = engine._file.write
        elif record is None or callable(record):
            engine._sink = record
        else:
            raise wrong("record", "a path or a function", record)
        return engine

    def write_recording(self, is_last: bool = False) -> None:
        """Gives the sink what is new. If that fails, the recording ends."""
        if self._sink is None:
            return
        try:
            if recorded := self.core.take_recorded():
                self._sink(recorded)
                if self._file:
                    self._file.flush()
        except BaseException:
            self.core.end_recording()
            self._sink, is_last = None, True
            raise
        finally:
            if is_last and self._file:
                # It would only fail again at what is left in its buffer.
                with contextlib.suppress(OSError):
                    self._file.close()

    def record(self, what: str, name: str | type[Record]) -> Row:
        try:
            return (
                self._declared[what][name]
                if isinstance(name, type)
                else self._named[what][name]
            )
        except (KeyError, TypeError):
            if isinstance(name, type) and (again := self._declared_again(what, name)):
                return again
            sort, label = (
                (f"{what} class", name.__name__)
                if isinstance(name, type)
                else (what, name)
            )
            raise unknown("the schema", sort, label, self._named[what]) from None

    def _declared_again(self, what: str, made: type[Any]) -> Row | None:
        """The record of a class whose definition was run again, as a notebook's cell is."""
        for old, record in self._declared[what].items():
            if getattr(made, "_name", None) != old._name:
                continue
            if not is_same_record(old, made):
                raise SchemaError(
                    f"{made.__name__} has changed since this schema was made; "
                    "make the schema and its servers and clients again"
                )
            self._declared[what][made] = record
            record.adopt(made)
            return record
        return None

    def packed(
        self,
        what: str,
        name: str | type[Record] | Record,
        values: Given,
        fields: Mapping[str, object],
    ) -> tuple[Row, bytes]:
        """A record and its row. An instance of a class stands for both its name and its values."""
        if isinstance(name, Record):
            declared = (
                made for made in type(name).__mro__ if made in self._declared[what]
            )
            record = self.record(what, next(declared, type(name)))
            return record, record.pack_all(values, {**name._given(), **fields})
        record = self.record(what, name)
        return record, record.pack_all(values, fields)

    def handle(self, work: str, given: object, handler: Callable[..., object]) -> None:
        """Has `handler` do that work, if the game has `given` a function for it."""
        if given is None and work != "step":
            return
        if (
            not callable(given)
            or inspect.iscoroutinefunction(given)
            or inspect.isgeneratorfunction(given)
        ):
            raise wrong(work, "a plain function", given)
        self._handlers[work] = handler
        self.core.want(work)

    def require_idle(self, call: str) -> None:
        if self.is_closed or self.is_working:
            when = "after close()" if self.is_closed else "inside a step or a hook"
            raise NotAllowedError(f"{call} is not allowed {when}")
        if self.plays_recording and call != "close":
            raise NotAllowedError(
                f"{call} is not allowed on a client that plays a recording"
            )

    def update(
        self, now: float | None, is_one_tick: bool = False
    ) -> BaseException | None:
        """Runs an update to its end whatever fails, Ctrl-C included, and returns the first failure."""
        failure: BaseException | None = None
        work: tuple[Any, ...] | None = None
        has_begun = succeeded = False
        while True:
            try:
                if not has_begun:
                    has_begun = True
                    work = (
                        self.core.begin_tick() if is_one_tick else self.core.begin(now)
                    )
                else:
                    work = self.core.resume(succeeded)
                while work:
                    succeeded, self.is_working = False, True
                    self._handlers[work[0]](*work[1:])
                    succeeded = True
                    work = self.core.resume(succeeded)
                self.is_working = False
                return failure
            except BaseException as error:
                if type(error).__name__ == "PanicException":
                    raise
                # An interruption matters more than an error before it.
                if failure is None or not isinstance(error, Exception):
                    failure = error
