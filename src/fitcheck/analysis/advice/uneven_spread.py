"""A feature can seem to help because the errors are larger where it is extreme."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt, is_significant
from fitcheck.model.covariance import Covariance
from fitcheck.model.sandwich import rowwise_meat
from fitcheck.model.terms.term import Term

_DOUBT = Doubt("uneven_spread", "Uneven spread may explain it: try --se hc3.")


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """It must be significant with HC3 errors too."""
    if evidence.study.errors.kind != "classical":
        return
    fit, residuals = evidence.fit, evidence.residuals
    # A row of leverage 1 shows nothing of its error, so it gets the usual one.
    errors = np.where(residuals.is_pinned, np.sqrt(fit.variance), residuals.loo_errors)
    # No variance can pass the largest squared error, so a strong feature needs no further look.
    worst = Covariance(float(max(errors.max(), -errors.min())) ** 2, fit.df_resid)
    directions = {term: evidence.directions(term) for term in terms}
    terms = [t for t in terms if not is_significant(worst.test(fit.effects, directions[t]).p)]
    if not terms:
        return
    tested = np.hstack([directions[term] for term in terms])
    meat = rowwise_meat(fit, fit.to_columns @ tested, errors)
    effects, start = fit.effects @ tested, 0
    for term in terms:
        width = directions[term].shape[1]
        own = slice(start, start := start + width)
        p = Covariance(meat[own, own], fit.df_resid).test(effects[own], np.eye(width)).p
        if p is not None and p > SIGNIFICANCE:
            yield term, _DOUBT
