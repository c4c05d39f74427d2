"""A copy of a record that was declared without a class."""

from collections.abc import Mapping
from typing import Any

from .._errors import unknown, wrong


class Values:
    """A copy of an input, a message, an effect or an entity. `vars()` gives its fields as a dict."""

    __slots__ = ("__dict__", "_name")

    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        self._name = name
        self.__dict__.update(fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unknown(self._name, "field", name, vars(self))

    def _given(self) -> Mapping[str, Any]:
        return vars(self)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __eq__(self, other: object) -> bool:
        return (
            vars(self) == vars(other) if isinstance(other, Values) else NotImplemented
        )

    def __repr__(self) -> str:
        return f"{self._name}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def fields_of(name: str, values: Any) -> Mapping[str, Any]:
    """The fields of anything that can be given for a record."""
    fields = values._given() if hasattr(type(values), "_given") else values
    if not isinstance(fields, Mapping):
        raise wrong(name, "given as keywords or a dict of fields", values)
    return fields
