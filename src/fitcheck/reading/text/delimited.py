"""Delimited text as a source."""

import io
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO, Self

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, picked
from fitcheck.limits import MAX_LINE_BYTES, check_memory, line_too_long
from fitcheck.notes import Note, counted
from fitcheck.reading.files import pieces_of
from fitcheck.reading.names import Doubt, tidy
from fitcheck.reading.options import Lines, Settings
from fitcheck.reading.source import Kinds, Row
from fitcheck.reading.text import decoding
from fitcheck.reading.text.body import Body, Content
from fitcheck.reading.text.header import SAMPLE_BYTES, check_is_header, find_header, without_header
from fitcheck.reading.text.layout import data_rows, to_ends_of_rows
from fitcheck.reading.text.scanner import BYTE_ORDER_MARK, split_row

CopyOf = Callable[[Iterator[bytes]], IO[bytes]]
_SAMPLE_LINES = 10
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class Delimited:
    """A text file. `copy_of` keeps the text where it cannot be read from the stream as it is."""

    decimal: str | None = None
    index_columns: Collection[int] = ()

    def __init__(
        self, stream: IO[bytes], copy_of: CopyOf, settings: Settings, wanted: Sequence[str]
    ) -> None:
        head = stream.read(decoding.HEAD_BYTES)
        self._settings, self._raw_sample = settings, head[:SAMPLE_BYTES]
        self._encoding = settings.encoding or decoding.detect(head)
        is_guess = self._encoding == "cp1252" and not settings.encoding
        self.doubt: Doubt = partial(decoding.doubt_about, self._raw_sample, is_guess)
        self._open(stream, copy_of, settings.skip)
        sample = "".join(decoding.text_of(line).rstrip("\r\n") + "\n" for line in self._opening)
        if settings.header:
            self._header = find_header(sample, settings.delimiter, wanted)
        else:
            self._header = without_header(sample, settings.delimiter)
        self._check_header(sample)
        self.header: Sequence[str] = self._header.names
        self.delimiter: str | None = self._header.delimiter
        if settings.skip:
            stream.seek(0)
            lines = io.TextIOWrapper(stream, self._encoding, "replace")
            skip = to_ends_of_rows(settings.skip, lines, self._header)
            lines.detach()
            self._open(stream, copy_of, skip)

    def _open(self, stream: IO[bytes], copy_of: CopyOf, skip: Lines) -> None:
        stream.seek(0)
        if skip or not self._encoding.startswith("utf-8"):
            pieces = decoding.as_utf8(pieces_of(stream), self._encoding)
            stream = copy_of(_blanked(pieces, skip))
        self._settings = replace(self._settings, skip=skip)
        self._content = Content(stream, _size_of(stream))
        self._opening = _opening_lines(self._content)

    def first_rows(self) -> Sequence[Sequence[str]]:
        return self._header.rows

    def find_rows(self, columns: int) -> Ints:
        header = self._header
        above = self._opening[: header.last_line]
        header_row = b"".join(above[header.first_line - 1 :]).rstrip(b"\r\n")
        has_mark = self._opening[0].startswith(BYTE_ORDER_MARK)
        self._body = Body(
            self._content,
            header.delimiter,
            header_row.removeprefix(BYTE_ORDER_MARK),
            start=sum(map(len, above)) or has_mark * len(BYTE_ORDER_MARK),
            line=header.last_line + 1,
            count_rows=lambda rows: check_memory(rows, columns),
        )
        self._rows, self._left_out = data_rows(self._body, header, self._settings)
        return picked(self._body.lines, self._rows)

    def rows(self, rows: Ints, positions: Sequence[int] | None = None) -> list[Row]:
        body, delimiter = self._body, self._header.delimiter
        return [
            Row(int(body.lines[row]), split_row(body.text(row), delimiter))
            for row in self._rows[rows].tolist()
        ]

    def cells(
        self, rows: Ints, positions: Sequence[int], decimal: str | None, kinds: Kinds
    ) -> dict[int, pd.Series]:
        as_text = {position for position, kind in kinds.items() if kind == "labels"}
        return self._body.columns(picked(self._rows, rows), positions, decimal, as_text)

    def detached(self) -> Self:
        """Cells past the last name are the user's too."""
        self._content, records = self._body.detach(), self._body.records
        widest = int(picked(records.fields - records.trailing, self._rows).max())
        self.header = [*self.header, *[""] * (widest - len(self.header))]
        return self

    def notes(self) -> list[Note]:
        notes = []
        if not self._encoding.startswith("utf-8"):
            notes.append(Note("encoding", f"Read the text as {self._encoding}."))
        if (mark := self._header.delimiter) != ",":
            name = _DELIMITER_NAMES.get(mark, repr(mark))
            notes.append(Note("delimiter", f"Read fields as separated by {name}."))
        if above := self._header.first_line - 1:
            notes.append(Note("preamble", f"Left out {counted(above, 'line')} above the header."))
        return notes + self._left_out

    def _check_header(self, sample: str) -> None:
        header = self._header
        visible = tidy("".join(header.cells)).replace("\x1b", "").replace(decoding.UNDECODED, "")
        is_binary = not visible.isprintable() or 50 * sample.count("\0") > len(sample)
        if is_binary and not header.mentions:
            raise decoding.not_text(self._raw_sample)
        if self._settings.header and header.first_line not in self._settings.keep:
            check_is_header(header)


def _size_of(stream: IO[bytes]) -> int:
    with suppress(OSError):  # only a file on disk tells
        return os.fstat(stream.fileno()).st_size
    return 0


def _opening_lines(content: Content) -> list[bytes]:
    """The whole lines in which to look for the header."""
    size = SAMPLE_BYTES
    while True:
        text = content.read(0, size)
        lines = text.splitlines(keepends=True)
        for number, line in enumerate(lines[:_SAMPLE_LINES], 1):
            if len(line) > MAX_LINE_BYTES:
                raise line_too_long(number)
        if len(text) < size:
            return lines
        if len(lines) > _SAMPLE_LINES:
            return lines[:-1] if size == SAMPLE_BYTES else lines[:_SAMPLE_LINES]
        size *= 2


def _blanked(pieces: Iterator[bytes], skip: Lines) -> Iterator[bytes]:
    """The text with these lines emptied, so that the others keep their numbers."""
    line = 1
    for piece in pieces:
        if skip.all_from(line):
            return
        last = line + piece.count(b"\n")
        if skip.any_between(line, last):
            parts = zip(piece.split(b"\n"), skip.mask(np.arange(line, last + 1)), strict=True)
            piece = b"\n".join(b"" if skipped else part for part, skipped in parts)
        yield piece
        line = last
