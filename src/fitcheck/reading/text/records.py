"""Where the rows of delimited text start and end, and how many fields each has.

pandas parses the cells. It pads short rows, shifts long ones and cannot say which line a row
came from, so those facts are counted here, on whole blocks at a time.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitcheck.arrays import Bytes, Ints, Mask
from fitcheck.reading.cells.shapes import trimmed
from fitcheck.reading.sources.source import MOST_GAPS, Expected, Row
from fitcheck.reading.text import bits
from fitcheck.reading.text.quotes import check_closing_quotes, quoted_bytes

_NO_MARK = "\x01"


@dataclass(frozen=True)
class Records:
    """Whole rows of UTF-8 text, each closed by a line feed."""

    data: bytes
    delimiter: str
    padded: bool
    """Whether any field may open with a space. Skipping those slows pandas by a fifth."""
    lengths: Ints
    lines: Ints
    fields: Ints
    is_multiline: Mask

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.lengths)

    @property
    def starts(self) -> Ints:
        return self.ends - self.lengths

    @property
    def octets(self) -> Bytes:
        return np.frombuffer(self.data, np.uint8)

    def __getitem__(self, rows: slice | Mask) -> "Records":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self.lines))
            data = self.data[self.lengths[:start].sum() : self.lengths[:stop].sum()]
        else:
            data = self.octets[np.repeat(rows, self.lengths)].tobytes()
        return Records(
            data,
            self.delimiter,
            self.padded,
            self.lengths[rows],
            self.lines[rows],
            self.fields[rows],
            self.is_multiline[rows],
        )

    def __add__(self, other: "Records") -> "Records":
        return Records(
            self.data + other.data,
            self.delimiter,
            self.padded or other.padded,
            np.concatenate([self.lengths, other.lengths]),
            np.concatenate([self.lines, other.lines]),
            np.concatenate([self.fields, other.fields]),
            np.concatenate([self.is_multiline, other.is_multiline]),
        )

    def texts(self, rows: Ints | slice = slice(None)) -> Iterator[str]:
        """These rows as they are written."""
        for end, length in zip(self.ends[rows], self.lengths[rows], strict=True):
            yield self.data[end - length : end - 1].decode()

    def rows(self, positions: Ints | slice = slice(None)) -> list[Row]:
        cells = (split_row(text, self.delimiter) for text in self.texts(positions))
        return list(map(Row, self.lines[positions].tolist(), cells))

    def cells(
        self, columns: Mapping[int, Expected], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        found = dict(self._frame(columns, decimal, gaps).items())
        for position in [position for position in columns if columns[position] == "short"]:
            if (short := trimmed(found[position].to_numpy())) is None:
                (found[position],) = self.cells({position: "text"}, decimal)
            else:
                found[position] = pd.Series(short, dtype=short.dtype, copy=False)
        return [found[position] for position in columns]

    def _frame(
        self, columns: Mapping[int, Expected], decimal: str | None, gaps: Collection[str]
    ) -> pd.DataFrame:
        # A first row of our own sets the types: pandas is slow to apply one to each column.
        # Its numbers are floats, as after an integer pandas takes half as long again.
        lead = ["x"] * (max(columns) + 1)
        numbers: list[Any] = [position for position in columns if columns[position] == "number"]
        for position in numbers:
            lead[position] = "0e0"
        # pandas would also blank every number that equals a gap with digits, read its own way.
        gaps = [gap for gap in sorted(gaps) if not re.search(r"\d", gap)][:MOST_GAPS]
        short = [position for position in columns if columns[position] == "short"]
        return pd.read_csv(
            io.BytesIO(f"{self.delimiter.join(lead)}\n".encode() + self.data),
            sep=self.delimiter,
            decimal=decimal or _NO_MARK,
            header=None,
            nrows=1 + len(self.lines),
            usecols=list(columns),
            dtype=dict.fromkeys(short, "S32") or None,
            na_filter=bool(gaps),
            na_values=dict.fromkeys(numbers, gaps) if gaps else None,
            keep_default_na=False,
            skipinitialspace=self.padded,
            skip_blank_lines=False,
            low_memory=False,
        ).iloc[1:]

    def may_hold_fractions(self) -> bool:
        return b"." in self.data or b"," in self.data


def scan(data: bytes, delimiter: str, line: int) -> tuple[Records, int]:
    """The whole rows in `data`, which starts on this line, and the line after them."""
    octets = np.frombuffer(data, np.uint8)
    mask = octets == ord("\n")

    def where(mark: str) -> bits.Bits:
        return bits.packed(np.equal(octets, ord(mark), out=mask))

    breaks, line_ends, marks = np.flatnonzero(mask), bits.packed(mask), where(delimiter)
    starts = bits.later(marks | line_ends)
    starts[0] |= 1
    spaces = where(" ") if b" " in data else np.zeros_like(marks)
    padding = bits.running(starts & spaces, spaces & ~marks)
    if delimiter == " ":
        marks &= ~starts
    last_lines = np.arange(len(breaks))
    if b'"' in data:
        quoted = quoted_bytes(where('"'), starts | bits.later(padding))
        marks, padding = marks & ~quoted, padding & ~quoted
        if (line_ends & quoted).any():
            inside = bits.unpacked(quoted)
            check_closing_quotes(data, delimiter, line, inside, breaks)
            last_lines = np.flatnonzero(~inside[breaks])
    bounds = np.concatenate([[0], breaks[last_lines] + 1])
    lines = line + np.concatenate([[0], last_lines + 1])
    fields = 1 + np.diff(bits.count_before(marks, bounds))
    records = Records(
        data=data[: bounds[-1]],
        delimiter=delimiter,
        padded=bool(padding.any()),
        lengths=np.diff(bounds),
        lines=lines[:-1],
        fields=fields,
        is_multiline=np.diff(lines) > 1,
    )
    return records, int(lines[-1])


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The last line and the cells of each row of a short text, up to any oversized cell."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]


def split_row(text: str, delimiter: str) -> list[str]:
    """The cells of one row."""
    return next(split_rows(text, delimiter), (0, []))[1]
