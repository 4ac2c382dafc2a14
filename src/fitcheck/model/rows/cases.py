"""Rows as a model sees them: a value for each variable."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.terms.term import Variable

GAP_LABEL = -1e300
"""Under --gaps fill, the label that a gap becomes."""
NEW_LABEL = -2e300
"""In new rows, any label that the fit never saw."""


@dataclass(frozen=True)
class Cases:
    """A label is a code, a gap is NaN, and an undefined value is infinite."""

    lines: Ints
    positions: Ints
    """How many data rows of the file come before each."""
    values: Floats
    """A row for each variable."""
    slots: Mapping[Variable, int]

    def __len__(self) -> int:
        return len(self.lines)

    def of(self, variable: Variable) -> Floats:
        values: Floats = self.values[self.slots[variable]]
        return values

    def copy_of(self, variables: Iterable[Variable]) -> Floats:
        return self.values[[self.slots[variable] for variable in variables]]

    def take(self, rows: Ints | slice) -> "Cases":
        values = self.values[:, rows] if isinstance(rows, slice) else self.values.take(rows, axis=1)
        return Cases(self.lines[rows], self.positions[rows], values, self.slots)

    def slices(self, size: int) -> Iterator["Cases"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


def joined(batches: Sequence[Cases]) -> Cases:
    if len(batches) == 1:
        return batches[0]
    return Cases(
        np.concatenate([cases.lines for cases in batches]),
        np.concatenate([cases.positions for cases in batches]),
        np.hstack([cases.values for cases in batches]),
        batches[0].slots,
    )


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
