"""The types that a field can have.

To a type checker these functions give `Any`, so that they can stand beside a field's type in a class.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from .._errors import SchemaError, only_options
from .._generated import FIELD_OPTIONS, FieldType

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: What is around a field, with its length or capacity.
Layer = tuple[Literal["array", "list", "optional"], int]


class FieldOptions(TypedDict, total=False):
    audience: Literal["all", "owner", "team", "server"]
    #: What it is unless a value is given. Only numbers, vectors, booleans and choices take one.
    default: float | str | Enum | Sequence[float]
    latched: bool
    watched: bool
    #: Its name in the schema, where that cannot be the name of an attribute.
    name: str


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
    #: Outermost first.
    _layers: tuple[Layer, ...] = ()
    #: A record's fields, and its or a choice's class if it has one.
    _members: Mapping[str, Field] = field(default_factory=dict)
    _class: type[Any] | None = None
    #: What a document calls a record or a choice.
    _type_name: str | None = None

    def __post_init__(self) -> None:
        only_options(f"{self._type}()", self._options, [*FIELD_OPTIONS, "name"])

    def __repr__(self) -> str:
        contents: dict[str, Sequence[object]] = {
            "choice": [[*self._details]],
            "record": [self._class or self._members],
        }
        details = contents.get(self._type, self._details)
        arguments = [
            *map(repr, details),
            *(f"{name}={value!r}" for name, value in self._options.items()),
        ]
        text = f"{self._type}({', '.join(arguments)})"
        for sort, length in reversed(self._layers):
            text = (
                f"optional({text})"
                if sort == "optional"
                else f"{sort}({text}, {length})"
            )
        return text


def boolean(**options: Unpack[FieldOptions]) -> Any:
    """True or false. In an input it is held until the next input says otherwise."""
    return Field("boolean", options)


def button(**options: Unpack[FieldOptions]) -> Any:
    """An input that the step sees as true exactly once for each change from false to true."""
    return Field("button", options)


def trigger(**options: Unpack[FieldOptions]) -> Any:
    """An input's key. Each frame says whether it is down, and the step sees a `Trigger`."""
    return Field("trigger", options)


def integer(min: int, max: int, **options: Unpack[IntegerOptions]) -> Any:
    """A whole number, clamped to its range after every tick."""
    return Field("integer", options, (min, max))


def uint32(**options: Unpack[FieldOptions]) -> Any:
    """A whole number from 0 up to 2³²."""
    return Field("uint32", options)


def int64(**options: Unpack[FieldOptions]) -> Any:
    """A signed whole number of 64 bits."""
    return Field("int64", options)


def uint64(**options: Unpack[FieldOptions]) -> Any:
    """A whole number from 0 up to 2⁶⁴, such as an account's id."""
    return Field("uint64", options)


def choice(names: Sequence[str] | type[Enum], **options: Unpack[FieldOptions]) -> Any:
    """One of `names`, or a member of an `Enum`. Unless it has a `default`, it begins as the first."""
    if isinstance(names, str):
        raise SchemaError(f"schema: choice() takes a list of names, not {names!r}")
    values: Sequence[Any] = tuple(names)
    if isinstance(default := options.get("default"), str | Enum):
        if default not in values:
            raise SchemaError(f"schema: the default {default!r} is none of the choices")
        options["default"] = values.index(default)
    if isinstance(names, type):
        return Field(
            "choice",
            options,
            tuple(it.name for it in values),
            (),
            {},
            names,
            type_name(names),
        )
    return Field("choice", options, tuple(values))


def real(**options: Unpack[RealOptions]) -> Any:
    """A number. By default it moves in steps of 1/16,384 and holds any finite value.

    What a client sends is held within ±32,768.
    """
    return Field("real", options)


def vec2(**options: Unpack[VectorOptions]) -> Any:
    """A `Vec2`, with each axis like a `real()`."""
    return Field("vec2", options)


def vec3(**options: Unpack[VectorOptions]) -> Any:
    """A `Vec3`, with each axis like a `real()`."""
    return Field("vec3", options)


def angle(**options: Unpack[RoundedOptions]) -> Any:
    """Radians, wrapped to between -π and π, that blend along the shorter arc."""
    return Field("angle", options)


def quat(**options: Unpack[RoundedOptions]) -> Any:
    """A `Quat`, kept at unit length."""
    return Field("quat", options)


def entity(**options: Unpack[FieldOptions]) -> Any:
    """The `id` of an entity, or None."""
    return Field("entity", options)


def player(**options: Unpack[FieldOptions]) -> Any:
    """A player, or None. In an entity it becomes None once they have left."""
    return Field("player", options)


def text(length: int, **options: Unpack[FieldOptions]) -> Any:
    """A string of up to `length` bytes of UTF-8. Only a message can have more than 4,092."""
    return Field("text", options, (length,))


def bytes(length: int, **options: Unpack[FieldOptions]) -> Any:
    """Up to `length` bytes. Only a message can have more than 4,092."""
    return Field("bytes", options, (length,))


def root_motion(**options: Unpack[FieldOptions]) -> Any:
    """A `RootMotion`: progress along a curve."""
    return Field("root_motion", options)


def record(
    fields: Mapping[str, Field] | type[Any], **options: Unpack[FieldOptions]
) -> Any:
    """Fields within a field: a dict of them, or a class that is derived from `Record`."""
    made = fields if isinstance(fields, type) else None
    members = checked_fields("record()", getattr(fields, "_fields", fields))
    return Field(
        "record", options, (), (), members, made, type_name(made) if made else None
    )


def array(of: Field | type[Any], length: int) -> Any:
    """A list of `length` such values."""
    return within(of, ("array", length), {})


def list(of: Field | type[Any], capacity: int, **options: Unpack[FieldOptions]) -> Any:
    """A list of up to `capacity` such values."""
    return within(of, ("list", capacity), options)


def optional(of: Field | type[Any], **options: Unpack[FieldOptions]) -> Any:
    """Such a value, or None."""
    return within(of, ("optional", 1), options)


def within(of: Field | type[Any], layer: Layer, options: Mapping[str, object]) -> Field:
    sort, length = layer
    inner = record(of) if isinstance(of, type) and hasattr(of, "_fields") else of
    if not isinstance(inner, Field) or not isinstance(length, int) or length < 1:
        raise SchemaError(
            f"schema: {sort}() takes a field and a length above zero, not {of!r} and {length!r}; "
            "a field is a class of yours, or such as integer(0, 9)"
        )
    return replace(
        inner, _layers=(layer, *inner._layers), _options={**inner._options, **options}
    )


def type_name(made: type[Any]) -> str | None:
    """What a document calls a class, if that fits a name."""
    return made.__name__ if len(made.__name__.encode()) <= 32 else None


def checked_names(what: str, items: object) -> dict[str, Any]:
    if not isinstance(items, Mapping) or not all(
        isinstance(name, str) for name in items
    ):
        raise SchemaError(
            f"schema: {what} must be a dict with names as keys, not {items!r}"
        )
    return dict(items)


def checked_fields(
    owner: str, fields: object, is_kind: bool = False
) -> dict[str, Field]:
    checked = checked_names(owner, fields)
    for name, it in checked.items():
        if not isinstance(it, Field):
            raise SchemaError(
                f"schema: {owner}.{name} must be a field such as real(), not {it!r}"
            )
        if name.startswith("_") or (name == "id" and is_kind):
            raise SchemaError(
                f"schema: the name {owner}.{name} is foretick's own; call it {name.lstrip('_')}_"
            )
    return checked
