"""A flagged number may be a code, such as regions 1 to 5, whose order means nothing."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Ints
from fitcheck.model.refit import Additions
from fitcheck.model.terms.term import Term

_MOST_CODES = 60
_ROWS_PER_CODE = 3
_FIRST_ROWS = 100


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    for term in terms:
        if not (variable := evidence.number_of(term)):
            continue
        first = evidence.frame.of(variable, slice(_FIRST_ROWS))
        whole = first[first != evidence.study.filling.values.get(variable)]
        if np.mod(whole, 1).any() or len(set(first)) > _MOST_CODES:
            continue
        codes, distinct = pd.factorize(evidence.frame.of(variable))
        if 2 < len(distinct) <= _MOST_CODES and np.median(np.bincount(codes)) >= _ROWS_PER_CODE:
            p = _as_labels(evidence, codes).joint_p()
            if p is not None and p < STRONG:
                yield term, Doubt("codes", f"It helps as labels: try cat({term.name}).")


def _as_labels(evidence: Evidence, codes: Ints) -> Additions:
    """The indicators are centred, so that they cannot help by making up for a missing intercept."""
    design = evidence.fit.qr.design
    sums = design.sums_by(codes, evidence.frame.root_weights**2, design.blocks)
    centring = np.eye(len(sums)) - sums[:, 0] / sums[:, 0].sum()
    return Additions(evidence.fit, sums.T @ centring, centring.T * sums[:, 0] @ centring)
