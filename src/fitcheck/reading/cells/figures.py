"""Whether cells hold figures of any kind, before their column's reading is known."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from fitcheck.reading.cells import dates, durations, numbers
from fitcheck.reading.cells.missing import missing_among_numbers
from fitcheck.reading.cells.shapes import shape_of

_TYPICAL_ROWS = 20


def is_figure(cell: str) -> bool:
    if numbers.is_number(cell) or dates.looks_like_date(cell):
        return True
    return durations.match_of(shape_of(cell)) is not None


def is_word(cell: str) -> bool:
    """Neither a figure nor a gap."""
    return not is_figure(cell) and not missing_among_numbers(cell)


def are_figures(cells: Iterable[str]) -> bool:
    """Whether most cells that are not gaps are figures."""
    lead = 0
    for cell in cells:
        if is_figure(cell):
            lead += 1
        elif not missing_among_numbers(cell):
            lead -= 1
    return lead > 0


def typical_columns(rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The first few cells of each column."""
    return list(zip_longest(*rows[:_TYPICAL_ROWS], fillvalue=""))
