"""Delimited text as a source: the header, then blocks of whole, undamaged data rows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain

import numpy as np

from fitcheck.notes import Note, counted
from fitcheck.reading.left_out import LeftOut
from fitcheck.reading.limits import MAX_LINE_BYTES, line_too_long
from fitcheck.reading.lines import Lines
from fitcheck.reading.names import tidy
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.source import CLOSING_ROWS, Chunk, Row
from fitcheck.reading.text import damage, decoding
from fitcheck.reading.text.fillers import Fillers, second_table
from fitcheck.reading.text.footnotes import count_footnotes
from fitcheck.reading.text.header import SAMPLE_BYTES, check_is_header, find_header, without_header
from fitcheck.reading.text.quotes import unclosed_quote
from fitcheck.reading.text.records import Records, scan

Read = Callable[[int], bytes]
BLOCK_BYTES = 5 * 2**19
_FIRST_BLOCK_BYTES = 2**17
_BLOCK_CELLS = 400_000
_MANY_COLUMNS = 100
_CELLS_PER_ROW = 5  # what a row costs besides its cells
_SAMPLE_LINES = 10
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class Delimited:
    """A text file. `content` gives a function that reads it from the start."""

    decimal: str | None = None
    index_columns: Collection[int] = ()

    def __init__(
        self, content: Callable[[bool], Read], settings: Settings, wanted: Sequence[str]
    ) -> None:
        self._content, self._settings = content, settings
        head = content(True)(decoding.HEAD_BYTES)
        self._raw_sample = head[:SAMPLE_BYTES]
        self._encoding = settings.encoding or decoding.detect(head)
        sample = _opening(self._pieces(preview=True))
        if settings.header:
            self._header = find_header(sample.decode(), settings.delimiter, wanted)
        else:
            self._header = without_header(sample.decode(), settings.delimiter)
        self._check_header(sample)
        self.header: Sequence[str] = self._header.names
        self.delimiter: str | None = self._header.delimiter
        lines = sample.split(b"\n", self._header.last_line)[: self._header.last_line]
        self._header_row = b"\n".join([*lines[self._header.first_line - 1 :], b""])
        self._header_bytes = sum(map(len, lines)) + len(lines)
        self._left_out = LeftOut()
        self._cut_off = False

    def chunks(self, columns: Sequence[int], preview: bool = False) -> Iterator[Records]:
        """A block waits until it is known not to hold the close of the file."""
        left_out = LeftOut()
        fillers = Fillers(self._header, self._header_row, self._settings, left_out)
        waiting, _ = scan(b"", self._header.delimiter, 0)
        for records in map(fillers.without, self._records(len(columns), preview)):
            if _closing(records) < len(records.lines):
                yield from self._checked(waiting, fillers)
                waiting = records
            else:
                cut = len(waiting.lines) - _closing(waiting)
                yield from self._checked(waiting[:cut], fillers)
                waiting = waiting[cut:] + records
        closing = waiting[len(waiting.lines) - _closing(waiting) :]
        if count := count_footnotes(closing, self._header, self._settings.keep, self._cut_off):
            waiting, footnotes = waiting[:-count], waiting[-count:]
            left_out.add("footnote", int(footnotes.lines[0]), next(footnotes.texts()), count)
        self._left_out = left_out
        yield from self._checked(waiting, fillers)

    def closing_rows(self, final: Chunk) -> list[Row]:
        return final.rows(slice(-CLOSING_ROWS, None))

    def place(self, line: int) -> str:
        return f"line {line}"

    def doubt(self) -> str:
        names = "".join(self.header)
        is_guess = self._encoding == "cp1252" and not self._settings.encoding
        if decoding.UNDECODED in names or (is_guess and not names.isascii()):
            return (
                f"The text may be in another encoding. {decoding.encoding_hint(self._raw_sample)}"
            )
        return ""

    def notes(self) -> list[Note]:
        notes = []
        if not self._encoding.startswith("utf-8"):
            notes.append(Note("encoding", f"Read the text as {self._encoding}."))
        if (mark := self._header.delimiter) != ",":
            name = _DELIMITER_NAMES.get(mark, repr(mark))
            notes.append(Note("delimiter", f"Read fields as separated by {name}."))
        if above := self._header.first_line - 1:
            notes.append(Note("preamble", f"Left out {counted(above, 'line')} above the header."))
        return notes + self._left_out.notes()

    def _check_header(self, sample: bytes) -> None:
        header = self._header
        visible = tidy("".join(header.cells)).replace("\x1b", "").replace(decoding.UNDECODED, "")
        if not header.mentions and (
            not visible.isprintable() or 50 * sample.count(0) > len(sample)
        ):
            raise decoding.not_text(self._raw_sample)
        if self._settings.header and header.first_line not in self._settings.keep:
            check_is_header(header)

    def _checked(self, records: Records, fillers: Fillers) -> Iterator[Records]:
        if not len(records.lines):
            return
        for line, text in fillers.titles:
            if line < records.lines[-1]:
                raise second_table(line, text.strip(records.delimiter))
        damage.check_swallowed_rows(records, self._header, self._settings.keep)
        damage.check_widths(records, self._header)
        yield records

    def _pieces(self, preview: bool) -> Iterator[bytes]:
        pieces = decoding.decoded(self._content(preview), self._encoding)
        return _blanked(pieces, self._settings.skip) if self._settings.skip else pieces

    def _records(self, columns: int, preview: bool) -> Iterator[Records]:
        """Blocks of whole rows. The first are small, as a preview needs no more."""
        line, held = self._header.last_line + 1, [b""]
        # pandas has a cost for each column of each block, which many columns must spread out.
        largest = self._block_bytes() * (3 if columns > _MANY_COLUMNS else 1)
        size = min(_FIRST_BLOCK_BYTES, largest)
        for piece in _after(self._header_bytes, self._pieces(preview)):
            held.append(piece.replace(b"\t", b" ") if self.delimiter == " " else piece)
            if sum(map(len, held[1:])) >= max(size, len(held[0])):  # a long row doubles it
                records, line, held = self._split(held, line)
                size = min(4 * size, largest)
                yield records
        self._cut_off = next(filter(None, reversed(held)), b"\n")[-1:] != b"\n"
        records, line, held = self._split([*held, b"\n" if self._cut_off else b""], line)
        if any(held):
            raise unclosed_quote(line, held[0][:SAMPLE_BYTES])
        yield records

    def _split(self, pieces: list[bytes], line: int) -> tuple[Records, int, list[bytes]]:
        """The whole rows of the text, the line after them, and what is left over."""
        whole = pieces[-1].rfind(b"\n") + 1  # cut before joining, which spares a copy
        text = b"".join([*pieces[:-1], pieces[-1][:whole]])
        records, line = scan(text, self._header.delimiter, line)
        rest = text[len(records.data) :] + pieces[-1][whole:]
        if records.lengths.max(initial=0) > MAX_LINE_BYTES:
            raise line_too_long(int(records.lines[records.lengths.argmax()]))
        if len(rest) > MAX_LINE_BYTES:
            raise (
                unclosed_quote(line, rest[:SAMPLE_BYTES]) if b"\n" in rest else line_too_long(line)
            )
        damage.check_nul_bytes(records)
        return records, line, [rest]

    def _block_bytes(self) -> float:
        """Large blocks are quicker, but memory goes by cells and rows, so short ones get less."""
        rows = self._header.rows[:50] or [self._header.cells]
        row_bytes = sum(len(cell) + 1 for row in rows for cell in row) / len(rows)
        cells = self._header.usual_width + _CELLS_PER_ROW
        return min(BLOCK_BYTES, row_bytes * _BLOCK_CELLS / cells)


def _closing(records: Records) -> int:
    """How many of the last rows are searched for footnotes."""
    near = np.count_nonzero(records.lengths[:-CLOSING_ROWS:-1].cumsum() < SAMPLE_BYTES)
    return min(1 + int(near), len(records.lines))


def _opening(pieces: Iterator[bytes]) -> bytes:
    """The whole lines in which to look for the header."""
    text = b""
    for piece in chain(pieces, [b"\n"]):
        text += piece
        enough = len(text) > SAMPLE_BYTES and text.count(b"\n") >= _SAMPLE_LINES
        if enough or len(text) > MAX_LINE_BYTES:
            break
    lines = text.split(b"\n", _SAMPLE_LINES)
    if (longest := max(map(len, lines[:_SAMPLE_LINES]))) > MAX_LINE_BYTES:
        raise line_too_long(1 + list(map(len, lines)).index(longest))
    return text[: max(text.rfind(b"\n", 0, SAMPLE_BYTES) + 1, len(text) - len(lines[-1]))]


def _after(count: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[count:]
        count = max(0, count - len(piece))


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
