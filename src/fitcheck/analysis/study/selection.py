"""Which rows count: those that pass the filters, are complete, and have some weight."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fitcheck.analysis.study.recipe import Made, columns_in
from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.inference import PLAIN_DATES
from fitcheck.reading.questions import far_codes, label_notes, reading_notes

_MANY_LOST = 0.1


@dataclass(frozen=True)
class RowCounts:
    """`missing` has each used column with gaps, and the number of rows where it has one."""

    read: int
    used: int
    missing: Mapping[str, int]
    filtered: int = 0

    def are_many_lost(self, held_out: int = 0) -> bool:
        return bool(self.filtered) or self.used + held_out < (1 - _MANY_LOST) * self.read

    @property
    def causes(self) -> str:
        return listed(f"{name} ({count:,})" for name, count in self.missing.items())


@dataclass(frozen=True, eq=False)
class Selection:
    rows: Ints
    counts: RowCounts
    notes: tuple[Note, ...]


def select(made: Made, minds_gaps: bool = False) -> Selection:
    """With no row left it is an error, and so are values that cannot be right.

    If it `minds_gaps`, so is losing most of the rows to them.
    """
    recipe, passes = made.recipe, made.passes
    _refuse_undefined(made, recipe.filters, np.isinf(made.verdicts))
    with_target = _without_gaps(made, recipe.essential, passes)
    complete = used = _without_gaps(made, set(recipe.features) - set(recipe.filled), with_target)
    if recipe.weights:
        _refuse_negative(made, recipe.weights, complete)
        used = complete & (made.columns[recipe.weights].values > 0)
    _refuse_undefined(made, recipe.in_use, used)
    ask_about_codes(made)
    passed, possible, whole = (
        int(np.count_nonzero(each)) for each in (passes, with_target, complete)
    )
    rows = np.flatnonzero(used)
    counts = RowCounts(len(passes), len(rows), _gaps(made), len(passes) - passed)
    _require_rows(made, counts, whole)
    if minds_gaps and 2 * whole < possible:
        hint = "Leave out those columns, or give --gaps fill to keep the rows"
        raise FitcheckError(
            f"Gaps would leave only {whole:,} of the {counted(possible, 'row')} that "
            f"have a target. They are in {counts.causes}.",
            f"{_about_lags(made, counts) or hint}, or --gaps drop to go on without them.",
        )
    return Selection(rows, counts, tuple(_notes(made, counts, whole)))


def ask_about_codes(made: Made) -> None:
    """Stop at a value such as 9999, if it would be taken as a number in a row that is used."""
    recipe, table = made.recipe, made.table
    variables = [recipe.target, *recipe.features, *recipe.filters, *filter(None, [recipe.weights])]
    for key in columns_in(each for each in variables if not made.columns[each].is_categorical):
        for code, question in far_codes(table.columns[key], table.places):
            if recipe.has_lags or (table.columns[key].values[made.passes] == code).any():
                raise question


def notes_on_reading(made: Made) -> list[Note]:
    table, recipe = made.table, made.recipe
    read = {key: table.columns[key] for key in sorted(columns_in(recipe.variables))}
    # How plain dates were read matters only where they are counted.
    counted_dates = columns_in(
        each for each in recipe.features if made.columns[each].kind == "date"
    )
    noted = [
        each for key, each in read.items() if each.how != (PLAIN_DATES,) or key in counted_dates
    ]
    labelled = columns_in(each for each in recipe.features if made.columns[each].kind == "labels")
    remarks = (note for key in sorted(labelled) for note in label_notes(table.columns[key]))
    notes = [*table.source_notes, *table.left_out, *reading_notes(noted), *remarks, *made.notes]
    nodes = (node for each in recipe.variables for node in each.expression.nodes())
    numbers = dict.fromkeys(node.text for node in nodes if node.operation == "number")
    for number in filter(table.names.matches, numbers):
        message = f"Took {number} as a number. For the column of that name, write `{number}`."
        notes.append(Note("number_or_column", message))
    return notes


def _without_gaps(made: Made, variables: Iterable[Variable], rows: Mask) -> Mask:
    for column in (made.columns[variable] for variable in variables):
        if column.gaps:
            rows = rows & ~np.isnan(column.values)
    return rows


def _gaps(made: Made) -> dict[str, int]:
    """In the rows that pass, by the column or the lag that has them."""
    variables = [each for each in made.recipe.in_use if made.columns[each].gaps]
    columns = (made.table.columns[key] for key in columns_in(variables, lagged=False))
    causes = {column.name: column for column in columns}
    causes |= {each.name: made.columns[each] for each in variables if each.expression.has_lag}
    counts = {
        name: int(np.count_nonzero(np.isnan(column.values) & made.passes))
        for name, column in causes.items()
        if column.gaps
    }
    return {name: count for name, count in Counter(counts).most_common() if count}


def _require_rows(made: Made, counts: RowCounts, complete: int) -> None:
    if not (passed := counts.read - counts.filtered):
        filters = listed(each.name for each in made.recipe.filters)
        raise FitcheckError(f"No row of {made.table.name} meets {filters}.", "Check --where.")
    if not complete:
        hint = "Leave out the columns with the most gaps, or give --gaps fill"
        problem = f"No row is complete. Of {counted(passed, 'row')}, gaps are in {counts.causes}."
        raise FitcheckError(problem, f"{_about_lags(made, counts) or hint}.")
    if not counts.used:
        raise FitcheckError("Every complete row has a weight of 0.", "Check --weights.")


def _about_lags(made: Made, counts: RowCounts) -> str:
    """The hint where only lags have gaps, as nothing fills those. Else ''."""
    lags = {each.name for each in made.recipe.in_use if each.expression.has_lag}
    if not counts.missing.keys() <= lags:
        return ""
    return "A lag needs a row at that earlier time in the same series: use a shorter one"


def _notes(made: Made, counts: RowCounts, complete: int) -> Iterator[Note]:
    if unknown := int(np.count_nonzero(np.isnan(made.verdicts))):
        yield Note("missing_rows", f"Left out {counted(unknown, 'row')} where --where meets a gap.")
    if lost := (passed := counts.read - counts.filtered) - complete:
        filled = {each.name for each in made.recipe.filled}
        missing = {name: count for name, count in counts.missing.items() if name not in filled}
        causes = replace(counts, missing=missing).causes
        message = f"Left out {lost:,} of {counted(passed, 'row')} for missing values: {causes}."
        yield Note("missing_rows", message)
    if weightless := complete - counts.used:
        yield Note("zero_weight", f"Left out {counted(weightless, 'row')} of weight 0.")


def _refuse_negative(made: Made, variable: Variable, rows: Mask) -> None:
    weights = made.columns[variable].values
    if (is_negative := rows & (weights < 0)).any():
        row = int(is_negative.argmax())
        raise FitcheckError(
            f"The weights {quoted(variable.name)} are negative on {made.table.places.of(row)}: "
            f"{weights[row]:g}.",
            "Weights must be 0 or more.",
        )


def _refuse_undefined(made: Made, variables: Iterable[Variable], rows: Mask) -> None:
    for variable in variables:
        is_made = variable.expression.operation != "column"
        if is_made and (is_undefined := rows & np.isinf(made.columns[variable].values)).any():
            raise _undefined(made, variable, int(is_undefined.argmax()))


def _undefined(made: Made, variable: Variable, row: int) -> FitcheckError:
    columns = [made.table.columns[key] for key in columns_in([variable], lagged=False)]
    values = {each.name: each.values[row] for each in columns if each.kind == "number"}
    found = listed(f"{quoted(name)} is {value:g}" for name, value in values.items())
    place = made.table.places.of(row) + (f", where {found}" if found else "")
    suspect = next((name for name, value in values.items() if value <= 0), None)
    example = f', as in --where "{suspect}>0",' if suspect else " with --where,"
    return FitcheckError(
        f"{variable.name} is undefined on {place}.",
        f"Leave such rows out{example} or use another term, such as log1p for log.",
    )
