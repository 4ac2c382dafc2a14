"""What does this model expect for these rows?"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Unpack

import pandas as pd

from fitcheck.analysis.advice.notes import model_notes
from fitcheck.analysis.predicted_rows import (
    PredictedRows,
    figures_for,
    for_new_rows,
    looks_of,
    predicted_name,
)
from fitcheck.analysis.results.models import estimates_of
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.analysis.results.setting import Setting, setting_of
from fitcheck.analysis.results.validation import validate
from fitcheck.analysis.results.verdicts import figures_of
from fitcheck.analysis.study.options import ModelOptions, checked
from fitcheck.analysis.study.plan import Request, plan_for
from fitcheck.analysis.study.study import open_for, studied
from fitcheck.errors import FitcheckError
from fitcheck.model.terms.lists import Features
from fitcheck.notes import Note
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas


@dataclass(frozen=True)
class Predictions(Setting):
    """A prediction for each row. `predicts` is the target in its own units."""

    features: tuple[str, ...]
    predicts: str
    r2: float
    adj_r2: float | None
    notes: tuple[Note, ...]
    predictions: PredictedRows
    are_new: bool = field(metadata=NOT_IN_JSON)

    def unasked(self) -> Collection[str]:
        return ["leverage", "cooks_d"] if self.are_new else []

    def to_frame(self) -> pd.DataFrame:
        """Every input row, with the predictions as further columns. A DataFrame keeps its index."""
        return self.predictions.to_frame()


@serial_blas()
def predict(
    data: Data,
    target: str,
    features: Features = ".",
    *,
    new: Data | None = None,
    **options: Unpack[ModelOptions],
) -> Predictions:
    """Fit one model, and predict its own rows or those in `new`, with 95% intervals."""
    chosen = replace(checked(options, ModelOptions), errors="classical")
    request = Request(str(target), [("the model", features)])
    with open_for(data, request, chosen) as reader:
        study = studied(*plan_for(request, reader, chosen), chosen)
        (estimate,) = estimates = estimates_of(study, study.plan.models)
        (model,) = figures_of(estimates, validate(study, [estimate.fit]))
        setting, predicts = setting_of(study), predicted_name(study.frame.target)
        notes = [*model_notes(study, [model]), *study.notes]
        new_notes: list[Note] = []
        if new is None:
            figures = figures_for(study, estimate.fit, study.made)
            looks = looks_of(study, study.made)
            del study, estimate, estimates  # their columns make room for the file's own cells
            rows = PredictedRows.of(figures, looks, reader)
        else:
            rows, new_notes = for_new_rows(study, estimate.fit, new)
    if not rows.predicted:
        reasons = " ".join(note.message for note in [*rows.notes(), *new_notes])
        raise FitcheckError(f"No row of {rows.source} can be predicted.", reasons)
    return Predictions(
        **setting,
        features=model.features,
        predicts=predicts,
        r2=model.r2,
        adj_r2=model.adj_r2,
        notes=(*rows.notes(), *notes, *new_notes),
        predictions=rows,
        are_new=new is not None,
    )
