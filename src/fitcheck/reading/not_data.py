"""Rows that are not data: empty rows, comments, repeated headers, units, footnotes and totals."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

import numpy as np

from fitcheck.arrays import Bytes, Mask
from fitcheck.notes import Note, counted, quoted
from fitcheck.reading import dates, numbers, totals
from fitcheck.reading.header import Header
from fitcheck.reading.missing import missing_among_numbers
from fitcheck.reading.names import fold
from fitcheck.reading.records import Records, split_row

_FOOTNOTE = re.compile(r"[#*†‡©¹²³] ?[^\W\d]{2}|[(\[]\w[)\]] |\(.* .*\)$|(?i:source|note)s?:")
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$)")
_TYPICAL_ROWS = 20
_PROBES = (2, 3, 4, 8)


class NotData:
    """Takes such rows out of a file's blocks, and remembers what it took."""

    def __init__(self, header: Header, header_row: bytes, verbatim: Collection[int]) -> None:
        self._header, self._header_row, self._verbatim = header, header_row, verbatim
        self._subtotals = totals.subtotal_columns(header.rows) - set(verbatim)
        self._opening = self._opening_kind()
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}

    def without_fillers(self, rows: Records) -> Records:
        """The next rows of the file, less those that are known not to be data already."""
        if not len(rows.lines):
            return rows
        drop = np.zeros(len(rows.lines), bool)
        for kind, found in self._fillers(rows).items():
            if (new := found & ~drop).any():
                self._leave_out(kind, rows[new])
                drop |= new
        rows = rows[~drop] if drop.any() else rows
        if self._opening and len(rows.lines):
            self._leave_out(self._opening, rows[:1])
            rows, self._opening = rows[1:], None
        return rows

    def without_closing(self, rows: Records, cut_off: bool) -> Records:
        """The last rows of the file, less footnotes and totals. `cut_off`: no final line end."""
        table = [split_row(text, rows.delimiter) for text in rows.texts()]
        while table and self._is_footnote(table[-1], rows[: len(table)], cut_off):
            table, cut_off = table[:-1], False
        data, sure = len(table), False
        start = self._header.rows[: -len(rows.lines)]
        while data and (
            names := self._names(table[data - 1], start + table[: data - 1] + table[data:])
        ):
            data, sure = data - 1, sure or any(names) or data < len(table)
        data = data if sure else len(table)
        self._leave_out("total row", rows[data : len(table)])
        self._leave_out("footnote", rows[len(table) :])
        return rows[:data]

    def notes(self) -> list[Note]:
        return [self._note(kind) for kind in sorted(self._first, key=self._first.__getitem__)]

    def _leave_out(self, kind: str, rows: Records) -> None:
        if len(rows.lines):
            self._counts[kind] += len(rows.lines)
            self._first.setdefault(kind, (int(rows.lines[0]), next(rows.texts())))

    def _note(self, kind: str) -> Note:
        count, (line, text) = self._counts[kind], self._first[kind]
        where = f"line {line}" if count == 1 else f"the first on line {line}"
        example = "" if kind == "empty row" else f": {quoted(text, 40)}"
        return Note(kind.replace(" ", "_"), f"Left out {counted(count, kind)} ({where}{example}).")

    def _fillers(self, rows: Records) -> dict[str, Mask]:
        ragged, as_long = (
            rows.fields != self._header.usual_width,
            rows.lengths == len(self._header_row),
        )
        found = {
            "empty row": _empty(rows),
            "comment": _starting(rows, b"# ", ragged),
            "repeated header": _starting(rows, self._header_row, as_long),
        }
        if self._subtotals:
            found["total row"] = np.array(
                [
                    "total" in text.lower()
                    and totals.is_subtotal(split_row(text, rows.delimiter), self._subtotals)
                    for text in rows.texts()
                ]
            )
        return found

    def _opening_kind(self) -> str | None:
        """What the row under the header is, if it is not data."""
        if len(self._header.rows) < 4:
            return None
        first, *others = self._header.rows
        columns = zip_longest(first, *others[:_TYPICAL_ROWS], fillvalue="")
        tops = [
            column[0]
            for column in columns
            if not _is_figure(column[0]) and _are_figures(column[1:])
        ]
        words = [top for top in tops if not missing_among_numbers(top)]
        if len(words) >= 2 and not re.search(r"[\d<>]", "".join(words)):
            return "units row"
        return "total row" if any(self._names(first, others)) else None

    def _names(self, cells: list[str], others: Sequence[list[str]]) -> list[bool]:
        """For each cell that may name a total and is no label of other rows: whether it must.

        Average or Max may be a rating or a person, unless it stands among figures.
        """
        found = []
        for at, cell in enumerate(cells):
            if at not in self._verbatim and totals.possibly_total(cell):
                column = [fold(row[at]) for row in others if at < len(row)]
                if column and fold(cell) not in column:
                    found.append(totals.surely_total(cell) or _are_figures(column))
        return found

    def _is_footnote(self, cells: list[str], rows: Records, cut_off: bool) -> bool:
        """Whether the last of these rows, whose cells are given, is prose under the table."""
        header, filled = self._header, [cell for cell in cells if cell]
        if not filled or _is_figure(filled[0]) or missing_among_numbers(filled[0]):
            return False
        first_column = [row[0] for row in header.rows[:_TYPICAL_ROWS]][:-1]
        out_of_place = bool(cells[0]) and _are_figures(first_column)
        ragged = not len(header.names) <= len(cells) <= max(len(header.cells), header.usual_width)
        if not (ragged or out_of_place or len(filled) == 1):
            return False
        set_apart = len(rows.lines) > 1 and rows.lines[-1] > rows.lines[-2] + 1
        if _FOOTNOTE.match(filled[0]):
            return True
        if cut_off and ragged and not (set_apart or out_of_place):
            return False  # as likely a data row that lost its end
        if _CAPTION.match(filled[0]):
            return True
        prose = len(filled[0].split()) >= (2 if out_of_place else 3)
        return (prose or set_apart) and len(header.names) > 1 and not any(map(_is_figure, filled))


def _starting(rows: Records, prefix: bytes, among: Mask) -> Mask:
    found, suspects = np.zeros_like(among), np.flatnonzero(among)
    starts = rows.ends[suspects] - rows.lengths[suspects]
    alike = rows.octets[starts] == prefix[0]
    found[suspects[alike]] = [rows.data.startswith(prefix, at) for at in starts[alike].tolist()]
    return found


def _empty(rows: Records) -> Mask:
    """Rows of nothing but delimiters, spaces and the marks that sort below the digits."""
    octets, starts = rows.octets, rows.ends - rows.lengths

    def blank(octets: Bytes) -> Mask:
        marks: Mask = (octets < ord("0")) | (octets == ord(rows.delimiter))
        return marks

    suspects = np.flatnonzero(blank(octets[starts]))
    for back in _PROBES:  # a few bytes rule out most blocks
        probes = np.maximum(rows.ends[suspects] - back, starts[suspects])
        suspects = suspects[blank(octets[probes])]
    if not len(suspects):
        return np.zeros(len(starts), bool)
    return np.logical_and.reduceat(blank(octets), starts)


def _is_figure(cell: str) -> bool:
    return numbers.is_number(cell) or dates.looks_like_date(cell)


def _are_figures(cells: Collection[str]) -> bool:
    present = [cell for cell in cells if not missing_among_numbers(cell)]
    return 2 * sum(map(_is_figure, present)) > len(present)
