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
from fitcheck.reading import bits
from fitcheck.reading.quotes import check_quoted_breaks, quoted_bytes
from fitcheck.reading.shapes import trimmed
from fitcheck.reading.source import MOST_GAPS, Form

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

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.lengths)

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
        )

    def __add__(self, other: "Records") -> "Records":
        return Records(
            self.data + other.data,
            self.delimiter,
            self.padded or other.padded,
            np.concatenate([self.lengths, other.lengths]),
            np.concatenate([self.lines, other.lines]),
            np.concatenate([self.fields, other.fields]),
        )

    def texts(self, rows: Ints | slice = slice(None)) -> Iterator[str]:
        """These rows as they are written."""
        for end, length in zip(self.ends[rows], self.lengths[rows], strict=True):
            yield self.data[end - length : end - 1].decode()

    def cells(
        self, columns: Mapping[int, Form], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        # A first row of our own sets the types: pandas is slow to apply one to each column.
        # Its numbers are floats, as after an integer pandas takes half as long again.
        forms = [columns.get(at) for at in range(max(columns) + 1)]
        lead = self.delimiter.join("0e0" if form == "number" else "x" for form in forms)
        # pandas would also blank every number that equals a gap with digits, read its own way.
        gaps = [gap for gap in sorted(gaps) if not re.search(r"\d", gap)][:MOST_GAPS]
        numbers: list[Any] = [at for at in columns if columns[at] == "number"]
        frame = pd.read_csv(
            io.BytesIO(f"{lead}\n".encode() + self.data),
            sep=self.delimiter,
            decimal=decimal or _NO_MARK,
            header=None,
            nrows=1 + len(self.lines),
            usecols=list(columns),
            dtype={at: "S32" for at in columns if columns[at] == "short"} or None,
            na_filter=bool(gaps),
            na_values=dict.fromkeys(numbers, gaps) if gaps else None,
            keep_default_na=False,
            skipinitialspace=self.padded,
            skip_blank_lines=False,
            low_memory=False,
        ).iloc[1:]
        found = dict(frame.items())
        cut: dict[int, Form] = {}
        for at in (at for at in columns if columns[at] == "short"):
            if (short := trimmed(found[at].to_numpy())) is None:
                cut[at] = "text"
            else:
                found[at] = pd.Series(short, dtype=short.dtype, copy=False)
        found |= zip(cut, self.cells(cut, decimal) if cut else [], strict=True)
        return [found[at] for at in columns]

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
            check_quoted_breaks(data, delimiter, line, inside, breaks)
            last_lines = np.flatnonzero(~inside[breaks])
    bounds = np.concatenate([[0], breaks[last_lines] + 1])
    lines = line + np.concatenate([[0], last_lines + 1])
    fields = 1 + np.diff(bits.count_before(marks, bounds))
    records = Records(
        data[: bounds[-1]], delimiter, bool(padding.any()), np.diff(bounds), lines[:-1], fields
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
