"""The pass that predicts: over the fitted table again, or over a second one."""

from fitcheck.analysis.prediction.predictor import Predictor
from fitcheck.analysis.prediction.rows import PredictedRows
from fitcheck.analysis.study.counts import ask_about_codes
from fitcheck.analysis.study.second_table import lag_notes, open_second
from fitcheck.analysis.study.shaping import Shaping
from fitcheck.model.rows.clock import Lessons
from fitcheck.model.rows.stage import Stage
from fitcheck.notes import Note
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.opening import Data
from fitcheck.threads import serial_blas


def for_own_rows(predictor: Predictor, data: Data, shaping: Shaping) -> PredictedRows:
    def job() -> PredictedRows:
        stage = shaping.stage(predictor.fit.factor.specification.recipe)
        return PredictedRows(data, stage, predictor.figures(stage, are_fitted=True))

    return shaping.table.read(job)


def for_new_rows(
    predictor: Predictor, data: Data, settings: Settings
) -> tuple[PredictedRows, list[Note]]:
    specification, lessons = predictor.fit.factor.specification, Lessons()
    with serial_blas(), open_second(data, specification, settings) as table:

        def job() -> tuple[PredictedRows, list[Note]]:
            stage = Stage(table, specification.recipe_for(table, needs_target=False), lessons)
            rows = PredictedRows(data, stage, predictor.figures(stage, are_fitted=False))
            if not stage.recipe.filters:  # else such a row may be meant to get its remark
                ask_about_codes(stage)
            return rows, [*table.data.left_out.notes(), *lag_notes(stage)]

        rows, notes = table.read(job)
    return rows, [Note(note.code, f"In the new rows: {note.message}") for note in notes]
