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
_ZEROS = str.maketrans("123456789", "000000000")
_UNUSUAL = re.compile("(?![0-9])\\d|[\uff01-\uff5e\ufeff]")


class Texts:
    """A column's cells as text. `codes` has the position of each cell's shape in `shapes`."""

    def __init__(self, cells: Strings) -> None:
        self.cells = cells.cast(pa.large_string())
        if isinstance(self.cells, pa.ChunkedArray):
            self.cells = self.cells.combine_chunks()
        if self.cells.null_count:
            self.cells = self.cells.fill_null("")
        octets = octets_of(self.cells)
        digits = octets - ord("0")
        digits *= digits < 10
        encoded = with_octets(self.cells, octets - digits).dictionary_encode()
        self.codes: Ints = encoded.indices.to_numpy()
        self.shapes: list[str] = encoded.dictionary.to_pylist()

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(pa.array([text.encode(errors="replace") for text in texts], pa.large_string()))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row].as_py())

    @cached_property
    def narrow(self) -> "Texts":
        """The cells with plain digits and marks for full-width ones, and for other scripts'."""
        if all(shape.isascii() or not _UNUSUAL.search(shape) for shape in self.shapes):
            return self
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
        """For each shape that matches: its rows, and their bytes with a row for each place."""
        order = self.codes.argsort(kind="stable")
        groups = np.split(order, np.bincount(self.codes).cumsum())
        for shape, rows in zip(self.shapes, groups, strict=False):
            if len(shape) <= _LONGEST and (match := match_of(shape)):
                cells = self.cells if len(rows) == len(self) else self.cells.take(rows)
                size = len(rows) * len(shape.encode())
                yield match, rows, octets_of(cells)[:size].reshape(len(rows), -1).T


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


def with_octets(cells: Strings, octets: Bytes) -> Strings:
    """Cells of the same lengths, with other bytes."""
    buffers = [*cells.buffers()[:2], pa.py_buffer(octets)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def _narrowed(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        if match[0].isdecimal():
            return str(unicodedata.decimal(match[0]))
        return unicodedata.normalize("NFKC", match[0]).strip("\ufeff")

    return _UNUSUAL.sub(plain, text)
