"""Rows as a model sees them: a value for each variable."""

from collections.abc import Iterable, Iterator

from fitcheck.batch import Batch, joined
from fitcheck.model.terms.term import Variable

GAP_LABEL = -1e300
"""Under --gaps fill, the label that a gap becomes."""
NEW_LABEL = -2e300
"""In new rows, any label that the fit never saw."""


class Cases(Batch[Variable]):
    """A label is a code, a gap is NaN, and an undefined value is infinite."""


def at_least(size: int, batches: Iterable[Cases]) -> Iterator[Cases]:
    """The same rows in batches of this size or more, but for the last. None is empty."""
    waiting: list[Cases] = []
    count = 0
    for cases in filter(len, batches):
        waiting.append(cases)
        count += len(cases)
        if count >= size:
            yield joined(waiting)
            waiting, count = [], 0
    if waiting:
        yield joined(waiting)
