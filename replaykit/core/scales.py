"""Round numbers for axes and legends."""

import math
from collections.abc import Sequence


def round_step(span: float, most: int, steps: Sequence[float] = (1, 2, 5, 10)) -> float:
    """Return the least round number of which `most` cover a span."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(step * power for step in steps if step * power * most >= span * (1 - 1e-9))


def round_limits(low: float, high: float, steps: int = 10) -> tuple[float, float]:
    """Return round numbers that hold two others between them, and are never the same."""
    if low > high:
        return 0.0, 1.0
    if high - low <= 1e-12 * max(abs(low), abs(high), 1e-280):
        low, high = (min(low, 0), max(high, 0)) if abs(low) > 1e-280 else (0, 1)
    step = round_step(high - low, steps)
    return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step


def marks_between(low: float, high: float, step: float) -> list[float]:
    return [count * step for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]


def format_mark(value: float, step: float) -> str:
    """Write a number on an axis, with just the figures that tell it from the next."""
    decimals = -math.floor(math.log10(step) + 1e-9)
    if abs(value) < step / 1000:
        return "0"
    if abs(value) < 1e7 and decimals <= 5:
        return f"{value:,.{max(decimals, 0)}f}"
    return f"{value:.{max(math.floor(math.log10(abs(value))) + decimals, 0) + 1}g}"
