"""One mistyped cell can hide a strong feature.

Without a row q of leverage h and leave-one-out error d, the effects move by -q·d, their
covariance is σ²(I + qq' / (1 - h)), and RSS falls by d²(1 - h). So nothing is refitted.
"""

from collections.abc import Iterator, Sequence

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Floats
from fitcheck.model.fit.covariance import f_p_value
from fitcheck.model.terms.term import Term
from fitcheck.tolerances import NO_VARIANCE

_SUSPECTS = 3


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    """The rows with the largest Cook's distances are each tried in turn."""
    rows = evidence.rows
    if evidence.fit.df_resid < 3:
        return
    suspects = (-(rows.loo_errors**2) * rows.leverage).argsort(kind="stable")[:_SUSPECTS].tolist()
    for term in terms:
        directions = evidence.directions(term)
        row = next(
            (row for row in suspects if _p_without(evidence, row, directions) < STRONG), None
        )
        if row is not None:
            line = int(evidence.sample.cases.lines[row])
            place = evidence.study.shaping.table.source.place(line)
            message = f"It helps without {place}: check that row, or give --skip-lines {line}."
            yield term, Doubt("one_row", message)


def _p_without(evidence: Evidence, row: int, directions: Floats) -> float:
    fit, rows = evidence.fit, evidence.rows
    if rows.is_pinned[row]:
        return 1
    along, error = rows.columns[row] @ directions, rows.loo_errors[row]
    effects = fit.effects @ directions - along * error
    # The Sherman-Morrison formula inverts the covariance.
    gain = effects @ effects - (effects @ along) ** 2 / (1 - rows.leverage[row] + along @ along)
    all_rss = fit.variance * fit.df_resid
    rss = max(all_rss - error * rows.residuals[row], NO_VARIANCE * all_rss)
    f = max(gain, 0) / len(effects) / (rss / (fit.df_resid - 1))
    return f_p_value(float(f), len(effects), fit.df_resid - 1) or 0
