"""Rows that sum up other rows, told by their name or by arithmetic."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from fitcheck.notes import Note, listed
from fitcheck.reading.names import fold
from fitcheck.reading.numbers import is_number
from fitcheck.reading.tally import Tally

_TOTAL = r"(?:grand |sub ?)?total(?:s|e|es)?|sum|summe|gesamt|insgesamt|totaal|итого|合計|合计"
_STATISTIC = r"mean|avg|mittelwert|promedio|median|overall|std(?:\.? ?dev)?|total g[eé]n[eé]ral"
_LABEL_TOO = r"average|min(?:imum)?|max(?:imum)?|count|all|n|sd"  # a rating, or somebody's name
_SURE = re.compile(rf"(?:{_TOTAL}|{_STATISTIC})(?: ?\(.*\))?[ .:]*")
_POSSIBLE = re.compile(rf"(?:{_LABEL_TOO})[ .:]*|all .*|.*\b(?:{_TOTAL})\b.*")
_SUBTOTAL = re.compile(r"sub[ -]?total\b.*|(.+) total")
_ROUNDING, _ROUNDED_MEAN = 1e-3, 0.02
_FEWEST_ROWS, _FEWEST_UNNAMED = 3, 5


def surely_total(cell: str) -> bool:
    return bool(_SURE.fullmatch(fold(cell)))


def possibly_total(cell: str) -> bool:
    return bool(_POSSIBLE.fullmatch(fold(cell))) or surely_total(cell)


def subtotal_columns(rows: Sequence[Sequence[str]]) -> set[int]:
    """The columns in which these rows have 'Subtotal', or 'east Total' below 'east'."""
    return {
        at
        for number, row in enumerate(rows[:-1])
        if "total" in "".join(row).lower()
        for at, cell in enumerate(row)
        if (match := _SUBTOTAL.fullmatch(fold(cell)))
        if not match[1] or match[1] in (fold(each[at]) for each in rows[:number] if at < len(each))
        if match[1] != "grand"
    }


def is_subtotal(cells: Sequence[str], columns: Collection[int]) -> bool:
    return any(_SUBTOTAL.fullmatch(fold(cells[at])) for at in columns if at < len(cells))


def sums_up(
    values: Mapping[int, float],
    tallies: Mapping[int, Tally],
    rows: int,
    new_names: Callable[[], list[str]],
) -> bool:
    """Whether a last row with these values summarises the rows that were tallied.

    Two sums are proof enough. One sum, or another statistic throughout, needs a name to match.
    """
    found = [
        _statistics(value, tallies[at], count)
        for at, value in values.items()
        if math.isfinite(value) and (count := rows - tallies[at].missing) >= _FEWEST_ROWS
    ]
    sums = sum("sum" in own for own in found)
    mixed = len(found) > 1 and all(own & {"sum", "average"} for own in found)
    if sums > 1 and rows >= _FEWEST_UNNAMED:
        return True
    if sums:
        return any(
            mixed or not name or possibly_total(name) for name in new_names() if not is_number(name)
        )
    shared = set.intersection(*found) if len(found) > 1 else set()
    return bool(shared) and any(fold(name).rstrip(" .:") in shared for name in new_names())


def _statistics(value: float, tally: Tally, count: int) -> set[str]:
    """The names of the statistics of a column that this value is."""
    low, high = tally.range
    is_sum = abs(value) > max(-low, high) and math.isclose(value, tally.total, rel_tol=_ROUNDING)
    holds = {
        "sum": is_sum,
        "average all": abs(value - tally.total / count) <= _ROUNDED_MEAN * (high - low),
        "min minimum": value == low,
        "max maximum": value == high,
        "count n": value == count,
    }
    return {name for names, true in holds.items() if true for name in names.split()}


def hidden_totals(tallies: Sequence[Tally], rows: int) -> Iterator[Note]:
    """A total among the data makes the largest value of a column half its sum."""
    names = [
        tally.column.name
        for tally in tallies
        if tally.column.kind == "number" and tally.high > tally.low > 0
        if math.isclose(2 * tally.high, tally.total, rel_tol=_ROUNDING)
    ]
    if len(names) > 1 and rows > _FEWEST_UNNAMED:
        yield Note(
            "likely_total",
            f"The largest value of {listed(names)} is the sum of all the others. "
            "If that row is a total, remove it.",
        )
