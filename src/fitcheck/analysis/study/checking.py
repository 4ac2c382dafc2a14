"""Checks on the arguments of a call."""

from numbers import Integral

from fitcheck.errors import FitcheckError


def whole_number(option: str, value: object, least: int, most: int = 10**15) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f"from {least:,} to {most:,}" if most < 10**15 else f"of {least:,} or more"
        raise FitcheckError(f"{option} cannot be {value!r}.", f"Give a whole number {allowed}.")
    return int(value)
