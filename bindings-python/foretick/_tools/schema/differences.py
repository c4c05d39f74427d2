"""What differs between two documents, in words."""

import json
from collections.abc import Iterator
from typing import Any

from ..._schema.document import Json
from ..._schema.schema import GROUPS
from .names import plain

#: What holds where a document says nothing.
DEFAULTS: dict[str, Json] = {
    "entities": {"capacity": 256, "predict": "owner"},
    "singletons": {"predict": "everyone"},
}
#: Keys that only name a thing, or that hold others.
PASSED_OVER = ("name", "typeName", "fields", "of")


def shown(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name)


def differences(old: Json, new: Json) -> Iterator[str]:
    if old["tickRate"] != new["tickRate"]:
        yield f"tickRate: was {old['tickRate']}, is {new['tickRate']}"
    yield from _within("input", old["input"], new["input"])
    for group in GROUPS:
        before, after = (
            [{**DEFAULTS.get(group, {}), **it} for it in side.get(group, [])]
            for side in (old, new)
        )
        yield from _among(group, before, after)


def _among(path: str, old: list[Json], new: list[Json]) -> Iterator[str]:
    before, after = ({plain(it["name"]): it for it in side} for side in (old, new))
    yield from (
        f"{path}.{shown(it['name'])}: removed"
        for key, it in before.items()
        if key not in after
    )
    for key, it in after.items():
        inner = f"{path}.{shown(it['name'])}"
        yield from (
            _within(inner, before[key], it) if key in before else [f"{inner}: added"]
        )
    kept = [
        [key for key in one if key in other]
        for one, other in ((before, after), (after, before))
    ]
    if kept[0] != kept[1]:
        was, now = (
            ", ".join(shown(after[key]["name"]) for key in keys) for keys in kept
        )
        yield f"{path}: the order was {was}; it is {now}"


def _within(path: str, old: Json, new: Json) -> Iterator[str]:
    def counted(side: Json, key: str) -> Any:
        return [*map(plain, side[key])] if key == "names" else side.get(key)

    if old.get("type") != new.get("type"):
        yield f"{path}: its type was {old['type']}, is {new['type']}"
        return
    for key in {**old, **new}:
        if key not in PASSED_OVER and counted(old, key) != counted(new, key):
            was, now = (
                json.dumps(side[key]) if key in side else "the default"
                for side in (old, new)
            )
            yield f"{path}: {key} was {was}, is {now}"
    if "of" in old:
        yield from _within(path, old["of"], new["of"])
    yield from _among(path, old.get("fields", []), new.get("fields", []))
