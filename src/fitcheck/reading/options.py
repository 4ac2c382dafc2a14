"""What a user can say about how to read."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypedDict, TypeVar, get_args

from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted
from fitcheck.reading.cells.dates import Order
from fitcheck.reading.lines import Lines

T = TypeVar("T")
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
        if unknown := sorted(options.keys() - ReadOptions.__annotations__.keys()):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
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


def one_of(option: str, value: str | None, choices: Sequence[T]) -> T | None:
    if value is not None and value not in choices:
        hint = f"Give {listed(map(repr, choices), last='or')}."
        raise FitcheckError(f"{option} cannot be {value!r}.", hint)
    return next((choice for choice in choices if choice == value), None)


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
