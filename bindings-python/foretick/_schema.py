"""Field types, and the schema that is made of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core
from ._errors import InvalidValueError, SchemaError, only_options
from ._generated import FIELD_OPTIONS, FieldType

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FieldOptions(TypedDict, total=False):
    audience: Literal["all", "owner", "server"]
    latched: bool
    watched: bool


class IntegerOptions(FieldOptions, total=False):
    tolerance: float
    summed: bool


class RoundedOptions(IntegerOptions, total=False):
    precision: float
    watch_precision: float
    rotation: bool
    blend: Literal["linear", "hermite", "angle", "slerp", "step"]


class RealOptions(RoundedOptions, total=False):
    range: tuple[float, float]


class VectorOptions(RealOptions, total=False):
    position: bool


@dataclass(frozen=True)
class Trigger:
    """A key, as the step sees it. A tap within one tick is `pressed` and `released`, and not `held`."""

    held: bool = False
    pressed: bool = False
    released: bool = False

    def __bool__(self) -> bool:
        return self.held


@dataclass(frozen=True, repr=False)
class Field:
    """A field's description, as `real()`, `vec2()` and their kin make it."""

    _type: FieldType
    _options: Mapping[str, object]
    _details: tuple[Any, ...] = ()
    _lengths: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        only_options(f"{self._type}()", self._options, FIELD_OPTIONS)

    def __repr__(self) -> str:
        details = [list(self._details)] if self._type == "choice" else self._details
        arguments = [*map(repr, details), *(f"{name}={value!r}" for name, value in self._options.items())]
        text = f"{self._type}({', '.join(arguments)})"
        for length in reversed(self._lengths):
            text = f"array({text}, {length})"
        return text


def boolean(**options: Unpack[FieldOptions]) -> Field:
    """True or false. In an input it is held until the next input says otherwise."""
    return Field("boolean", options)


def button(**options: Unpack[FieldOptions]) -> Field:
    """An input that the step sees as true exactly once for each change from false to true."""
    return Field("button", options)


def trigger(**options: Unpack[FieldOptions]) -> Field:
    """An input's key. Each frame says whether it is down, and the step sees a `Trigger`."""
    return Field("trigger", options)


def integer(min: int, max: int, **options: Unpack[IntegerOptions]) -> Field:
    """A whole number, clamped to its range after every tick."""
    return Field("integer", options, (min, max))


def choice(names: Sequence[str], **options: Unpack[FieldOptions]) -> Field:
    """One of `names`. The first is the default."""
    if isinstance(names, str):
        raise SchemaError(f"schema: choice() takes a list of names, not {names!r}")
    return Field("choice", options, tuple(names))


def real(**options: Unpack[RealOptions]) -> Field:
    """A number. By default it moves in steps of 1/16,384, within ±32,768."""
    return Field("real", options)


def vec2(**options: Unpack[VectorOptions]) -> Field:
    """A `Vec2`, with each axis like a `real()`."""
    return Field("vec2", options)


def vec3(**options: Unpack[VectorOptions]) -> Field:
    """A `Vec3`, with each axis like a `real()`."""
    return Field("vec3", options)


def angle(**options: Unpack[RoundedOptions]) -> Field:
    """Radians, wrapped to between -π and π, that blend along the shorter arc."""
    return Field("angle", options)


def quat(**options: Unpack[RoundedOptions]) -> Field:
    """A `Quat`, kept at unit length."""
    return Field("quat", options)


def entity(**options: Unpack[FieldOptions]) -> Field:
    """The `id` of an entity, or None."""
    return Field("entity", options)


def text(length: int, **options: Unpack[FieldOptions]) -> Field:
    """A string of up to `length` bytes of UTF-8."""
    return Field("text", options, (length,))


def bytes(length: int, **options: Unpack[FieldOptions]) -> Field:
    """Up to `length` bytes."""
    return Field("bytes", options, (length,))


def root_motion(**options: Unpack[FieldOptions]) -> Field:
    """A `RootMotion`: progress along a curve."""
    return Field("root_motion", options)


def array(of: Field, length: int) -> Field:
    """A list of `length` such values."""
    if not isinstance(of, Field) or not isinstance(length, int) or length < 1:
        raise SchemaError(f"schema: array() takes a field and a length above zero, not {of!r} and {length!r}")
    return replace(of, _lengths=(length, *of._lengths))


@dataclass(frozen=True)
class Kind:
    """Fields with options, as `kind()` makes them."""

    fields: Mapping[str, Field]
    options: Mapping[str, object] = field(default_factory=dict)


def kind(
    fields: Mapping[str, Field],
    *,
    capacity: int | None = None,
    predict: Literal["owner", "everyone", "nobody", "with_inputs"] | None = None,
    predict_within: float | None = None,
    attachable: bool = False,
    outlives_owner: bool = False,
) -> Kind:
    """The fields of an entity or a singleton, with how many can exist (256) and who predicts it.

    With "with_inputs" everyone does, and the server passes on the owner's input. Others than the owner
    predict it only within `predict_within`. An `attachable` entity can be put on another by `World.attach`.
    One that `outlives_owner` stays when its owner leaves the match.
    """
    options = {"capacity": capacity, "predict": predict, "predict_within": predict_within}
    return Kind(fields, {**options, "attachable": attachable, "outlives_owner": outlives_owner})


Records = Mapping[str, Mapping[str, Field] | Kind]


class Schema:
    """Everything that a server and its clients must agree on. The order of records and fields counts."""

    def __init__(
        self,
        *,
        tick_rate: int,
        input: Mapping[str, Field] | None = None,
        entities: Records | None = None,
        singletons: Records | None = None,
        messages: Records | None = None,
        effects: Records | None = None,
    ) -> None:
        given = {"entities": entities, "singletons": singletons, "messages": messages, "effects": effects}
        self.tick_rate = tick_rate
        # In the core's order.
        self._groups = {
            group: dict(_checked(group, records or {}))
            for group, records in {**given, "input": {"input": input or {}}}.items()
        }
        try:
            self._compiled = _core.Schema(tick_rate, [list(it.items()) for it in self._groups.values()])
        except InvalidValueError as error:
            raise SchemaError(f"schema: {error}") from None

    def __repr__(self) -> str:
        groups = [f"{group}={list(it)}" for group, it in self._groups.items() if it and group != "input"]
        inputs = list(self._groups["input"]["input"].fields)
        return f"Schema({', '.join([f'tick_rate={self.tick_rate}', f'input={inputs}', *groups])})"


def _checked(group: str, records: Records) -> Iterator[tuple[str, Kind]]:
    for name, given in _named(group, records):
        record = given if isinstance(given, Kind) else Kind(given)
        for field_name, it in _named(name, record.fields):
            if not isinstance(it, Field):
                raise SchemaError(f"schema: {name}.{field_name} must be a field such as real(), not {it!r}")
            if field_name.startswith("_") or (field_name == "id" and group in ("entities", "singletons")):
                raise SchemaError(f"schema: the name {name}.{field_name} is foretick's own")
        yield name, Kind(dict(record.fields), record.options)


def _named(what: str, items: object) -> list[tuple[str, Any]]:
    if not isinstance(items, Mapping) or not all(isinstance(name, str) for name in items):
        raise SchemaError(f"schema: {what} must be a dict with names as keys, not {items!r}")
    return list(items.items())
