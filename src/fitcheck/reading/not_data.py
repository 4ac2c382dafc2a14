"""Rows that are not data: empty rows, comments, repeated headers, units, footnotes and totals."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import zip_longest

import numpy as np

from fitcheck.arrays import Bytes, Mask
from fitcheck.notes import Note, counted, quoted
from fitcheck.reading import dates, numbers
from fitcheck.reading.header import Header
from fitcheck.reading.missing import missing_among_numbers
from fitcheck.reading.names import fold
from fitcheck.reading.records import Records, split_row

_TOTAL_WORDS = r"(grand |sub ?)?total(s|e|es)?|sum|summe|gesamt|insgesamt|totaal|итого|合計|合计"
_TOTAL = re.compile(rf"({_TOTAL_WORDS}|total g[eé]n[eé]ral)( ?\(.*\))? ?:?")
_SUMMARY = re.compile(r"(average|avg|mean|median|min|max|count|overall)\.? ?:?")
_FOOTNOTE = re.compile(r"[#*†‡©¹²³] ?[^\W\d]{2}|[(\[]\w[)\]] |[^\W\d][\w ]*: |\(.* .*\) $")


class LeftOut:
    """The rows of a file that were left out, by kind."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}

    def add(self, kind: str, rows: Records) -> None:
        if len(rows.lines):
            first = int(rows.lines[0]), next(rows.texts())
            self._counts[kind] += len(rows.lines)
            self._first[kind] = min(first, self._first.get(kind, first))

    def notes(self) -> list[Note]:
        return [self._note(kind) for kind in sorted(self._first, key=self._first.__getitem__)]

    def _note(self, kind: str) -> Note:
        count, (line, text) = self._counts[kind], self._first[kind]
        where = f"line {line}" if count == 1 else f"the first on line {line}"
        example = "" if kind == "empty row" else f": {quoted(text, 40)}"
        message = f"Left out {counted(count, kind)} ({where}{example})."
        return Note(kind.replace(" ", "_"), message)


def without_fillers(rows: Records, header: Header, header_row: bytes, left: LeftOut) -> Records:
    """The rows less those that are not data wherever they stand."""
    if not len(rows.lines):
        return rows
    starts = rows.ends - rows.lengths
    first = rows.octets[starts]
    kinds = {
        "empty row": _empty(rows),
        "comment": (first == ord("#")) & (rows.fields != header.usual_width),
        "repeated header": (rows.lengths == len(header_row)) & (first == header_row[0]),
    }
    for kind, prefix in [("comment", b"# "), ("repeated header", header_row)]:
        suspects = np.flatnonzero(kinds[kind])
        kinds[kind][suspects] = [rows.data.startswith(prefix, at) for at in starts[suspects]]
    drop = np.zeros(len(starts), bool)
    for kind, mask in kinds.items():
        if (mask := mask & ~drop).any():
            left.add(kind, rows[mask])
            drop |= mask
    return rows[~drop] if drop.any() else rows


def _empty(rows: Records) -> Mask:
    """Rows of nothing but delimiters, spaces and the marks that sort below the digits."""
    octets, starts = rows.octets, rows.ends - rows.lengths

    def blank(octets: Bytes) -> Mask:
        marks: Mask = (octets < ord("0")) | (octets == ord(rows.delimiter))
        return marks

    suspects = blank(octets[starts]) & blank(octets[starts + np.maximum(rows.lengths - 2, 0)])
    return np.logical_and.reduceat(blank(octets), starts) if suspects.any() else suspects


def holds_units(header: Header) -> bool:
    """Whether the row under the header has a word over two or more columns of figures."""
    if len(header.rows) < 3:
        return False
    columns = zip_longest(*header.rows[:20], fillvalue="")
    tops = [column[0] for column in columns if _are_figures(column[1:])]
    words = [top for top in tops if not missing_among_numbers(top)]
    return len(words) >= 2 and not any(character.isdecimal() for character in "".join(words))


def closing_kind(rows: Records, header: Header, verbatim: Collection[int]) -> str | None:
    """'footnote' or 'total row' if the last of these rows, which end the file, is one."""
    *before, text = rows.texts()
    cells = split_row(text, rows.delimiter)
    if _is_footnote(text, cells, rows, header):
        return "footnote"
    for at, cell in enumerate(cells):
        key = fold(cell)
        if at not in verbatim and (re.search(_TOTAL_WORDS, key) or _SUMMARY.fullmatch(key)):
            above = cells_above(at, before, rows, header)
            if key not in above and _names_total(key, above, has_gap="" in cells):
                return "total row"
    return None


def cells_above(at: int, before: list[str], rows: Records, header: Header) -> list[str]:
    """A column's cells, folded, in the first rows of the file and in those before the last."""
    start = header.rows[: max(0, int(rows.lines[0]) - header.last_line - 1)]
    earlier = [split_row(text, rows.delimiter) for text in before]
    if len(start) == len(header.rows):
        start = start[: -len(rows.lines)]
    return [fold(row[at]) for row in start + earlier if at < len(row) and row[at]]


def _names_total(key: str, above: list[str], has_gap: bool) -> bool:
    if _TOTAL.fullmatch(key) or _are_figures(above):
        return True
    return bool(_SUMMARY.fullmatch(key)) and (has_gap or len(set(above)) == len(above))


def _is_footnote(text: str, cells: list[str], rows: Records, header: Header) -> bool:
    filled = [cell for cell in cells if cell]
    if not filled or is_figure(filled[0]) or missing_among_numbers(filled[0]):
        return False
    first_column = [row[0] for row in header.rows[:20] if row][:-1]
    out_of_place = bool(cells[0]) and _are_figures(first_column)
    ragged = not len(header.names) <= len(cells) <= max(len(header.cells), header.usual_width)
    if _FOOTNOTE.match(filled[0] + " ") and (ragged or out_of_place or len(filled) == 1):
        return True
    if any(map(is_figure, filled)) or len(header.names) == 1:
        return False
    set_apart = len(rows.lines) > 1 and rows.lines[-1] > rows.lines[-2] + 1
    prose = len(filled[0].split()) >= 3 or (out_of_place and len(text.split()) >= 2)
    return (prose or set_apart) and (ragged or out_of_place or len(filled) == 1)


def is_figure(cell: str) -> bool:
    return numbers.is_number(cell) or dates.looks_like_date(cell)


def _are_figures(cells: Collection[str]) -> bool:
    present = [cell for cell in cells if not missing_among_numbers(cell)]
    return 2 * sum(map(is_figure, present)) > len(present)
