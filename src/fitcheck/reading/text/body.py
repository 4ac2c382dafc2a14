"""The text under a header, as rows whose places are known, and as columns of their cells."""

import math
import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fitcheck import progress
from fitcheck.arrays import Floats, Ints, picked
from fitcheck.errors import FitcheckError
from fitcheck.limits import MAX_LINE_BYTES, check_memory, line_too_long
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.gaps import USUAL_GAPS
from fitcheck.reading.cells.shapes import Strings
from fitcheck.reading.text.decoding import text_of
from fitcheck.reading.text.scanner import Records, joined, scan, without_padding
from fitcheck.threads import ordered_map

PIECE_BYTES = 2**22
_BYTES_PER_COLUMN = 2**14
"""Each column of each piece has its cost, which a wide table spreads over larger pieces."""
_GLANCE_BYTES, _BLOCK_BYTES = 2**13, 2**18
_FIRST_ROWS = 100
_seeking = threading.Lock()


class _Numbers(NamedTuple):
    """The columns that are expected to hold bare numbers. Arrow parses those with fractions."""

    bare: Sequence[int] = ()
    fractions: Sequence[int] = ()
    decimal: str | None = None


class Content:
    """UTF-8 text that any thread can read at any place. `size` is 0 if it is not known."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self.size = stream, size

    def read(self, start: int, count: int) -> bytes:
        with _seeking:
            self._stream.seek(start)
            return self._stream.read(count)


class _Kept(Content):
    """A copy in memory. In blocks, it fits into the room that freed columns have left."""

    def __init__(self, content: Content, size: int) -> None:
        self._blocks = [content.read(start, _BLOCK_BYTES) for start in range(0, size, _BLOCK_BYTES)]

    def read(self, start: int, count: int) -> bytes:
        first, offset = divmod(start, _BLOCK_BYTES)
        blocks = self._blocks[first : (start + count) // _BLOCK_BYTES + 1]
        return b"".join(blocks)[offset : offset + count]


class Body:
    """All rows from the byte `start`, which is on this `line`. `count_rows` hears how many come."""

    def __init__(
        self,
        content: Content,
        delimiter: str,
        header_row: bytes,
        start: int,
        line: int,
        count_rows: Callable[[int], None],
    ) -> None:
        self._content, self._delimiter, self._header_row = content, delimiter, header_row
        self.is_cut_off = False
        """Whether the text lacks a last line end."""
        self.records = joined([scan(b"", delimiter), *self._scanned(start, line, count_rows)])
        self._bounds = _running_total(start, self.records.lengths)
        self.lines: Ints = _running_total(line, self.records.lines)[:-1]

    def detach(self) -> Content:
        """Depend on the file no longer."""
        size = int(self._bounds[-1])
        check_memory(len(self.lines), 0, size)
        self._content = _Kept(self._content, size)
        return self._content

    def text(self, row: int) -> str:
        """One row as it is written."""
        return text_of(self._read(*self._bounds[row : row + 2].tolist())).rstrip("\r\n")

    def columns(
        self, rows: Ints, positions: Sequence[int], decimal: str | None, as_text: Collection[int]
    ) -> dict[int, pd.Series]:
        """A column is held as floats for as long as its cells are bare numbers."""
        bare = [position for position in positions if position not in as_text]
        fractions: list[int] = []
        if len(rows) > _FIRST_ROWS and bare:
            first, _ = self._parsed(rows[:_FIRST_ROWS], bare, _Numbers(bare, (), decimal))
            bare, fractions = list(first), [key for key in first if (first[key] % 1 > 0).any()]
        self._check_room(rows, len(positions), len(positions) - len(bare))
        floats, texts = self._parsed(rows, positions, _Numbers(bare, fractions, decimal))
        if late := [position for position in bare if position not in floats]:
            texts |= self._parsed(rows, late, _Numbers())[1]
        found = floats | {key: pd.arrays.ArrowExtensionArray(text) for key, text in texts.items()}
        return {position: pd.Series(found[position], copy=False) for position in positions}

    def _check_room(self, rows: Ints, columns: int, of_text: int) -> None:
        if len(rows) and of_text:
            cell_bytes = self.records.lengths[rows[0]] / self.records.fields[rows[0]]
            check_memory(len(rows), columns, 2 * len(rows) * of_text * cell_bytes)

    def _parsed(
        self, rows: Ints, positions: Sequence[int], expected: _Numbers
    ) -> tuple[dict[int, Floats], dict[int, Strings]]:
        """The bare columns that prove to be so, and the text of those that were not expected to."""
        floats: dict[int, Floats] = {position: np.empty(len(rows)) for position in expected.bare}
        texts: dict[int, list[Strings]] = {key: [] for key in positions if key not in floats}
        failed: set[int] = set()

        def parse(part: Ints | slice) -> dict[int, Strings]:
            cells = self._cells(rows[part], positions, expected)
            for position in floats.keys() - failed:
                if (values := _as_floats(cells[position], expected.decimal)) is None:
                    failed.add(position)
                else:
                    floats[position][part] = values
            return {position: cells[position] for position in texts}

        parts = self._parts(rows, max(PIECE_BYTES, len(positions) * _BYTES_PER_COLUMN))
        for number, cells in enumerate(ordered_map(parse, parts)):
            progress.report("Reading", number / len(parts))
            for position, chunks in texts.items():
                chunks.append(cells[position])
        whole = {key: pa.chunked_array(chunks, pa.string()) for key, chunks in texts.items()}
        if parts and not isinstance(parts[0], slice):
            order = np.r_[tuple(parts)].argsort()
            whole = {key: text.take(order) for key, text in whole.items()}
        return {
            key: each for key, each in floats.items() if key not in failed and _has_any(each)
        }, whole

    def _parts(self, rows: Ints, size: int) -> Sequence[Ints | slice]:
        """Positions among the rows, about `size` bytes at a time. Arrow wants one width in each."""
        if not len(rows):
            return []
        starts = np.arange(self._bounds[rows[0]], self._bounds[rows[-1]] + 1, size)
        cuts = np.unique(np.r_[rows.searchsorted(self._bounds.searchsorted(starts)), len(rows)])
        parts = [slice(*ends) for ends in pairwise(cuts.tolist())]
        fields = picked(self.records.fields, rows)
        if (fields == fields[0]).all():
            return parts
        return [
            part.start + np.flatnonzero(fields[part] == width)
            for part in parts
            for width in np.unique(fields[part])
        ]

    def _cells(self, rows: Ints, positions: Sequence[int], expected: _Numbers) -> dict[int, Any]:
        data, width = self._bytes_of(rows), int(self.records.fields[rows[0]])
        if self.records.is_padded[rows].any():
            data = without_padding(data, self._delimiter)
        try:
            return _split(data, self._delimiter, width, positions, expected)
        except pa.ArrowInvalid:  # a cell is no number, or some bytes are no UTF-8
            return _split(text_of(data).encode(), self._delimiter, width, positions, _Numbers())

    def _bytes_of(self, rows: Ints) -> bytes:
        start = int(self._bounds[rows[0]])
        data = self._read(start, int(self._bounds[rows[-1] + 1]))
        if rows[-1] - rows[0] < len(rows):
            return data
        breaks = np.flatnonzero(np.diff(rows) > 1)
        firsts, lasts = rows[np.r_[0, breaks + 1]], rows[np.r_[breaks, -1]]
        runs = np.column_stack([self._bounds[firsts], self._bounds[lasts + 1]]) - start
        return b"".join(data[begin:end] for begin, end in runs.tolist())

    def _read(self, start: int, end: int) -> bytes:
        data = self._content.read(start, end - start).ljust(end - start, b"\n")
        return data.replace(b"\t", b" ") if self._delimiter == " " else data

    def _scanned(
        self, start: int, line: int, count_rows: Callable[[int], None]
    ) -> Iterator[Records]:
        """Each piece is taken to start with a row. Where it proves not to, it is scanned again."""

        def scanned(piece: bytes) -> tuple[bytes, Records]:
            return piece, scan(piece, self._delimiter, self._header_row)

        rest, rows, done, checked = b"", 0, 0, 0.0
        for piece, records in ordered_map(scanned, self._pieces(start)):
            done += len(piece)
            if rest:
                piece, records = scanned(rest + piece)
            if records.lengths.max(initial=0) > MAX_LINE_BYTES:
                raise line_too_long(line + int(records.lines[: records.lengths.argmax()].sum()))
            rest = piece[records.lengths.sum() :]
            line, rows = line + int(records.lines.sum()), rows + len(records.lines)
            if len(rest) > MAX_LINE_BYTES:
                break
            share = done / (self._content.size - start) if self._content.size else None
            progress.report("Reading", share)
            if (expected := rows / (share or 1)) > checked:
                count_rows(math.ceil(expected))
                checked = 1.1 * expected
            yield records
        if rest:
            raise (
                unclosed_quote(line, text_of(rest[: 2**16]))
                if b"\n" in rest
                else line_too_long(line)
            )

    def _pieces(self, start: int) -> Iterator[bytes]:
        """Cut after line ends, if there are any."""
        while True:
            # A glance at the end of a piece spares copying it, to cut it.
            glance = self._content.read(start + PIECE_BYTES, _GLANCE_BYTES)
            line_end = re.search(rb"\n|\r(?=[^\n])", glance)
            size = PIECE_BYTES + (line_end.end() if line_end else len(glance.rstrip(b"\r")))
            if not (piece := self._content.read(start, size)):
                return
            is_last = not self._content.read(start + len(piece), 1)
            start += len(piece)
            if is_last and not piece.endswith((b"\n", b"\r")):
                piece, self.is_cut_off = piece + b"\n", True
            yield piece.replace(b"\t", b" ") if self._delimiter == " " else piece


def unclosed_quote(line: int, text: str) -> FitcheckError:
    """`text` is around the quote."""
    return FitcheckError(
        f"A quote that opens on line {line} is not closed there, and swallows the rows after it.",
        backslash_hint(text) or 'Remove the stray quote, or write it as "" inside a quoted cell.',
    )


def backslash_hint(text: str) -> str:
    hint = 'The file escapes quotes with a backslash: replace each \\" by "".'
    return hint if '\\"' in text else ""


def _running_total(first: int, steps: Ints) -> Ints:
    totals = np.concatenate([[first], steps])
    return totals.cumsum(out=totals)


def _split(
    data: bytes, delimiter: str, width: int, positions: Sequence[int], expected: _Numbers
) -> dict[int, Any]:
    """Whole rows of one width, as Arrow arrays."""
    types = {str(position): pa.string() for position in positions}
    types |= {str(position): pa.float64() for position in expected.fractions}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(width)))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=not data.isascii(),
            column_types=types,
            include_columns=list(types),
            include_missing_columns=True,
            null_values=USUAL_GAPS,
            decimal_point=expected.decimal or ".",
        ),
    )
    whole = (each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table)
    return dict(zip(positions, whole, strict=True))


def _as_floats(cells: Any, decimal: str | None) -> Floats | None:
    """Whole numbers that are too long for a float must stay text."""
    if pa.types.is_floating(cells.type):
        return np.asarray(cells.to_numpy(zero_copy_only=False))
    values = numbers.plain(cells, decimal)
    return None if values is None or (np.abs(values) >= numbers.LARGEST_EXACT).any() else values


def _has_any(values: Floats) -> bool:
    """A column of nothing but 'gaps', such as None and -, may hold labels."""
    return not (np.isnan(values[0]) and np.isnan(values).all())
