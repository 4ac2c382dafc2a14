"""Judging models on rows that they have not seen: folds, and test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck import metrics
from fitcheck.analysis.accuracy import accuracy_of
from fitcheck.analysis.study.study import Study
from fitcheck.model.fit import Fit
from fitcheck.model.frame import Frame
from fitcheck.model.validation import Fold, FoldErrors, folds_of, k_fold, leave_one_out
from fitcheck.notes import Note, counted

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


def folds_for(study: Study, most: int | None = None) -> Iterator[Fold]:
    cv, structure = study.options.cv, study.structure
    count = cv if isinstance(cv, int) else structure.cluster_count or study.qr.n
    return folds_of(study.qr.design, structure.folds(min(count, most or count)))


def _cross_validated(study: Study, fits: Sequence[Fit]) -> list[FoldErrors]:
    if study.options.cv == "loo" and not study.structure.cluster:
        return leave_one_out(fits)
    return k_fold(fits, folds_for(study))


def _fold_notes(study: Study, new_labels: int) -> Iterator[Note]:
    cluster, time = study.structure.cluster, study.structure.time
    if cluster:
        yield Note("folds", f"Each fold holds whole clusters of {cluster.name}.")
    elif time and study.options.cv != "loo":
        yield Note(
            "folds", f"Each fold is a stretch of {time.name}; --time none shuffles the rows."
        )
    if new_labels:
        yield Note(
            "unseen_labels",
            f"In cross-validation, {counted(new_labels, 'label')} that only one fold has got the "
            "average effect of the others.",
        )


@np.errstate(over="ignore", invalid="ignore")
def _tested(frame: Frame, fits: Sequence[Fit]) -> tuple[list[Figures], list[Note]]:
    design, actual = fits[0].qr.design.on(frame), frame.of(frame.target)
    found = [accuracy_of(actual, fit.predict(design)[0]) for fit in fits]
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
