"""A feature can seem to help because the errors are larger where it is extreme."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt
from fitcheck.model.covariance import Covariance
from fitcheck.model.terms.term import Term

_DOUBT = Doubt("uneven_spread", "Uneven spread may explain it: try --se hc3.")


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """It must be significant with HC3 errors too."""
    if evidence.study.errors.kind != "classical":
        return
    fit, residuals = evidence.fit, evidence.residuals
    # A row of leverage 1 shows nothing of its error, so it gets the usual one.
    pinned = fit.q_rows(np.flatnonzero(residuals.is_pinned))
    covariance = Covariance(residuals.meat + fit.variance * pinned.T @ pinned, fit.df_resid)
    for term in terms:
        p = covariance.test(fit.effects, evidence.directions(term)).p
        if p is not None and p > SIGNIFICANCE:
            yield term, _DOUBT
