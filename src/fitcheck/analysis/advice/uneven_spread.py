"""A feature can seem to help because the errors are larger where it is extreme."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt
from fitcheck.model.fit.covariance import Covariance
from fitcheck.model.fit.sandwich import Meat
from fitcheck.model.terms.term import Term

_DOUBT = Doubt("uneven_spread", "Uneven spread may explain it: try --se hc3.")


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """It must be significant with HC3 errors too."""
    if evidence.study.errors.kind != "classical":
        return
    fit, rows = evidence.fit, evidence.rows
    # A row of leverage 1 shows nothing of its error, so it gets the usual one.
    errors = np.where(rows.is_pinned, np.sqrt(fit.variance), rows.loo_errors)
    errors *= np.sqrt(evidence.sample.stands_for)
    directions = [evidence.directions(term) for term in terms]
    tested = np.hstack(directions)
    sums = Meat(tested.shape[1])
    for part in rows.slices():
        sums.add(rows.columns[part] @ tested * errors[part, None])
    meat = sums.finish()
    effects, start = fit.effects @ tested, 0
    for term, basis in zip(terms, directions, strict=True):
        part = slice(start, start := start + basis.shape[1])
        p = Covariance(meat[part, part], fit.df_resid).test(effects[part], np.eye(basis.shape[1])).p
        if p is not None and p > SIGNIFICANCE:
            yield term, _DOUBT
