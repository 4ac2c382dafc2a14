"""Judging models on rows that they have not seen: folds, and test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fitcheck import metrics
from fitcheck.analysis.prediction.accuracy import Accuracy
from fitcheck.analysis.study.study import Study
from fitcheck.model.design.stand_ins import unseen
from fitcheck.model.fit.fit import Fit, projections
from fitcheck.model.fit.validation import Fold, FoldErrors, folds_of, k_fold, leave_one_out
from fitcheck.model.rows.cases import Cases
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
            fields["cv_r2"] = metrics.r2(each.squares, study.factor.tss)
        notes += _fold_notes(study, max(each.new_labels for each in errors))
    if study.test_rows is None:
        return Validation(figures, None, tuple(notes))
    accuracy, test_notes = _tested(study, fits)
    for number, fields in enumerate(figures, 1):
        fields["test_r2"] = accuracy.r2(number)
        fields["test_rmse"], fields["test_mae"] = accuracy.rmse(number), accuracy.mae(number)
    return Validation(figures, TestRows(accuracy.n), (*notes, *test_notes))


def folds_for(study: Study, most: int | None = None) -> list[Fold]:
    cv, layout = study.options.cv, study.layout
    count = cv if isinstance(cv, int) else layout.clusters or layout.rows
    return folds_of(study.factor, min(count, most or count), layout, study.fitted_rows)


def _cross_validated(study: Study, fits: Sequence[Fit]) -> list[FoldErrors]:
    if study.options.cv == "loo" and not study.layout.cluster:
        return leave_one_out(fits, study.fitted_rows)
    return k_fold(fits, folds_for(study))


def _fold_notes(study: Study, new_labels: int) -> Iterator[Note]:
    cluster, time = study.layout.cluster, study.layout.time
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


def _tested(study: Study, fits: Sequence[Fit]) -> tuple[Accuracy, list[Note]]:
    specification, design = study.factor.specification, study.factor.design.unweighted
    width = max(len(fit.triangle.kept) for fit in fits)
    sums, new_labels = [], 0
    for cases in map(specification.ready, study.test_rows or ()):
        is_new = np.any([rows for _, rows in unseen(study.factor, cases)], axis=0)
        new_labels += int(np.count_nonzero(is_new))
        sums += [_accuracy(fits, part) for part in design.slices(cases, width)]
    accuracy = reduce(Accuracy.__add__, sums)
    return accuracy, list(_test_notes(accuracy, new_labels))


@np.errstate(over="ignore", invalid="ignore")
def _accuracy(fits: Sequence[Fit], cases: Cases) -> Accuracy:
    design = fits[0].factor.design.unweighted
    predicted = map(Fit.predict, fits, projections(fits, cases, weighted=False))
    return Accuracy.of(np.array([cases.of(design.target), *predicted]))


def _test_notes(accuracy: Accuracy, new_labels: int) -> Iterator[Note]:
    if new_labels:
        yield Note(
            "unseen_labels",
            f"In {counted(new_labels, 'test row')}, a label that the fit never saw got the average "
            "effect of its column.",
        )
    if accuracy.r2(1) is None:
        yield Note("test_undefined", "Test R² is undefined: the test rows all have one target.")
