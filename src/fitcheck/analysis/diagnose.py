"""Can I trust this one model?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from fitcheck.analysis.advice.mending import Addition, additions_of
from fitcheck.analysis.advice.notes import cover_notes, model_notes
from fitcheck.analysis.diagnostics.checks import Checks, check_residuals
from fitcheck.analysis.diagnostics.influence import InfluentialRow, influence_notes, influence_of
from fitcheck.analysis.diagnostics.points import Points, points_of
from fitcheck.analysis.explanation.changes import Change, average_changes
from fitcheck.analysis.predicted_rows import for_new_rows
from fitcheck.analysis.results.models import Estimate, Model
from fitcheck.analysis.results.result import NOT_IN_JSON, plain
from fitcheck.analysis.results.setting import Judged, judged_by
from fitcheck.analysis.results.verdicts import only_model
from fitcheck.analysis.study.options import FitOptions, checked
from fitcheck.analysis.study.plan import Request
from fitcheck.analysis.study.study import Study, study_of
from fitcheck.model.coefficients import AsWritten, Coefficient
from fitcheck.model.fit import Fit
from fitcheck.model.overlap import partial_correlations, r2_shares, variance_inflation
from fitcheck.model.terms.lists import Features
from fitcheck.model.terms.term import Term
from fitcheck.notes import Note
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas

_INFLATED = 2
_CLOSE = 0.3
_MOST_NAMED = 3


@dataclass(frozen=True)
class Diagnosis(Judged):
    """One model in full.

    `overlaps` names, for each feature, those that inflate its variance, and `references` the
    label that its coefficients are measured from.
    """

    robust: bool
    model: Model
    coefficients: tuple[Coefficient, ...]
    references: Mapping[str, str]
    checks: Checks
    additions: tuple[Addition, ...]
    vif: Mapping[str, float | None]
    vif_per_df: Mapping[str, float | None]
    overlaps: Mapping[str, tuple[str, ...]]
    shares: Mapping[str, float]
    influential: tuple[InfluentialRow, ...]
    notes: tuple[Note, ...]
    points: Points = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    _study: Study = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    _estimate: Estimate = field(metadata=NOT_IN_JSON, repr=False, compare=False)

    @cached_property
    def fit(self) -> Any:
        """The statsmodels result, in the user's units and with a DataFrame's own index."""
        from fitcheck.analysis.diagnostics.handover import statsmodels_result

        return statsmodels_result(self._study, self._estimate.fit)

    def changes(self) -> list[Change]:
        """The average changes, as `explain` gives them."""
        return average_changes(self._study, self._estimate)

    def predict(self, frame: Data) -> pd.DataFrame:
        """Predictions and 95% intervals for rows whose columns are matched by name."""
        with serial_blas():
            rows, _ = for_new_rows(self._study, self._estimate.fit, frame)
        names = ["predicted", "low", "high", "residual", "remark"]
        return rows.to_frame().iloc[:, -len(names) :].set_axis(names, axis=1)

    def records(self) -> list[dict[str, Any]]:
        return [plain(coefficient) for coefficient in self.coefficients]


@serial_blas()
def diagnose(
    data: Data, target: str, features: Features = ".", **options: Unpack[FitOptions]
) -> Diagnosis:
    """Fit one model in full, and test its assumptions."""
    study = study_of(data, Request(str(target), [(None, features)]), checked(options))
    model, mended, validation = only_model(study)
    evidence, estimate = mended.original, mended.original.estimate
    fit, terms, written = estimate.fit, estimate.terms, AsWritten(estimate.fit)
    vif = variance_inflation(fit, written)
    per_df = {term: value ** (1 / len(fit.columns[term])) for term, value in vif.items()}
    shares, orders = r2_shares(fit, study.options.seed)
    influence = influence_of(evidence)
    advice = [*influence_notes(influence, evidence), *cover_notes([model])]
    advice += model_notes(study, [model])
    if orders:
        message = f"Shares of R² are estimated from {orders:,} random orders."
        advice.append(Note("shares_sampled", message))
    by_share = sorted(terms, key=lambda term: -shares.get(term, 0))
    return Diagnosis(
        **judged_by(study, validation.test),
        robust=study.errors.kind == "hc3",
        model=model,
        coefficients=written.coefficients(estimate.covariance),
        references=_references(fit, written),
        checks=check_residuals(evidence, [each.text for each in mended.added]),
        additions=additions_of(mended),
        vif={term.name: vif.get(term) for term in terms},
        vif_per_df={term.name: per_df.get(term) for term in terms},
        overlaps=_overlaps(fit, written, terms, per_df),
        shares={term.name: shares.get(term, 0.0) for term in terms},
        influential=influence.rows,
        notes=(*advice, *validation.notes, *study.notes),
        points=points_of(evidence, by_share, influence.outliers),
        _study=study,
        _estimate=estimate,
    )


def _references(fit: Fit, written: AsWritten) -> dict[str, str]:
    """For each plain feature of labels, the one label that has no coefficient."""
    found, names = {}, set(written.names)
    for term in fit.terms:
        variable, design = term.variables[0], fit.qr.design
        labels = map(design.frame.columns[variable].label, design.labels_of(variable))
        absent = [label for label in labels if f"{term.name}[{label}]" not in names]
        if term.is_plain and len(absent) == 1:
            found[term.name] = absent[0]
    return found


def _overlaps(
    fit: Fit, written: AsWritten, terms: Sequence[Term], vif_per_df: Mapping[Term, float]
) -> dict[str, tuple[str, ...]]:
    correlations = partial_correlations(fit, written)
    overlaps = {}
    for term in terms:
        if term in fit.absorbed:
            close = []
        elif term not in vif_per_df:
            close = fit.repeats(term)
        elif vif_per_df[term] >= _INFLATED:
            others = correlations[term]
            ranked = sorted(others, key=others.__getitem__, reverse=True)[:_MOST_NAMED]
            close = [t for t in ranked if others[t] >= _CLOSE] or [*fit.absorbed] or ranked[:1]
        else:
            close = []
        overlaps[term.name] = tuple(other.name for other in close)
    return overlaps
