"""Calls and lists that are broken over lines where they are long, as formatters would have them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bracketed:
    opening: str
    items: Sequence["Code"]
    closing: str
    is_always_broken: bool = False

    def __str__(self) -> str:
        inside = ", ".join(map(str, self.items))
        return f"{self.opening}{f' {inside} ' if self.closing[0] == '}' and inside else inside}{self.closing}"


Code = str | Bracketed


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, str):
        return prefix + code
    return Bracketed(
        prefix + code.opening, code.items, code.closing, code.is_always_broken
    )


def laid_out(code: Code, indent: str, step: str, width: int, end: str = "") -> str:
    line = f"{indent}{code}{end}"
    if (
        isinstance(code, str)
        or not code.items
        or (len(line) <= width and not code.is_always_broken)
    ):
        return line
    items = [laid_out(item, indent + step, step, width, ",") for item in code.items]
    return "\n".join([indent + code.opening, *items, indent + code.closing + end])
