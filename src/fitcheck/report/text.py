"""Figures and names as text."""

import math
import re
from collections.abc import Iterable
from contextvars import ContextVar

UNDEFINED = "n/a"
BEST, FLAG, DOUBT = "★", "⚑", "?"
MEANINGS = {
    BEST: "best",
    FLAG: "raises R² but lowers adjusted R²",
    DOUBT: "weak or fragile",
    "✓": "passed",
    "~": "slight",
    "✗": "a problem",
}
chosen_digits: ContextVar[int | None] = ContextVar("chosen_digits", default=None)
"""The decimals that the user asked for, in place of each figure's own."""
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_DECIMALS = 8


def inert(text: str) -> str:
    """The text with its control characters spelled out, so that nothing acts on them."""
    return _CONTROLS.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def fixed(value: float | None, decimals: int | None = None) -> str:
    if value is None:
        return UNDEFINED
    decimals = decimals or chosen_digits.get() or 4
    return f"{value:.{decimals}f}" if abs(value) < 1e10 else f"{value:.3e}"


def r2_decimals(values: Iterable[float | None]) -> int:
    """Four, or as many more as keep an imperfect fit from showing as 1."""
    if chosen := chosen_digits.get():
        return chosen
    gap = min((1 - value for value in values if value is not None and value < 1), default=1)
    return min(max(4, -math.floor(math.log10(gap))), 12)


def delta(value: float | None) -> str:
    """A change, with as many digits as it takes to show its sign."""
    if value is None:
        return UNDEFINED
    if abs(value) < 1e-15:
        return "0"
    decimals = max(chosen_digits.get() or 5, -math.floor(math.log10(abs(value))))
    return f"{value:+.{decimals}f}" if decimals <= _MOST_DECIMALS else f"{value:+.0e}"


def significant(value: float | None, digits: int = 4) -> str:
    """At least this many digits, with no exponent at ordinary sizes."""
    if value is None:
        return UNDEFINED
    if (chosen := chosen_digits.get()) and 10.0**-chosen <= abs(value) < 1e10:
        return f"{value:,.{chosen}f}"
    digits = min(digits, chosen or digits)
    if not value or not 1e-4 <= abs(value) < 1e10:
        return f"{value:.{digits - 1}e}" if value else "0"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def shortened(text: str, most: int) -> str:
    """For charts, where text cannot wrap."""
    return text if len(text) <= most else f"{text[: most - 3]}..."


def uncapitalised(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def rounded(value: float, beside: float | None = None, sign: str = "") -> str:
    """For a sentence: three digits or a whole number, as many decimals as the figure `beside`."""
    if not (size := abs(beside or value)) or not 1e-5 <= size < 1e15:
        return f"{value:{sign}.3g}"
    decimals = chosen_digits.get() or max(0, 2 - math.floor(math.log10(size)))
    return f"{value:{sign},.{decimals}f}"
