"""Figures as the lab's tables and plots show them."""

import math


def rounded(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "-"
    return f"{value:.0f}" if abs(value) >= 10 else f"{round(value, 4):.2g}"
