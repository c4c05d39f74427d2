"""Whether a field's annotation tells the truth, which a type checker cannot see for itself."""

from __future__ import annotations

import types
import typing
from dataclasses import replace
from typing import Annotated, Any

from .._vectors import Quat, Vec2, Vec3
from .fields import Field

#: What each type of field reads as. Only an annotation that is one of these can be found wrong.
READS_AS: dict[str, type] = {
    **dict.fromkeys(("boolean", "button"), bool),
    **dict.fromkeys(("integer", "uint32", "int64", "uint64", "entity", "player"), int),
    **dict.fromkeys(("real", "angle"), float),
    **dict.fromkeys(("choice", "text"), str),
    **{"bytes": bytes, "vec2": Vec2, "vec3": Vec3, "quat": Quat},
}


def may_be_none(field: Field) -> bool:
    return (
        field._layers[0][0] == "optional"
        if field._layers
        else field._type in ("entity", "player")
    )


def inner(field: Field) -> Field:
    return replace(field, _layers=field._layers[1:])


def spelled(field: Field) -> str:
    """An annotation that suits it."""
    if field._layers:
        return (
            f"{spelled(inner(field))} | None"
            if may_be_none(field)
            else f"list[{spelled(inner(field))}]"
        )
    made = field._class or READS_AS.get(field._type)
    return (made.__name__ if made else "Any") + " | None" * may_be_none(field)


def contradicts(annotation: Any, field: Field) -> bool:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return contradicts(arguments[0], field)
    choices = arguments if origin in (typing.Union, types.UnionType) else (annotation,)
    known = [it for it in choices if it in READS_AS.values() or hasattr(it, "_fields")]
    if may_be_none(field) and known and type(None) not in choices:
        return True
    if field._layers and may_be_none(field):
        return contradicts(annotation, inner(field))
    if field._layers:
        items = [typing.get_args(it)[0] for it in choices if typing.get_args(it)]
        return bool(known) or any(contradicts(item, inner(field)) for item in items)
    made = field._class or READS_AS.get(field._type)
    return bool(made and known and not any(issubclass(made, it) for it in known))
