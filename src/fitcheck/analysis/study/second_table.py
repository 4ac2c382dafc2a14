"""Opening a table of new rows, to be read with the first one's choices."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fitcheck.analysis.study.counts import count_rows
from fitcheck.errors import FitcheckError
from fitcheck.model.design.specification import Specification
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.clock import Lessons
from fitcheck.model.rows.stage import Stage
from fitcheck.notes import Note
from fitcheck.reading.lines import Lines
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.opening import Data, name_of
from fitcheck.reading.table import Table, open_table
from fitcheck.spool import Spool


@contextmanager
def open_second(data: Data, specification: Specification, settings: Settings) -> Iterator[Table]:
    """Lines and sheets belong to the first file, and its columns bring their own readings."""
    shared = replace(settings, sheet=None, skip=Lines(), keep=Lines(), categorical=(), verbatim=())
    recipe = specification.recipe
    wanted = [recipe.columns[key].name for key in recipe.columns_of(recipe.in_use)]
    try:
        with open_table(data, wanted, shared) as table:
            yield table
    except FitcheckError as error:
        if (name := name_of(data)) in error.problem:
            raise
        raise FitcheckError(f"In the new rows ({name}): {error.problem}", error.hint) from None


def rows_to_test(
    data: Data, specification: Specification, settings: Settings
) -> tuple[Spool[Cases], list[Note]]:
    lessons = Lessons()
    with open_second(data, specification, settings) as table:

        def job() -> tuple[Spool[Cases], list[Note]]:
            stage = Stage(table, specification.recipe_for(table, needs_target=True), lessons)
            return Spool(stage.used_rows()), [*count_rows(stage)[1], *lag_notes(stage)]

        rows, notes = table.read(job)
        notes += table.data.left_out.notes()
    return rows, [Note(note.code, f"In the test rows: {note.message}") for note in notes]


def lag_notes(stage: Stage) -> Iterator[Note]:
    if stage.maker.has_resumed:
        yield Note("lags_resumed", "Lags go on from the end of the first file.")
    elif stage.recipe.has_lags:
        yield Note("lags_afresh", "Lags start afresh, as no time shows these rows to follow on.")
