"""A sheet of a workbook as a source. It is read as text, so that the same rules apply."""

import csv
import io
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import IO, TYPE_CHECKING

from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.delimited import Delimited
from fitcheck.reading.names import fold
from fitcheck.reading.options import Settings

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class Sheet(Delimited):
    """One sheet. Its lines are the sheet's row numbers."""

    def __init__(
        self, text: bytes, remarks: list[Note], settings: Settings, wanted: Sequence[str]
    ) -> None:
        as_written = replace(settings, delimiter=",", encoding="utf-8")
        super().__init__(io.BytesIO(text).read, as_written, wanted)
        self._remarks = remarks

    def notes(self) -> list[Note]:
        return self._remarks + super().notes()


def from_workbook(stream: IO[bytes], settings: Settings, wanted: Sequence[str]) -> Sheet:
    """The sheet that was named, or else the first that holds the most of the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with CalamineWorkbook.from_filelike(stream) as book:
            sheets = (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet)
            names = [sheet.name for sheet in sheets]
            chosen = names if settings.sheet is None else [_named(names, settings.sheet)]
            sheet = max(
                (book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen),
                key=lambda sheet: _promise(sheet, settings, wanted),
                default=None,
            )
    except CalamineError as error:
        raise FitcheckError(
            f"The workbook cannot be read: {error}.", "Save it again, without a password."
        ) from None
    if sheet is None or (len(chosen) > 1 and not sheet.height):
        raise FitcheckError("The workbook is empty.", "It needs a header and rows of data.")
    note = Note("sheet", f"Read the sheet {quoted(sheet.name)}; --sheet picks another.")
    return Sheet(_as_text(sheet), [note] if len(chosen) > 1 else [], settings, wanted)


def _promise(sheet: "CalamineSheet", settings: Settings, wanted: Sequence[str]) -> tuple[int, bool]:
    """How many of the wanted columns a sheet holds, and whether it looks like a table."""
    if not (text := _as_text(sheet, rows=200)).strip(b',"\n '):
        return -1, sheet.height > 0
    with closing(Sheet(text, [], settings, wanted)) as start:
        return start.found.mentions, len(start.header) > 1 and bool(start.found.rows)


def _named(names: list[str], typed: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if name := (numbered | {fold(name): name for name in names}).get(fold(typed)):
        return name
    raise FitcheckError(
        f"There is no sheet {quoted(typed)}.", f"The sheets are {listed(map(quoted, names), 20)}."
    )


def _as_text(sheet: "CalamineSheet", rows: int | None = None) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [cell if type(cell) is float and cell % 1 else _spelled(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, nrows=rows)
    )
    return text.getvalue().encode()


def _spelled(cell: object) -> object:
    if isinstance(cell, str):
        return " ".join(cell.splitlines())
    return int(cell) if isinstance(cell, float) else cell
