"""One mistyped cell can hide a strong feature.

Without a row q of leverage h and leave-one-out error d, the effects move by -q·d, their
covariance is σ²(I + qq' / (1 - h)), and RSS falls by d²(1 - h). So nothing is refitted.
"""

from collections.abc import Iterator, Sequence

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Floats, largest
from fitcheck.model.covariance import f_p_value
from fitcheck.model.terms.term import Term
from fitcheck.tolerances import NO_VARIANCE

_SUSPECTS = 3


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """The rows with the largest Cook's distances are each tried in turn."""
    residuals, places = evidence.residuals, evidence.study.made.table.places
    if evidence.fit.df_resid < 3:
        return
    suspects = largest(residuals.loo_errors**2 * residuals.leverage, _SUSPECTS)
    q_rows = evidence.fit.q_rows(suspects)
    for term in terms:
        directions = evidence.directions(term)
        for row, q in zip(suspects.tolist(), q_rows, strict=True):
            if _p_without(evidence, row, q, directions) < STRONG:
                position = evidence.frame.rows[row]
                place, line = places.of(position), places.lines[position]
                message = f"It helps without {place}: check that row, or give --skip-lines {line}."
                yield term, Doubt("one_row", message)
                break


def _p_without(evidence: Evidence, row: int, q: Floats, directions: Floats) -> float:
    fit, rows = evidence.fit, evidence.residuals
    if rows.is_pinned[row]:
        return 1
    along, error = q @ directions, rows.loo_errors[row]
    effects = fit.effects @ directions - along * error
    # The Sherman-Morrison formula inverts the covariance.
    gain = effects @ effects - (effects @ along) ** 2 / (1 - rows.leverage[row] + along @ along)
    all_rss = fit.variance * fit.df_resid
    rss = max(all_rss - error * rows.values[row], NO_VARIANCE * all_rss)
    f = max(gain, 0) / len(effects) / (rss / (fit.df_resid - 1))
    return f_p_value(float(f), len(effects), fit.df_resid - 1) or 0
