"""A feature can seem to help because rows come in groups that are alike, as pupils by school."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import Doubt, is_significant
from fitcheck.arrays import Floats
from fitcheck.model.covariance import f_p_value
from fitcheck.model.refit import ridged_inverse
from fitcheck.model.terms.term import Term

_ALIKE = 0.15
_STRETCHES = 20


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """For rows with no time order, or with several rows to a time."""
    structure = evidence.structure
    if evidence.study.errors.kind in ("cluster", "hac") or structure.is_one_series:
        return
    if evidence.neighbour_correlation <= _ALIKE or evidence.is_sorted_by_target:
        return
    options = "--cluster" if structure.time else "--cluster or --time"
    doubt = Doubt("dependent_rows", f"Neighbouring rows are alike: give {options}.")
    effects, changes = evidence.fit.effects, _jackknife(evidence)
    for term in terms:
        directions = evidence.directions(term)
        if not is_significant(_p_value(effects @ directions, changes @ directions)):
            yield term, doubt


def _jackknife(evidence: Evidence) -> Floats:
    """How the effects move without each stretch of the rows."""
    fit, turn = evidence.fit, np.arange(evidence.fit.qr.n)[evidence.structure.neighbours]
    matrix, changes = np.hstack([fit.to_columns, fit.to_residuals]), []
    for rows in np.array_split(turn, min(_STRETCHES, len(turn))):
        products = sum(fit.qr.design.take(rows).map(matrix, lambda _, q: q @ q.T), np.zeros(1))
        changes.append(ridged_inverse(np.eye(fit.rank) - products[:-1, :-1]) @ products[:-1, -1])
    return np.array(changes)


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
