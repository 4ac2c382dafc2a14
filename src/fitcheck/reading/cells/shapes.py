"""Cells by their shape, the text with every digit as 0.

A million numbers or dates come in a handful of shapes, so a rule is matched once per shape.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitcheck.arrays import Bytes, Floats, Ints, Mask

Strings = Any
"""An Arrow array of text."""

_LONGEST = 128
_ROWS_AT_ONCE = 2**15
_ZEROS = str.maketrans("123456789", "000000000")
_UNUSUAL = re.compile("(?![0-9])\\d|[\uff01-\uff5e\ufeff]")


class Texts:
    """A column's cells as text."""

    def __init__(self, cells: Strings) -> None:
        self.cells = cells.cast(pa.large_string())
        if isinstance(self.cells, pa.ChunkedArray):
            self.cells = self.cells.combine_chunks()
        if self.cells.null_count:
            self.cells = self.cells.fill_null("")

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(pa.array([text.encode(errors="replace") for text in texts], pa.large_string()))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row].as_py())

    @cached_property
    def codes(self) -> Ints:
        """The position of each cell's shape in `shapes`."""
        return np.asarray(self._shaped.indices.to_numpy())

    @cached_property
    def shapes(self) -> list[str]:
        return list(self._shaped.dictionary.to_pylist())

    @cached_property
    def _shaped(self) -> Any:
        octets = octets_of(self.cells)
        zeroed = octets - ord("0")
        for part in np.array_split(zeroed, 1 + len(self) // _ROWS_AT_ONCE):
            part *= part < 10  # what a digit has over 0
        np.subtract(octets, zeroed, out=zeroed)
        return _with_octets(self.cells, zeroed).dictionary_encode()

    @cached_property
    def encoded(self) -> Any:
        """As Arrow's `indices` into a `dictionary` of the distinct cells."""
        return self.cells.dictionary_encode()

    @property
    def narrow(self) -> "Texts":
        """The cells with plain digits and marks for full-width ones, and for other scripts'."""
        return self._narrowed or self

    @cached_property
    def _narrowed(self) -> "Texts | None":
        """Never the object itself: that cycle would keep all its memory until a collection."""
        if all(shape.isascii() or not _UNUSUAL.search(shape) for shape in self.shapes):
            return None
        return Texts.of(map(_narrowed, self.cells.to_pylist()))

    @cached_property
    def firsts(self) -> Ints:
        """The row where each shape first occurs. Shapes are numbered in that order."""
        return np.maximum.accumulate(self.codes).searchsorted(np.arange(len(self.shapes)))

    def where(self, test: Callable[[str], object]) -> Mask:
        """The cells whose shape passes a test. None that is long does: it is prose."""
        passes = [len(shape) <= _LONGEST and bool(test(shape)) for shape in self.shapes]
        return np.array(passes, bool)[self.codes]

    def distinct(self, rows: Mask) -> list[str]:
        """The different cells among these rows, as they first occur."""
        return list(self.cells.filter(rows).unique().to_pylist())

    def count_distinct(self, rows: Mask) -> int:
        return int(pc.count_distinct(self.cells.filter(rows)).as_py())

    def rewritten(self, rewrite: Callable[[str], str]) -> Strings:
        """The cells through a function, which is called only where it changes their shape."""
        changes = np.array([rewrite(shape) != shape for shape in self.shapes], bool)[self.codes]
        new = list(map(rewrite, self.cells.filter(changes).to_pylist()))
        return pc.replace_with_mask(self.cells, changes, pa.array(new, pa.large_string()))

    def matches(
        self, match_of: Callable[[str], re.Match[str] | None]
    ) -> Iterator[tuple[re.Match[str], Ints, Bytes]]:
        """Some rows of one matching shape at a time, and their bytes with a row for each place."""
        found = [match_of(shape) if len(shape) <= _LONGEST else None for shape in self.shapes]
        for start in range(0, len(self), _ROWS_AT_ONCE):
            codes = self.codes[start : start + _ROWS_AT_ONCE]
            order = codes.argsort(kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
                if match := found[codes[rows[0]]]:
                    size = len(rows) * len(match.string.encode())
                    octets = octets_of(self.cells.take(start + rows))[:size]
                    yield match, start + rows, octets.reshape(len(rows), -1).T.copy()


def shape_of(text: str) -> str:
    """Empty for a long text, which is no figure."""
    if len(text) > _LONGEST:
        return ""
    return (text if text.isascii() else _narrowed(text)).translate(_ZEROS)


def number_in(match: re.Match[str], group: str, octets: Bytes) -> Floats:
    """For cells of the matched shape, the whole number in one group. 0 if there is none."""
    number = np.zeros(octets.shape[1])
    if digits := match.groupdict().get(group):
        start = len(match.string[: match.start(group)].encode())
        for place in range(start, start + len(digits)):
            number *= 10
            number += octets[place] & 0xF
    return number


def octets_of(cells: Strings) -> Bytes:
    """The bytes of all cells, end to end."""
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)


def bounds_of(cells: Strings) -> Ints:
    """Where each cell starts among those bytes, and where the last one ends."""
    kind: Any = np.int64 if pa.types.is_large_string(cells.type) else np.int32
    return np.frombuffer(cells.buffers()[1], kind)[cells.offset : cells.offset + len(cells) + 1]


def _with_octets(cells: Strings, octets: Bytes) -> Strings:
    """Cells of the same lengths, with other bytes."""
    buffers = [*cells.buffers()[:2], pa.py_buffer(octets)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def _narrowed(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        if match[0].isdecimal():
            return str(unicodedata.decimal(match[0]))
        return unicodedata.normalize("NFKC", match[0]).strip("\ufeff")

    return _UNUSUAL.sub(plain, text)
