"""Records that are declared as annotated classes."""

from __future__ import annotations

import enum
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from .._errors import SchemaError, only_options, unknown
from .._vectors import Angle, Parts, Quat, Vec2, Vec3
from . import fields as field_types
from .annotations import contradicts, spelled
from .codecs import Members
from .fields import Field

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**options: object) -> Callable[[type], type]:
        """Only type checkers need it, and Python 3.10 lacks it."""
        return lambda made: made


Predict = Literal["owner", "everyone", "nobody", "with_inputs"]

#: The types that say enough on their own.
PLAIN: dict[object, Callable[[], Field]] = {
    bool: field_types.boolean,
    float: field_types.real,
    Angle: field_types.angle,
    Vec2: field_types.vec2,
    Vec3: field_types.vec3,
    Quat: field_types.quat,
}


@dataclass_transform(kw_only_default=True)
class Record:
    """The base of a class for the input, a message, an effect, or a record within a field.

    Each annotation is a field, described as in `hp: int = integer(0, 9)` or `Annotated[int, integer(0, 9)]`.
    An instance is a copy, in which what was left out has its `default`, or else is zero, false or empty.
    `name` replaces the class's own in the schema, and a message may be `unreliable`.
    """

    _fields: ClassVar[dict[str, Field]] = {}
    _options: ClassVar[Mapping[str, object]] = {}
    _name: ClassVar[str]
    _codec: ClassVar[Members]

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        unreliable: bool | None = None,
        _is_view: bool = False,
    ) -> None:
        if _is_view:
            return
        if unreliable is not None:
            cls._options = {**cls._options, "unreliable": unreliable}
        fields = {
            key: it
            for base in cls.__bases__
            for key, it in getattr(base, "_fields", {}).items()
        }
        for key, annotation in inspect.get_annotations(cls).items():
            if not key.startswith("_") and (field := _described(cls, key, annotation)):
                fields[key] = field
        for key, it in list(vars(cls).items()):
            if isinstance(it, Field):
                if fields.get(key) is not it:
                    raise SchemaError(
                        f"schema: {cls.__name__}.{key} needs a type annotation"
                    )
                delattr(cls, key)
        cls._fields, cls._name = fields, name or cls.__name__

    def __init__(self, **fields: object) -> None:
        made = type(self)
        only_options(made.__name__, fields, made._fields, "field")
        if "_codec" not in vars(made):
            made._codec = Members(made.__name__, field_types.record(made))
        for name, (_, codec) in made._codec.fields.items():
            if name not in fields:
                value = codec.read(codec.blank, 0, None, 0)
            elif codec.form == "vector":
                # Its own, so that a change to it reaches no entity, and a tuple gains arithmetic.
                codec.write(fields[name])
                value = Parts._of(tuple(cast(Any, fields[name])))
            else:
                value = fields[name]
            vars(self)[name] = value

    def _given(self) -> Mapping[str, Any]:
        return vars(self)

    def __eq__(self, other: object) -> bool:
        return (
            vars(self) == vars(other) if type(other) is type(self) else NotImplemented
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={it!r}' for name, it in vars(self).items())})"

    if not TYPE_CHECKING:
        # Hidden, so that a type checker finds a mistaken name first.
        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            raise unknown(type(self).__name__, "field", name, vars(self))

        # Code that asks by a kind's name expects `Values`.
        def __getitem__(self, name: str) -> Any:
            return getattr(self, name)

        # Or Python would try to iterate with `__getitem__`.
        __iter__ = None


class Kind(Record):
    """The base of a class for an entity or a singleton. It takes the options of `kind()` as keywords."""

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        capacity: int | None = None,
        predict: Predict | None = None,
        predict_within: float | None = None,
        attachable: bool | None = None,
        outlives_owner: bool | None = None,
        _is_view: bool = False,
    ) -> None:
        super().__init_subclass__(name=name, _is_view=_is_view)
        options = {
            "capacity": capacity,
            "predict": predict,
            "predict_within": predict_within,
        }
        options |= {"attachable": attachable, "outlives_owner": outlives_owner}
        cls._options = {
            **cls._options,
            **{key: it for key, it in options.items() if it is not None},
        }

    if TYPE_CHECKING:

        @property
        def id(self) -> int:
            """An entity's number, which is the same on the server and on every client."""


def is_same_record(a: type[Any], b: type[Any]) -> bool:
    """Whether two classes declare one record, as they do when a definition is run twice."""

    def shape(fields: Mapping[str, Field]) -> list[object]:
        return [
            (name, it._type, it._options, it._details, it._layers, shape(it._members))
            for name, it in fields.items()
        ]

    names = [getattr(made, "_name", None) for made in (a, b)]
    return (
        isinstance(names[0], str)
        and names[0] == names[1]
        and shape(a._fields) == shape(b._fields)
    )


def _described(made: type[Record], name: str, annotation: Any) -> Field | None:
    """The field for an annotation, or None for a class variable."""
    given, label = vars(made).get(name), f"schema: {made.__name__}.{name}"
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, vars(sys.modules[made.__module__]))
        except NameError as error:
            if isinstance(given, Field):
                return given
            raise SchemaError(
                f"{label} has a type that cannot be found: {error}"
            ) from None
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if ClassVar in (origin, annotation):
        return None
    hint = (
        "list(Item, 8)"
        if origin is list
        else "optional(Item)"
        if type(None) in arguments
        else None
    )
    if name in vars(made) and not isinstance(given, Field):
        raise SchemaError(
            f"{label} must be a field such as {hint or 'real()'}, not {given!r}; "
            "give that a `default`, or give values when you spawn"
        )
    if found := [it for it in (given, *arguments) if isinstance(it, Field)]:
        if contradicts(annotation, found[0]):
            raise SchemaError(
                f"{label} is not what its annotation says; write `{spelled(found[0])}`"
            )
        return found[0]
    field: Field
    if origin is Literal:
        field = field_types.choice(arguments)
    elif (
        origin is None
        and isinstance(annotation, type)
        and issubclass(annotation, Record)
    ):
        field = field_types.record(annotation)
    elif isinstance(annotation, enum.EnumMeta):
        field = field_types.choice(cast(Any, annotation))
    elif origin is None and annotation in PLAIN:
        field = PLAIN[annotation]()
    else:
        raise SchemaError(
            f"{label} needs a description with its limits, such as `= {hint or 'integer(0, 100)'}`"
        )
    return field
