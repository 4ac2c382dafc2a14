"""Which rows were used, and what became of the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf

from fitcheck.errors import FitcheckError
from fitcheck.model.rows.stage import Stage
from fitcheck.notes import Note, counted, listed
from fitcheck.reading.blocks.tally import FigureTally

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


def count_rows(stage: Stage) -> tuple[RowCounts, list[Note]]:
    """The counts after a pass, and notes on the rows left out. With none left, an error."""
    ask_about_codes(stage)
    counts, read = stage.selection.counts, stage.table.rows
    missing = {name: count for name, count in counts.gaps.most_common() if count}
    rows = RowCounts(read, counts.used, missing, read - counts.passed)
    if not counts.passed:
        filters = listed(each.name for each in stage.recipe.filters)
        raise FitcheckError(f"No row of {stage.table.name} meets {filters}.", "Check --where.")
    if not counts.complete:
        raise FitcheckError(
            f"No row is complete. Of {counted(counts.passed, 'row')}, gaps are in {rows.causes}.",
            _way_out(stage, rows),
        )
    if not counts.used:
        raise FitcheckError("Every complete row has a weight of 0.", "Check --weights.")
    notes = []
    if counts.gaps_in_filters:
        message = f"Left out {counted(counts.gaps_in_filters, 'row')} where --where meets a gap."
        notes.append(Note("missing_rows", message))
    if lost := counts.passed - counts.complete:
        recipe = stage.recipe
        filled = {each.name for each in recipe.features if each not in recipe.unfilled}
        causes = replace(rows, missing={k: n for k, n in missing.items() if k not in filled}).causes
        message = (
            f"Left out {lost:,} of {counted(counts.passed, 'row')} for missing values: {causes}."
        )
        notes.append(Note("missing_rows", message))
    if weightless := counts.complete - counts.used:
        notes.append(Note("zero_weight", f"Left out {counted(weightless, 'row')} of weight 0."))
    return rows, notes


def _way_out(stage: Stage, rows: RowCounts) -> str:
    if rows.missing.keys() <= {variable.name for variable in stage.recipe.lagged}:
        return "A lag needs earlier rows of the same series: use a shorter one."
    return "Leave out the columns with the most gaps, or give --gaps fill."


def refuse_costly_gaps(stage: Stage, rows: RowCounts) -> None:
    counts = stage.selection.counts
    if 2 * counts.complete < counts.with_target:
        raise FitcheckError(
            f"Gaps would leave only {counts.complete:,} of the "
            f"{counted(counts.with_target, 'row')} that have a target. They are in {rows.causes}.",
            "Leave out those columns, or give --gaps fill to keep the rows, or --gaps drop to go "
            "on without them.",
        )


def ask_about_codes(stage: Stage) -> None:
    """Stop at a value such as 9999, if it would be taken as a number in a row that is used."""
    recipe = stage.recipe
    figures = [recipe.target, *recipe.features, *recipe.filters, *filter(None, [recipe.weights])]
    for key in recipe.columns_of([each for each in figures if each not in recipe.labelled]):
        position = recipe.columns[key].position
        low, high = (
            (-inf, inf)
            if recipe.has_lags
            else stage.selection.counts.ranges.get(position, (-inf, inf))
        )
        if isinstance(tally := stage.table.tallies[position], FigureTally):
            for code, question in tally.far_codes():
                if low <= code <= high:
                    raise question
