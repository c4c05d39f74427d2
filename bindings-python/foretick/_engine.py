"""What a server and a client share: the core, its records, and the loop that runs the game's code."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from . import _core
from ._errors import NotAllowedError, unknown, wrong
from ._records import Record
from ._schema import Schema

GROUPS = {"kind": ("entities", "singletons"), "message": ("messages",), "effect": ("effects",)}


class Engine:
    def __init__(self, schema: Schema, is_server: bool, settings: Mapping[str, object]) -> None:
        if not isinstance(schema, Schema):
            raise wrong("the schema", "a Schema", schema)
        self.core = _core.Engine(schema._compiled, is_server, dict(settings))
        named = [(group, *it) for group, records in schema._groups.items() for it in records.items()]
        self.records = [
            Record(self.core, number, group, name, record.fields)
            for number, (group, name, record) in enumerate(named)
        ]
        self.input = self.records[-1]
        self._named = {
            what: {record.name: record for record in self.records if record.group in groups}
            for what, groups in GROUPS.items()
        }
        self._handlers: dict[str, Callable[..., object]] = {}
        self.is_working = self.is_closed = False

    def record(self, what: str, name: str) -> Record:
        try:
            return self._named[what][name]
        except (KeyError, TypeError):
            raise unknown("the schema", what, name, self._named[what]) from None

    def handle(self, work: str, given: object, handler: Callable[..., object]) -> None:
        """Has `handler` do that work, if the game has `given` a function for it."""
        if given is None and work != "step":
            return
        if not callable(given) or inspect.iscoroutinefunction(given) or inspect.isgeneratorfunction(given):
            raise wrong(work, "a plain function", given)
        self._handlers[work] = handler
        self.core.want(work)

    def require_idle(self, call: str) -> None:
        if self.is_closed or self.is_working:
            when = "after close()" if self.is_closed else "inside a step or a hook"
            raise NotAllowedError(f"{call} is not allowed {when}")

    def update(self, now: float | None) -> BaseException | None:
        """Runs an update to its end whatever fails, Ctrl-C included, and returns the first failure."""
        failure: BaseException | None = None
        work: tuple[Any, ...] | None = None
        has_begun = succeeded = False
        while True:
            try:
                if not has_begun:
                    has_begun = True
                    work = self.core.begin(now)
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
