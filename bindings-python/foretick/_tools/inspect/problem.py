"""One thing that was wrong."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    name: str
    #: From 0 to 1. It orders them.
    severity: float
    what: str
    advice: str
    #: When it was first seen, or was worst.
    time: float | None = None
    player: int | None = None
    field: str | None = None


def between(low: float, high: float, share: float) -> float:
    return round(low + (high - low) * min(1.0, float(share)), 3)


def times(count: float) -> str:
    return "once" if count == 1 else f"{count:,.0f} times"
