"""Finding the date column along which the rows already run."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from fitcheck.errors import FitcheckError
from fitcheck.model.rows.clock import Direction
from fitcheck.model.terms.expression import column_node
from fitcheck.model.terms.term import Variable, variable_of
from fitcheck.notes import quoted
from fitcheck.reading.cells.dates import looks_like_date
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table

_COMPACT = re.compile(r"(19|20)\d{6}")
_FIRST_ROWS = 5


def likely_dates(table: Table) -> list[int]:
    """The columns that are worth a survey."""
    rows = [row.cells[: len(table.names.all)] for row in table.data.head[:_FIRST_ROWS]]
    found = {
        position
        for cells in rows
        for position, cell in enumerate(cells)
        if looks_like_date(cell) or _COMPACT.fullmatch(cell)
    }
    return sorted(found)


def possible_times(
    table: Table,
    columns: Iterable[Column],
    refuted: Collection[Variable],
    for_lags: bool,
    is_filtered: bool,
) -> list[Variable]:
    """The date columns that run one way so far. A lag cannot go on beside dates that do not."""
    dates = [column for column in columns if column.kind == "date"]
    found = [
        variable
        for column in dates
        if (variable := variable_of(column_node(column.position, column.name))) not in refuted
        and not column.problem
        and (is_filtered or _starts_in_order(table, column))
    ]
    if for_lags and dates and not found:
        name = quoted(dates[0].name)
        raise dates[0].problem or FitcheckError(
            f"The dates in {name} are out of order, so it is not clear which row a lag takes.",
            f"Give --time {name} to go by them, with --cluster if there are several series, or "
            "--time none to take the row above.",
        )
    return found


def _starts_in_order(table: Table, column: Column) -> bool:
    days, _ = column.read_figures(pd.Series(table.data.first_cells(column.position)), str)
    return not Direction().add(days).is_mixed
