"""Which rows were used, and what became of the others."""

from collections.abc import Mapping
from dataclasses import dataclass

from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table


@dataclass(frozen=True)
class RowCounts:
    """`missing` has each used column with gaps, and the number of rows where it has one."""

    read: int
    used: int
    missing: Mapping[str, int]


def count_rows(table: Table, complete: int, used: int) -> tuple[RowCounts, list[Note]]:
    """The counts after a pass, and notes on the rows left out. With none left, an error."""
    gaps = sorted(table.tallies.values(), key=lambda tally: -tally.missing)
    missing = {tally.column.name: tally.missing for tally in gaps if tally.missing}
    causes = listed(f"{name} ({count:,})" for name, count in missing.items())
    if not complete:
        raise FitcheckError(
            f"No row is complete. Of {counted(table.rows, 'row')}, gaps are in {causes}.",
            "Leave out the columns with the most gaps.",
        )
    if not used:
        raise FitcheckError("Every complete row has a weight of 0.", "Check --weights.")
    notes = []
    if complete < table.rows:
        rows = f"{table.rows - complete:,} of {counted(table.rows, 'row')}"
        notes.append(Note("missing_rows", f"Left out {rows} for missing values: {causes}."))
    if used < complete:
        notes.append(
            Note("zero_weight", f"Left out {counted(complete - used, 'row')} of weight 0.")
        )
    return RowCounts(table.rows, used, missing), notes


def require_numbers(column: Column, role: str) -> None:
    """Refuse a column of labels or dates where only numbers will do."""
    if column.kind == "empty":
        raise FitcheckError(
            f"No row is complete: the {role} {quoted(column.name)} is empty.",
            "Choose another column.",
        )
    if column.kind != "number":
        content = "dates" if column.kind == "date" else f"labels, such as {quoted(column.first)}"
        raise FitcheckError(
            f"The {role} {quoted(column.name)} holds {content}, but it must hold numbers.",
            "Leave it out of --categorical." if column.declared else "Choose a column of numbers.",
        )
