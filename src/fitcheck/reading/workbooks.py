"""A sheet of a workbook as a source. It is written out as text, so that the same rules apply."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import IO, Any
from xml.etree import ElementTree

import python_calamine as calamine

from fitcheck.errors import FitcheckError
from fitcheck.limits import MAX_EMPTY_CELLS
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.shapes import Texts
from fitcheck.reading.names import caseless
from fitcheck.reading.options import Settings
from fitcheck.reading.text.delimited import Delimited
from fitcheck.reading.text.header import find_header

Cells = list[list[Any]]
_FIRST_ROWS = 200
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*><(?:\w+:)?(?:v|is|f)\b')
_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")
_SMALL_XML = 2**22
_CELLS_PER_VALUE = 50


class Sheet(Delimited):
    """One sheet. Its lines are the sheet's row numbers."""

    def __init__(
        self, cells: Cells, remarks: list[Note], settings: Settings, wanted: Sequence[str]
    ) -> None:
        # Typed numbers are written with the mark of those that are text, so both keep their value.
        decimal = settings.decimal or _decimal_mark(cells)
        text = _as_text(cells, decimal).encode()
        as_written = replace(settings, delimiter=",", encoding="utf-8")
        super().__init__(
            io.BytesIO(text), lambda pieces: io.BytesIO(b"".join(pieces)), as_written, wanted
        )
        self.decimal = decimal
        self._remarks = remarks

    def notes(self) -> list[Note]:
        return self._remarks + super().notes()


def from_workbook(stream: IO[bytes], settings: Settings, wanted: Sequence[str]) -> Sheet:
    """The sheet that was named, or else the first visible one with the most wanted columns."""
    refusals = _stray_cells(stream)
    try:
        with calamine.CalamineWorkbook.from_filelike(stream) as book:
            names = _candidates(book, settings.sheet)
            sheets = (_sheet(book, name) for name in names if name not in refusals)
            rated = ((_promise(sheet, wanted), sheet) for sheet in sheets)
            promise, sheet = max(rated, key=lambda pair: pair[0], default=((-1, False), None))
    except calamine.CalamineError as error:
        raise FitcheckError(
            f"The workbook cannot be read: {error}.", "Save it again, without a password."
        ) from None
    refused = [refusals[name] for name in names if name in refusals]
    if refused and promise < (2, True):
        raise refused[0]
    if sheet is None or not sheet.height:
        raise FitcheckError("The workbook is empty.", "It needs a header and rows of data.")
    note = Note("sheet", f"Read the sheet {quoted(sheet.name)}; --sheet picks another.")
    return Sheet(_cells(sheet), [note] if len(names) > 1 else [], settings, wanted)


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # in ODS
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _candidates(book: calamine.CalamineWorkbook, typed: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if typed is None:
        return [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if name := (by_number | {caseless(name): name for name in names}).get(caseless(typed)):
        return [name]
    raise FitcheckError(
        f"There is no sheet {quoted(typed)}.", f"The sheets are {listed(map(quoted, names), 20)}."
    )


def _promise(sheet: calamine.CalamineSheet, wanted: Sequence[str]) -> tuple[int, bool]:
    """How many of the wanted columns a sheet holds, and whether it looks like a table."""
    text = _as_text(sheet.to_python(nrows=_FIRST_ROWS), ".")
    if not text.strip(',"\n '):
        return -1, False
    header = find_header(text, ",", wanted)
    return header.mentions, len(header.names) > 1 and bool(header.rows)


def _cells(sheet: calamine.CalamineSheet) -> Cells:
    """A merged cell's value goes for each of its rows. Only a number goes for each column too."""
    cells: Cells = sheet.to_python(skip_empty_area=False)
    with suppress(calamine.MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if top < len(cells) and left < len(cells[top]):
                value = cells[top][left]
                count = 1 if isinstance(value, str) else len(cells[top][left : right + 1])
                for row in cells[top : bottom + 1]:
                    row[left : left + count] = [value] * count
    return cells


def _decimal_mark(cells: Cells) -> str:
    """The mark that most columns show in numbers that were saved as text."""
    shown: Counter[str] = Counter()
    for column in zip_longest(*filter(any, cells)):
        texts = list({cell: None for cell in column if type(cell) is str})
        shown.update(numbers.decimal_evidence(Texts.of(texts[:_FIRST_ROWS])).keys() & set(".,"))
    return "," if shown[","] > shown["."] else "."


def _as_text(cells: Cells, decimal: str) -> str:
    text = io.StringIO()
    rows = (_spelled(row, decimal) if row.count("") < len(row) else () for row in cells)
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _spelled(row: Iterable[Any], decimal: str) -> Iterator[object]:
    for cell in row:
        if type(cell) is float:
            yield repr(cell).removesuffix(".0").replace(".", decimal)
        elif isinstance(cell, str) and (long := _ODS_DURATION.fullmatch(cell)):
            yield "{}{}:{:0>2}:{:0>2}".format(*long.groups())
        elif isinstance(cell, str):
            yield " ".join(cell.splitlines())
        elif isinstance(cell, datetime.timedelta):
            yield f"-{-cell}" if cell.days == -1 else cell
        else:
            yield cell


def _stray_cells(stream: IO[bytes]) -> dict[str, FitcheckError]:
    """The refusal for each sheet of an xlsx file that is nearly all empty space.

    calamine holds every cell between the corners of a sheet, so one note in the last row takes a
    gigabyte. Only the sheet's XML tells that beforehand.
    """
    try:
        archive = zipfile.ZipFile(stream)
        parts = _sheet_parts(archive)
        small = [name for name in parts if archive.getinfo(parts[name]).file_size < _SMALL_XML]
        found = {name: _refusal(name, archive.read(parts[name])) for name in small}
    except (zipfile.BadZipFile, LookupError, ElementTree.ParseError):  # another kind of workbook
        found = {}
    stream.seek(0)
    return {name: refusal for name, refusal in found.items() if refusal}


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/xl/")
        for sheet in book.iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _refusal(sheet: str, xml: bytes) -> FitcheckError | None:
    cells = [(letters.decode(), int(row)) for letters, row in _FILLED_CELL.findall(xml)]
    if not cells:
        return None
    lowest = max(cells, key=lambda cell: cell[1])
    rightmost = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    width = 0
    for letter in rightmost[0]:
        width = 26 * width + ord(letter) - ord("A") + 1
    if lowest[1] * width <= MAX_EMPTY_CELLS + _CELLS_PER_VALUE * len(cells):
        return None
    letters, row = lowest if lowest[1] > width else rightmost
    return FitcheckError(
        f"The sheet {quoted(sheet)} has something in cell {letters}{row} (row {row:,}), far from "
        f"the rest, and so more than the limit of {MAX_EMPTY_CELLS:,} empty cells.",
        "Delete that cell, or save the table as CSV.",
    )
