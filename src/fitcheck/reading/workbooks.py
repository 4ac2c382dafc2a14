"""A sheet of a workbook as a source. It is read as text, so that the same rules apply."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

import pandas as pd

from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.delimited import Delimited
from fitcheck.reading.names import fold
from fitcheck.reading.options import Settings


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
    from python_calamine import CalamineError

    try:
        with pd.ExcelFile(stream, engine="calamine") as book:
            sheets = list(_candidates(book, settings, wanted))
            if not sheets:
                raise FitcheckError("The workbook is empty.", "It needs a header and rows of data.")
            name = max(sheets, key=lambda sheet: sheet[1])[0]
            note = Note("sheet", f"Read the sheet {quoted(name)}; --sheet picks another.")
            remarks = [note] if len(book.sheet_names) > 1 and settings.sheet is None else []
            return Sheet(_as_text(book, name), remarks, settings, wanted)
    except CalamineError as error:
        raise FitcheckError(
            f"The workbook cannot be read: {error}.", "Save it again, without a password."
        ) from None


def _candidates(
    book: pd.ExcelFile, settings: Settings, wanted: Sequence[str]
) -> Iterator[tuple[str, tuple[int, bool]]]:
    names = [str(name) for name in book.sheet_names]
    if settings.sheet is not None:
        names = [_named(names, settings.sheet)]
    for name in names:
        if len(names) == 1:
            yield name, (0, True)
        elif (text := _as_text(book, name, rows=200)).strip(b',"\n '):
            sheet = Sheet(text, [], settings, wanted)
            sheet.close()
            yield name, (sheet.found.mentions, len(sheet.header) > 1 and bool(sheet.found.rows))


def _named(names: list[str], typed: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if name := (numbered | {fold(name): name for name in names}).get(fold(typed)):
        return name
    raise FitcheckError(
        f"There is no sheet {quoted(typed)}.", f"The sheets are {listed(map(quoted, names), 20)}."
    )


def _as_text(book: pd.ExcelFile, name: str, rows: int | None = None) -> bytes:
    frame = pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=rows)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [" ".join(cell.splitlines()) if isinstance(cell, str) else cell for cell in row]
        for row in frame.to_numpy().tolist()
    )
    return text.getvalue().encode()
