"""What a user can say about how to read."""

import codecs
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypedDict, get_args

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError, one_of
from fitcheck.notes import quoted
from fitcheck.reading.cells.dates import Order

END = sys.maxsize
_RANGE = re.compile(r"\s*([0-9]{1,15})\s*(?:(-)\s*([0-9]{0,15})\s*)?")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(TypedDict, total=False):
    """The reading options, as every Python function takes them."""

    delimiter: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    dates: str | None
    missing: str | float | Iterable[str | float] | None
    categorical: str | Iterable[str] | None
    verbatim: str | Iterable[str] | None
    header: bool
    skip_lines: str | int | Iterable[str | int] | None
    keep_lines: str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Lines:
    """A set of line numbers, as in 2,3,40-45,90-. Each range has its first and its last."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def parse(cls, option: str, texts: Iterable[str]) -> Self:
        return cls(tuple(_parse_range(option, part) for text in texts for part in text.split(",")))

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __contains__(self, line: int) -> bool:
        return self.any_between(line, line)

    def __str__(self) -> str:
        return ",".join(line_range(first, last) for first, last in self.ranges)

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


@dataclass(frozen=True)
class Settings:
    """The reading options, checked. None means that the file decides."""

    delimiter: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    date_order: Order | None
    missing: tuple[str, ...]
    categorical: tuple[str, ...]
    verbatim: tuple[str, ...]
    header: bool
    skip: Lines
    keep: Lines

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        sheet = options.get("sheet")
        return cls(
            delimiter=_delimiter(options.get("delimiter")),
            decimal=one_of("--decimal", options.get("decimal"), (".", ",")),
            encoding=_encoding(options.get("encoding")),
            sheet=None if sheet is None else str(sheet),
            date_order=one_of("--dates", options.get("dates"), get_args(Order)),
            missing=as_texts(options.get("missing")),
            categorical=as_texts(options.get("categorical")),
            verbatim=as_texts(options.get("verbatim")),
            header=bool(options.get("header", True)),
            skip=Lines.parse("--skip-lines", as_texts(options.get("skip_lines"))),
            keep=Lines.parse("--keep-lines", as_texts(options.get("keep_lines"))),
        )


def as_texts(value: object) -> tuple[str, ...]:
    """None, one value or several, as a tuple of strings."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(str, value))
    return () if value is None else (str(value),)


def line_range(first: int, last: int) -> str:
    """A range as the options take it."""
    if last == END:
        return f"{first}-"
    return str(first) if first == last else f"{first}-{last}"


def _parse_range(option: str, text: str) -> tuple[int, int]:
    if match := _RANGE.fullmatch(text):
        first = int(match[1])
        last = int(match[3] or END) if match[2] else first
        if 1 <= first <= last:
            return first, last
    raise FitcheckError(
        f"{option} cannot be {quoted(text)}.", "Give lines from 1 up, as in 2,3,40-45,90-."
    )


def _delimiter(text: str | None) -> str | None:
    if text is None:
        return None
    mark = _DELIMITER_NAMES.get(text.lower(), text)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise FitcheckError(
            f"{quoted(text)} cannot be a delimiter.", "Give one ASCII mark, 'tab' or 'space'."
        )
    return mark


def _encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise FitcheckError(
            f"{quoted(name)} is not a known encoding.", "Try utf-8, cp1252, cp1251 or shift_jis."
        ) from None
    return codecs.lookup(name).name
