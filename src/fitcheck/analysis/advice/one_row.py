"""One mistyped cell can hide a strong feature.

Without a row q of leverage h and leave-one-out error d, the effects move by -q·d, their
covariance is σ²(I + qq' / (1 - h)), and RSS falls by d²(1 - h). So nothing is refitted, unless a
cell is so wild that 1 - h has no digits left.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Floats, largest
from fitcheck.model.covariance import f_test
from fitcheck.model.fit import fit_model
from fitcheck.model.terms.term import Term
from fitcheck.notes import p_is
from fitcheck.tolerances import NO_VARIANCE

_SUSPECTS = 3
_MOST_PINNED = 2_000


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """The rows with the largest Cook's distances are each tried in turn."""
    residuals, fit, study = evidence.residuals, evidence.fit, evidence.study
    if fit.df_resid < 3:
        return
    pinned = np.flatnonzero(residuals.is_pinned & (residuals.of_labels < 1 / 2))[:_MOST_PINNED]
    suspects = np.r_[pinned, largest(residuals.loo_errors**2 * residuals.leverage, _SUSPECTS)]
    q_rows = fit.q_rows(suspects)
    for term in (term for term in terms if term not in fit.absorbed):
        directions = fit.directions([term])
        for row, along in zip(suspects.tolist(), q_rows @ directions, strict=True):
            if not residuals.is_pinned[row]:
                p = _p_without(evidence, row, along, fit.effects @ directions)
            else:
                is_number = fit.qr.design.scaling.keys() >= set(term.variables)
                is_its_cell = is_number and along @ along > 1 / 2
                p = _p_refitted(evidence, row, term) if is_its_cell else 1
            if p < STRONG:
                message = f"It helps without {study.name_of(row)} ({p_is(p)}): check that row."
                lines = [*study.options.given.get("skip_lines", ()), str(study.line_of(row))]
                yield term, Doubt("one_row", message, evidence.retry(skip_lines=lines))
                break


def _p_without(evidence: Evidence, row: int, along: Floats, effects: Floats) -> float:
    fit, rows = evidence.fit, evidence.residuals
    effects = effects - along * rows.loo_errors[row]
    # The Sherman-Morrison formula inverts the covariance.
    gain = effects @ effects - (effects @ along) ** 2 / (1 - rows.leverage[row] + along @ along)
    all_rss = fit.variance * fit.df_resid
    rss = max(all_rss - rows.loo_errors[row] * rows.values[row], NO_VARIANCE * all_rss)
    return _p(max(gain, 0), len(effects), rss, fit.df_resid - 1)


def _p_refitted(evidence: Evidence, row: int, term: Term) -> float:
    others = evidence.frame.take(np.arange(len(evidence.frame)) != row)
    fit = fit_model(others, evidence.fit.terms, evidence.study.qr.intercept)
    directions = fit.directions([term])
    return _p(fit.gain(directions), directions.shape[1], fit.rss, fit.df_resid)


def _p(gain: float, df: int, rss: float, df_resid: int) -> float:
    p = f_test(gain, df, rss, df_resid).p
    return 1 if p is None else p
