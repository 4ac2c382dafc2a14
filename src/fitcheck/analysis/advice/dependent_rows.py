"""A feature can seem to help because rows come in groups that are alike, as pupils by school."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import Doubt, is_significant
from fitcheck.arrays import Floats
from fitcheck.model.fit.covariance import f_p_value
from fitcheck.model.fit.refit import ridged_inverse
from fitcheck.model.terms.term import Term

_ALIKE = 0.15
_STRETCHES = 20


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """For rows with no time order, or with several rows to a time."""
    layout = evidence.study.layout
    if evidence.study.errors.kind in ("cluster", "hac") or layout.is_one_series:
        return
    residuals = evidence.drawn.residuals
    if evidence.neighbour_correlation(residuals) <= _ALIKE or evidence.is_sorted_by_target:
        return
    options = "--cluster" if layout.time else "--cluster or --time"
    doubt = Doubt("dependent_rows", f"Neighbouring rows are alike: give {options}.")
    effects, changes = _jackknife(evidence)
    for term in terms:
        directions = evidence.directions(term)
        if not is_significant(_p_value(effects @ directions, changes @ directions)):
            yield term, doubt


def _jackknife(evidence: Evidence) -> tuple[Floats, Floats]:
    """The effects on the drawn rows, and how they move without each stretch of those."""
    columns, residuals = evidence.drawn.columns, evidence.drawn.residuals
    products = columns.T @ columns
    shift = ridged_inverse(products) @ (residuals @ columns)
    residuals = residuals - columns @ shift
    count = min(_STRETCHES, len(residuals))
    stretches = zip(np.array_split(columns, count), np.array_split(residuals, count), strict=True)
    changes = [ridged_inverse(products - q.T @ q) @ (e @ q) for q, e in stretches]
    return evidence.fit.effects + shift, np.array(changes)


def _p_value(effects: Floats, changes: Floats) -> float | None:
    """Twenty stretches cannot give a whole covariance for many labels, so this uses its trace.

    Satterthwaite's rule gives the degrees of freedom. For one column it is the usual t test.
    """
    count = len(changes)
    covariance = changes.T @ changes * (count - 1) / count
    if not (total := covariance.trace()):
        return 0.0
    df = total**2 / np.square(covariance).sum()
    return f_p_value(float(effects @ effects / total), df, df * (count - 1))
