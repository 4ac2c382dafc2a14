"""A set of line numbers, as in 2,3,40-45,90-."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted

END = sys.maxsize
_RANGE = re.compile(r"\s*([0-9]{1,15})\s*(?:(-)\s*([0-9]{0,15})\s*)?")


@dataclass(frozen=True)
class Lines:
    """Ranges of lines, each with its first and its last."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def parse(cls, option: str, texts: Iterable[str]) -> Self:
        return cls(tuple(_range(option, part) for text in texts for part in text.split(",")))

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __contains__(self, line: int) -> bool:
        return self.any_between(line, line)

    def __str__(self) -> str:
        return ",".join(spelled(first, last) for first, last in self.ranges)

    def any_between(self, low: int, high: int) -> bool:
        return any(first <= high and low <= last for first, last in self.ranges)

    def all_from(self, line: int) -> bool:
        return any(first <= line and last == END for first, last in self.ranges)

    def mask(self, lines: Ints) -> Mask:
        """Which of these lines are in the set."""
        found = np.zeros(len(lines), bool)
        for first, last in self.ranges:
            found |= (first <= lines) & (lines <= last)
        return found


def spelled(first: int, last: int) -> str:
    """A range as the options take it."""
    if last == END:
        return f"{first}-"
    return str(first) if first == last else f"{first}-{last}"


def _range(option: str, text: str) -> tuple[int, int]:
    if match := _RANGE.fullmatch(text):
        first = int(match[1])
        last = int(match[3] or END) if match[2] else first
        if 1 <= first <= last:
            return first, last
    raise FitcheckError(
        f"{option} cannot be {quoted(text)}.", "Give lines from 1 up, as in 2,3,40-45,90-."
    )
