"""Finding the columns that order and group the rows, where the user has not named them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations

import numpy as np
import pandas as pd

from fitcheck.arrays import Mask, combinations_of
from fitcheck.errors import FitcheckError
from fitcheck.model.terms.expression import Expression, column_node
from fitcheck.model.terms.term import Variable, variable_of
from fitcheck.model.timeline import direction_of
from fitcheck.reading import periods
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.kinds import is_word
from fitcheck.reading.column import FIRST_LINE, Column
from fitcheck.reading.table import Reader, Table

_YEAR = re.compile(
    r"(f|fiscal|calendar|survey)?[ _.]?(year|yr)|jahr|jaar|ann[eé]e|an+o|año|år", re.IGNORECASE
)
_CHAINS = ["month day hour", "month day", "week", "month", "quarter"]
"""The parts that make a date with a year, the finest first."""
IDENTIFIER = re.compile(r"(?i:(.*[ _.-])?(id|nr|no|code))|.*[a-z]I[dD]")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(\d\d)?")
_FIRST_ROWS, _SAMPLE_ROWS = 5, 50
_MOST_GROUPS = 8
_ENOUGH_ROWS = 10_000


def likely_times(reader: Reader) -> list[int]:
    """The columns that start with dates or quarters, or are named as a year or a part of one."""
    return [
        position
        for position, cells in enumerate(_first_cells(reader, _FIRST_ROWS))
        if is_of_the_calendar(reader.names.all[position])
        or any(_COMPACT.fullmatch(cell) or dates.looks_like_date(cell) for cell in cells)
        or any(map(periods.PERIOD.fullmatch, cells))
    ]


def likely_groups(reader: Reader, taken: Sequence[int]) -> list[int]:
    """A few columns that start with words or whole numbers. Ids and words come first."""
    ranks = {}
    for position, cells in enumerate(_first_cells(reader, _SAMPLE_ROWS)):
        is_whole = all(re.fullmatch(r"-?\d*(\.0)?|NA", cell) for cell in cells)
        if position not in taken and any(cells) and (is_whole or any(map(is_word, cells[:3]))):
            is_named = IDENTIFIER.fullmatch(reader.names.all[position])
            ranks[position] = (not is_named, is_whole)
    return sorted(ranks, key=ranks.__getitem__)[:_MOST_GROUPS]


def times_in(table: Table) -> dict[Variable, Column]:
    """Its dates, then what makes dates, and then its years. None that is mostly gaps."""
    full = {key: each for key, each in table.columns.items() if 2 * each.count >= len(table)}
    columns = {variable_of(column_node(key, each.name)): each for key, each in full.items()}
    found = {each: column for each, column in columns.items() if column.kind == "date"}
    day = next((each for each in found if found[each].is_whole), None)
    if day and (hour := _parts_among(columns).get("hour")):
        dated = periods.as_dates([columns[day], columns[hour]])
        if dated and _is_clock(columns[hour], dated):
            found = {as_date(day, hour): dated} | found
    years = {each: column for each, column in columns.items() if _is_year(column)}
    for each in [each for each in columns if each not in found]:
        for parts in _with_parts(each, columns) if each in years else [[each]]:
            if dated := periods.as_dates([columns[part] for part in parts]):
                found[as_date(*parts)] = dated
                break
    return found | years


def _is_clock(hours: Column, dated: Column) -> bool:
    """Unlike the times of a race, they repeat, or the rows run along them."""
    some = hours.values[:_ENOUGH_ROWS]
    return 2 * len(pd.unique(some)) <= len(some) or direction_of(dated.values) != "mixed"


def _is_year(column: Column) -> bool:
    """Two digits that cross a century have no order."""
    if column.kind != "number" or not _YEAR.fullmatch(column.name):
        return False
    return column.is_whole and not (column.range[0] == 0 and column.range[1] == 99)


def _parts_among(variables: Iterable[Variable]) -> dict[str | None, Variable]:
    """By the part of a date that each is named as. A column called time gives way to an hour."""
    vaguest_first = sorted(variables, key=lambda each: each.name.lower() != "time")
    return {periods.part_named(each.name): each for each in vaguest_first}


def _with_parts(year: Variable, columns: Mapping[Variable, Column]) -> Iterator[list[Variable]]:
    """Days or weeks that stay under 8 are those of a week or a month."""
    parts = _parts_among(columns)
    for part in ("day", "week"):
        if part in parts and columns[parts[part]].range[1] < 8:
            del parts[part]
    for names in map(str.split, [] if year.name.lower().startswith("f") else _CHAINS):  # fiscal
        if parts.keys() >= set(names):
            yield [year, *(parts[name] for name in names)]


def is_of_the_calendar(name: str) -> bool:
    return bool(_YEAR.fullmatch(name) or periods.part_named(name) or name.lower() == "period")


def as_date(*parts: Variable) -> Variable:
    """The columns themselves stay labels or numbers."""
    name = f"date({','.join(each.name for each in parts)})"
    return variable_of(Expression("date", tuple(each.expression for each in parts), 0, name))


def groups_in(table: Table) -> dict[Variable, Column]:
    """Its labels and whole numbers."""
    return {
        variable_of(column_node(key, each.name)): each if each.digits is None else each.as_labels()
        for key, each in table.columns.items()
        if each.kind in ("labels", "number") and not each.problem and each.is_whole
    }


def time_along(table: Table, rows: Mask | slice, series: Column | None) -> Variable | None:
    """The first of the times along which these rows run, up or down, or else each series."""
    sound = {each: column for each, column in times_in(table).items() if not column.problem}
    for each in [each for each in sound if len(each.expression.arguments) > 1]:
        if _tells_apart(table.columns[each.column], [series] if series else []):
            del sound[each]  # as in yearly rows, whose month only says when they were taken
    for within in [None, *([series.values[rows]] if series else [])]:
        for variable, column in sound.items():
            if direction_of(column.values[rows], within) in ("rising", "falling"):
                return variable
    return None


def naming_columns(table: Table) -> Sequence[Column]:
    """Those that tell its rows apart: a time, some labels, or a series and its time."""
    times = [each for each in times_in(table).items() if not each[1].problem][:1]
    written = [table.columns[key] for time, _ in times for key in time.expression.columns()]
    labels = [[each] for each in table.columns.values() if each.kind == "labels"]
    clocks = [column for _, column in times if len(table) <= 10 * _ENOUGH_ROWS]
    series = ([*found, *written] for each in clocks for found in _series_for(each, table))
    for columns in filter(None, chain([written], labels, series)):
        some = [np.nan_to_num(each.values[:_ENOUGH_ROWS]) for each in columns]
        if len(combinations_of(some)[1]) > 0.9 * len(some[0]):
            return columns
    return []


def row_names(table: Table, rows: Sequence[int]) -> list[str]:
    """By those columns, or by a DataFrame's index of words. Else they are ''."""
    if table.original is not None and table.original.index.dtype.kind in "OM":
        index = table.original.index[table.places.lines[rows] - FIRST_LINE]
        levels = (index.get_level_values(level).astype(str) for level in range(index.nlevels))
        return [" ".join(map(str, parts)) for parts in zip(*levels, strict=True)]
    columns = naming_columns(table) if rows else []
    return [" ".join(_in_words(each, row) for each in columns).strip(" ,") for row in rows]


def _in_words(column: Column, row: int) -> str:
    if np.isnan(value := column.values[row]):
        return ""
    is_bare = column.kind == "number" and not _YEAR.fullmatch(column.name)
    return f"{column.name} {column.label(value)}," if is_bare else column.label(value)


def unclear_lag(problem: str, table: Table, time: Column, series: Column | None) -> FitcheckError:
    """With the options under which each row has a time of its own."""
    others = (each for each in times_in(table).values() if not each.problem)
    for clock in [time, *others]:
        options = f"--time {shlex.quote(clock.name)}"
        if _tells_apart(clock, [series] if series else []):
            return FitcheckError(problem, f"Give {options} to go by them.")
        if found := next(_series_for(clock, table), None):
            options += "".join(f" --series {shlex.quote(each.name)}" for each in found)
            return FitcheckError(problem, f"Give {options}.")
    hint = "No column tells several series apart. Give --time none to take the row above."
    if direction_of(time.values) == "falling":
        hint = "The row above is later. Sort the file from the earliest, and give --time none."
    return FitcheckError(problem, hint)


def _series_for(time: Column, table: Table) -> Iterator[Sequence[Column]]:
    """The coarsest first. Beside a year, its months are no series."""
    groups = (each for each in groups_in(table).values() if not is_of_the_calendar(each.name))
    counts = {column: len(pd.unique(column.values)) for column in groups}
    few = [each for each in counts if 1 < counts[each] <= len(table) / 2]
    few.sort(key=counts.__getitem__)
    choices = chain(combinations(few, 1), combinations(few[:_MOST_GROUPS], 2))
    return (columns for columns in choices if _tells_apart(time, columns))


def _tells_apart(time: Column, series: Sequence[Column]) -> bool:
    """A series with one row for each time, on average, has no lags."""
    rows = pd.DataFrame(np.column_stack([each.values for each in [time, *series]])).dropna()
    has_lags = not series or rows.iloc[:, 1:].duplicated().mean() >= 0.5
    return has_lags and not rows.duplicated().any()


def _first_cells(reader: Reader, count: int) -> list[list[str]]:
    rows = reader.source.first_rows()[:count]
    positions = range(len(reader.names.all))
    return [[row[position] for row in rows if position < len(row)] for position in positions]
