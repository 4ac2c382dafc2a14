"""Refusing a sheet with a stray cell far from its table, before it is loaded.

calamine holds every cell between the corners of a sheet, so one note in the last row takes a
gigabyte. Only the sheet's XML tells that beforehand.
"""

import re
import zipfile
from typing import IO
from xml.etree import ElementTree

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.limits import MAX_EMPTY_CELLS

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*><(?:\w+:)?(?:v|is|f)\b')
_SMALL_XML = 2**22
_CELLS_PER_VALUE = 50


def stray_cells(stream: IO[bytes]) -> dict[str, FitcheckError]:
    """The refusal for each sheet of an xlsx file that is nearly all empty space."""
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
