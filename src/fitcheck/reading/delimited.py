"""Delimited text as a source: the header, then blocks of whole, undamaged data rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from fitcheck.notes import Note, counted
from fitcheck.reading import decoding
from fitcheck.reading.damage import check_widths
from fitcheck.reading.header import SAMPLE_BYTES, Header, find_header
from fitcheck.reading.limits import MAX_LINE_BYTES, line_too_long
from fitcheck.reading.names import Names, tidy
from fitcheck.reading.not_data import NotData
from fitcheck.reading.options import Settings
from fitcheck.reading.quotes import unclosed_quote
from fitcheck.reading.records import Records, scan
from fitcheck.reading.source import Chunk
from fitcheck.reading.spool import Spool

_CLOSING_ROWS = 50
_SAMPLE_LINES = 10
BLOCK_BYTES = 7 * 2**19
_BLOCK_CELLS = 530_000
_CELLS_PER_ROW = 5  # what a row costs besides its cells
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class Delimited:
    """A text file, read once from start to end."""

    def __init__(
        self, read: Callable[[int], bytes], settings: Settings, wanted: Sequence[str]
    ) -> None:
        self._encoding, pieces = decoding.decode(read, settings.encoding)
        start, sample = _opening(pieces)
        self.found: Header = find_header(sample.decode(), settings.delimiter, wanted)
        garbled = not tidy("".join(self.found.cells)).replace("\x1b", "").isprintable()
        if not self.found.mentions and (garbled or 50 * sample.count(0) > len(sample)):
            raise decoding.not_text()
        self.header: Sequence[str] = self.found.names
        self.delimiter: str | None = self.found.delimiter
        lines = sample.split(b"\n", self.found.last_line)[: self.found.last_line]
        header_row = b"\n".join([*lines[self.found.first_line - 1 :], b""])
        verbatim = Names(self.header).find_all(settings.verbatim)
        self._not_data = NotData(self.found, header_row, verbatim)
        self._cut_off = False
        self._seen: Spool[Records] = Spool()
        self._live = self._data(_after(sum(map(len, lines)) + len(lines), chain(start, pieces)))

    def preview(self, columns: Sequence[int]) -> Iterator[Records]:
        for rows in self._live:
            self._seen.append(rows)
            yield rows

    def chunks(self, columns: Sequence[int]) -> Iterator[Records]:
        yield from self._seen
        self.close()
        yield from self._live

    def in_full(self, final: Chunk) -> Chunk:
        return final

    def place(self, line: int) -> str:
        return f"line {line}"

    def close(self) -> None:
        self._seen.close()

    def notes(self) -> list[Note]:
        notes = []
        if not self._encoding.startswith("utf-8"):
            notes.append(Note("encoding", f"Read the text as {self._encoding}."))
        if (mark := self.found.delimiter) != ",":
            name = _DELIMITER_NAMES.get(mark, repr(mark))
            notes.append(Note("delimiter", f"Read fields as separated by {name}."))
        if above := self.found.first_line - 1:
            notes.append(Note("preamble", f"Left out {counted(above, 'line')} above the header."))
        return notes + self._not_data.notes()

    def _data(self, pieces: Iterator[bytes]) -> Iterator[Records]:
        """The data rows. A block waits until it is known not to hold the close of the file."""
        waiting, _ = scan(b"", self.found.delimiter, 0)
        for rows in map(self._not_data.without_fillers, self._records(pieces)):
            if _closing(rows) < len(rows.lines):
                yield from self._checked(waiting)
                waiting = rows
            else:
                cut = len(waiting.lines) - _closing(waiting)
                yield from self._checked(waiting[:cut])
                waiting = waiting[cut:] + rows
        cut = len(waiting.lines) - _closing(waiting)
        closing = self._not_data.without_closing(waiting[cut:], self._cut_off)
        yield from self._checked(waiting[:cut] + closing)

    def _checked(self, rows: Records) -> Iterator[Records]:
        if len(rows.lines):
            check_widths(rows, self.found)
            yield rows

    def _records(self, pieces: Iterator[bytes]) -> Iterator[Records]:
        """Blocks of whole rows."""
        # Freeing one large buffer makes glibc reuse smaller ones, where it would map each afresh.
        bytes(7 * BLOCK_BYTES)
        size, line = _block_bytes(self.found), self.found.last_line + 1
        held = [b""]
        try:
            for piece in pieces:
                held.append(piece)
                if sum(map(len, held[1:])) >= max(size, len(held[0])):  # a long row doubles it
                    rows, line, held = self._split(held, line)
                    yield rows
        except UnicodeError as error:
            raise decoding.undecodable(error, line + b"".join(held).count(b"\n")) from None
        self._cut_off = next(filter(None, reversed(held)), b"\n")[-1:] != b"\n"
        rows, line, held = self._split([*held, b"\n" if self._cut_off else b""], line)
        if any(held):
            raise unclosed_quote(line)
        yield rows

    def _split(self, pieces: list[bytes], line: int) -> tuple[Records, int, list[bytes]]:
        """The whole rows of the text, the line after them, and what is left over."""
        whole = pieces[-1].rfind(b"\n") + 1  # cut before joining, which spares a copy
        text = b"".join([*pieces[:-1], pieces[-1][:whole]])
        rows, line = scan(text, self.found.delimiter, line)
        rest = text[len(rows.data) :] + pieces[-1][whole:]
        if rows.lengths.max(initial=0) > MAX_LINE_BYTES:
            raise line_too_long(int(rows.lines[rows.lengths.argmax()]))
        if len(rest) > MAX_LINE_BYTES:
            raise unclosed_quote(line) if b"\n" in rest else line_too_long(line)
        return rows, line, [rest]


def _closing(rows: Records) -> int:
    """How many of the last rows are searched for footnotes and totals."""
    near = np.count_nonzero(rows.lengths[:-_CLOSING_ROWS:-1].cumsum() < SAMPLE_BYTES)
    return min(1 + int(near), len(rows.lines))


def _block_bytes(header: Header) -> float:
    """Large blocks are quicker, but memory goes by cells and rows, so short ones get less."""
    rows = header.rows[:50] or [header.cells]
    row_bytes = sum(len(cell) + 1 for row in rows for cell in row) / len(rows)
    return min(BLOCK_BYTES, row_bytes * _BLOCK_CELLS / (header.usual_width + _CELLS_PER_ROW))


def _opening(pieces: Iterator[bytes]) -> tuple[list[bytes], bytes]:
    """The first pieces, and from them the whole lines in which to look for the header."""
    taken, text = [], b""
    try:
        for piece in pieces:
            taken.append(piece)
            text += piece
            if len(text) > SAMPLE_BYTES:
                lines = text.split(b"\n", _SAMPLE_LINES)
                if len(lines) > _SAMPLE_LINES or len(text) > MAX_LINE_BYTES:
                    break
        else:
            text += b"\n"
            lines = text.split(b"\n", _SAMPLE_LINES)
    except UnicodeError as error:
        raise decoding.undecodable(error, 1 + text.count(b"\n")) from None
    if (longest := max(map(len, lines[:_SAMPLE_LINES]))) > MAX_LINE_BYTES:
        raise line_too_long(1 + list(map(len, lines)).index(longest))
    end = max(text.rfind(b"\n", 0, SAMPLE_BYTES) + 1, len(text) - len(lines[-1]))
    return taken, text[:end]


def _after(skip: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[skip:]
        skip = max(0, skip - len(piece))
