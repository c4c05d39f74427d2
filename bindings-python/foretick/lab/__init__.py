"""Plays a game over a simulated link, and shows why it feels as it does."""

from ._result import Result, Summary
from ._run import run
from ._sweep import DRAWS, Table, sweep

__all__ = ["DRAWS", "Result", "Summary", "Table", "run", "sweep"]
