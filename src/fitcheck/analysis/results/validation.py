"""Judging models on rows that they have not seen: folds, and test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck import metrics
from fitcheck.analysis.scorers import accuracy_of
from fitcheck.analysis.study.study import Study
from fitcheck.model.fit import Fit, fits_of
from fitcheck.model.frame import Frame
from fitcheck.model.validation import (
    FoldErrors,
    fold_errors,
    folds_of,
    held_out_errors,
    leave_one_out,
    splits_of,
)
from fitcheck.notes import Note, counted

_MOST_REFITTED_ROWS, _USUAL_FOLDS = 2_000_000, 10
Figures = dict[str, float | None]
"""Fields of a model."""


@dataclass(frozen=True)
class TestRows:
    """How many new rows the models were tested on."""

    rows: int


@dataclass(frozen=True)
class Validation:
    figures: list[Figures]
    test: TestRows | None
    notes: tuple[Note, ...]


def validate(study: Study, fits: Sequence[Fit], errors: Sequence[FoldErrors] = ()) -> Validation:
    """`errors` are those of a cross-validation that has been done already."""
    figures: list[Figures] = [{} for _ in fits]
    notes: list[Note] = []
    if study.options.cv:
        errors = errors or _cross_validated(study, fits)
        for fields, each in zip(figures, errors, strict=True):
            fields["cv_r2"] = metrics.r2(each.squares, study.qr.tss)
        notes += _fold_notes(study, max(each.new_labels for each in errors))
    if study.test_rows is None:
        return Validation(figures, None, tuple(notes))
    tested, test_notes = _tested(study.test_rows, fits)
    figures = [own | more for own, more in zip(figures, tested, strict=True)]
    return Validation(figures, TestRows(len(study.test_rows)), (*notes, *test_notes))


def fold_count(study: Study, most: int | None = None) -> int:
    """With absorbed labels each fold is a new fit, so very many clusters go in ten folds."""
    cv, units = study.options.cv, study.structure.unit_count
    if cv == "loo" and study.qr.design.factors and units * study.qr.n > _MOST_REFITTED_ROWS:
        most = _USUAL_FOLDS
    count = cv if isinstance(cv, int) else units
    return min(count, most or count)


def _cross_validated(study: Study, fits: Sequence[Fit]) -> list[FoldErrors]:
    if study.options.cv == "loo" and not study.structure.unit:
        return leave_one_out(fits)
    folds = study.structure.folds(fold_count(study))
    if study.qr.design.factors:
        by_fold = [
            [held_out_errors(fit, held) for fit in fits_of(qr, [fit.terms for fit in fits])]
            for qr, held in splits_of(study.qr, study.plan.terms, folds)
        ]
    else:
        parts = folds_of(study.qr.design, folds)
        by_fold = [[fold_errors(fit, rows) for fit in fits] for rows, _ in parts]
    return [sum(errors, FoldErrors()) for errors in zip(*by_fold, strict=True)]


def _fold_notes(study: Study, new_labels: int) -> Iterator[Note]:
    structure, count = study.structure, fold_count(study)
    if structure.unit:
        yield Note(
            "folds", f"Each of {count:,} folds holds whole clusters of {structure.unit.name}."
        )
    elif structure.time and study.options.cv != "loo":
        message = f"Each fold is a stretch of {structure.time.name}; --time none shuffles the rows."
        yield Note("folds", message)
    if new_labels:
        yield Note(
            "unseen_labels",
            f"In cross-validation, {counted(new_labels, 'label')} that only one fold has got the "
            "average effect of the others.",
        )


@np.errstate(over="ignore", invalid="ignore")
def _tested(frame: Frame, fits: Sequence[Fit]) -> tuple[list[Figures], list[Note]]:
    designs = {qr: qr.design.on(frame) for qr in {fit.qr for fit in fits}}
    design, actual = designs[fits[0].qr], frame.of(frame.target)
    found = [accuracy_of(actual, fit.predict(designs[fit.qr])[0]) for fit in fits]
    notes = []
    if unseen := int(np.any([rows for _, rows in design.unseen()], axis=0).sum()):
        message = (
            f"In {counted(unseen, 'test row')}, a label that the fit never saw got the average "
            "effect of its column."
        )
        notes.append(Note("unseen_labels", message))
    if found[0].r2 is None:
        message = "Test R² is undefined: the test rows all have one target."
        notes.append(Note("test_undefined", message))
    figures = [{"test_r2": each.r2, "test_rmse": each.rmse, "test_mae": each.mae} for each in found]
    return figures, notes
