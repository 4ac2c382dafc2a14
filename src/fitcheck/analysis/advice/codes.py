"""A flagged number may be a code, such as regions 1 to 5, whose order means nothing."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.model.terms.term import Term

_MOST_CODES = 60
_ROWS_PER_CODE = 3
_FIRST_ROWS = 100


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    for term in terms:
        if not (variable := evidence.number_of(term)):
            continue
        values = evidence.values(variable)
        filling = evidence.fit.factor.specification.filling.values.get(variable)
        first = values[:_FIRST_ROWS]
        if np.mod(first[first != filling], 1).any():
            continue
        codes, distinct = pd.factorize(values)
        counts = np.bincount(codes)
        if 2 < len(distinct) <= _MOST_CODES and np.median(counts) >= _ROWS_PER_CODE:
            # Centred, so that they cannot help by making up for a missing intercept.
            indicators = (codes[:, None] == np.arange(len(distinct))) - counts / len(values)
            indicators *= evidence.drawn.root_weights[:, None]
            p = evidence.additions.joint_p(indicators)
            if p is not None and p < STRONG:
                yield term, Doubt("codes", f"It helps as labels: try cat({term.name}).")
