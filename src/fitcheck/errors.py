"""The one error that fitcheck raises, and two checks on arguments that raise it."""

from collections.abc import Sequence
from numbers import Integral
from typing import TypeVar

from fitcheck.notes import listed

T = TypeVar("T")


class FitcheckError(ValueError):
    """A problem with the call or the data, and the way out of it."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem, hint)
        self.problem = problem
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.problem} {self.hint}".strip()


def whole_number(option: str, value: object, least: int, most: int = 10**15) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f"from {least:,} to {most:,}" if most < 10**15 else f"of {least:,} or more"
        raise FitcheckError(f"{option} cannot be {value!r}.", f"Give a whole number {allowed}.")
    return int(value)


def one_of(option: str, value: str | None, choices: Sequence[T]) -> T | None:
    if value is not None and value not in choices:
        hint = f"Give {listed(map(repr, choices), last='or')}."
        raise FitcheckError(f"{option} cannot be {value!r}.", hint)
    return next((choice for choice in choices if choice == value), None)
