"""The rows for figures that need single rows: all of them, or a bounded, seeded part.

The part has two halves. Runs of consecutive rows are drawn by lot, so neighbours can be compared.
Rows that a lot would miss are taken for certain: the extremes, and the first few of each label.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.batch import joined
from fitcheck.model import randomness
from fitcheck.model.rows.cases import Cases
from fitcheck.model.terms.term import Variable

MOST_ROWS = 200_000
MOST_CELLS = 2_600_000
_ROWS_PER_COLUMN = 10
_FEWEST_ROWS = 2_500
_RUN = 64
_EXTREMES = 100
_PER_LABEL = 10


@dataclass(frozen=True)
class Sample:
    """Rows in the order in which they were fitted. `numbers` counts them among all `total`."""

    cases: Cases
    numbers: Ints
    tickets: Floats
    is_certain: Mask
    total: int = 0
    share: float = 1
    """The runs with a ticket below this are drawn."""

    @property
    def is_whole(self) -> bool:
        return self.share == 1

    @property
    def is_drawn(self) -> Mask:
        return self.tickets < self.share

    @property
    def stands_for(self) -> Floats:
        """How many of all rows each one represents."""
        certain = int(np.count_nonzero(self.is_certain))
        others = (self.total - certain) / max(len(self.cases) - certain, 1)
        return np.where(self.is_certain, 1.0, others)

    def within(self, columns: int, cells: float) -> "Sample":
        """A smaller sample, where this one would make too large a matrix."""
        return self.thinned(_share(self.total, columns, cells))

    def thinned(self, share: float) -> "Sample":
        if share >= self.share:
            return self
        kept = np.flatnonzero(self.is_certain | (self.tickets < share))
        return replace(self.take(kept), share=share)

    def take(self, rows: Ints) -> "Sample":
        return replace(
            self,
            cases=self.cases.take(rows),
            numbers=self.numbers[rows],
            tickets=self.tickets[rows],
            is_certain=self.is_certain[rows],
        )


def _most_rows(columns: int, cells: float) -> int:
    """Up to how many rows all are taken, of a matrix with this many columns."""
    fewest = max(_ROWS_PER_COLUMN * columns, _FEWEST_ROWS)
    return int(min(max(cells / max(columns, 1), fewest), MOST_ROWS))


def _share(total: int, columns: int, cells: float) -> float:
    """All rows if they fit. Else about a fifth of what would, and several for each column."""
    if total <= (most := _most_rows(columns, cells)):
        return 1.0
    wanted = min(max(most / 4, _ROWS_PER_COLUMN * columns, _FEWEST_ROWS), most)
    return float(2.0 ** np.floor(np.log2(wanted / total)))


def _merged(parts: Sequence[Sample]) -> Sample:
    return Sample(
        joined([part.cases for part in parts]),
        np.concatenate([part.numbers for part in parts]),
        np.concatenate([part.tickets for part in parts]),
        np.concatenate([part.is_certain for part in parts]),
    )


class Sampler:
    """Draws the sample from a stream. The sizes of the batches make no difference."""

    def __init__(
        self, numeric: Sequence[Variable], labelled: Sequence[Variable], seed: int
    ) -> None:
        self._seed, self._columns = seed, len(numeric) + len(labelled)
        self._extremes = _Extremes(numeric, _most_rows(self._columns, MOST_CELLS))
        self._seen: dict[Variable, Counter[float]] = {each: Counter() for each in labelled}
        self._parts: list[Sample] = []
        self._total, self._share = 0, 1.0

    def add(self, cases: Cases) -> None:
        numbers = np.arange(self._total, self._total + len(cases))
        self._total += len(cases)
        runs = numbers // _RUN
        tickets = randomness.tickets(self._seed, int(runs[0]), int(runs[-1] - runs[0]) + 1)
        part = Sample(cases, numbers, tickets[runs - runs[0]], self._early_labels(cases))
        self._extremes.add(part)
        if (share := _share(self._total, self._columns, MOST_CELLS)) < self._share:
            self._share = share
            for place, earlier in enumerate(self._parts):
                self._parts[place] = earlier.thinned(share)
        self._parts.append(part.thinned(share))

    def finish(self) -> Sample:
        parts, self._parts = self._parts, []
        if self._total <= _FEWEST_ROWS:
            return replace(_merged(parts), total=self._total)
        extremes = self._extremes.found()
        sample = _merged(parts if self._share == 1 else [*parts, extremes])
        if self._share < 1:
            sample = sample.take(np.unique(sample.numbers, return_index=True)[1])
        is_certain = sample.is_certain | np.isin(sample.numbers, extremes.numbers)
        return replace(sample, is_certain=is_certain, total=self._total, share=self._share)

    def _early_labels(self, cases: Cases) -> Mask:
        """The rows that are among the first few of their label."""
        is_early = np.zeros(len(cases), bool)
        for variable, seen in self._seen.items():
            codes, labels = pd.factorize(cases.of(variable))
            room = np.array([_PER_LABEL - seen[label] for label in labels.tolist()])
            if room.any():
                rows = np.flatnonzero(room[codes] > 0)
                rows = rows[codes[rows].argsort(kind="stable")]
                ranks = np.arange(len(rows)) - np.searchsorted(codes[rows], codes[rows])
                rows = rows[ranks < room[codes[rows]]]
                is_early[rows] = True
                seen.update(labels[codes[rows]].tolist())
        return is_early


class _Extremes:
    """The lowest and highest rows of each number, the earliest on a tie."""

    def __init__(self, numeric: Sequence[Variable], rows: int) -> None:
        self._numeric = numeric
        self._count = min(_EXTREMES, max(rows // (32 * len(numeric)), 1))
        self._candidates: list[Sample] = []
        self._bounds: tuple[Floats, Floats] | None = None
        """A later row that lies within these cannot be extreme."""

    def add(self, part: Sample) -> None:
        if self._bounds:
            low, high = self._bounds
            values = part.cases.values
            part = part.take(np.flatnonzero(((values < low) | (values > high)).any(axis=0)))
        self._candidates.append(part)
        most_needed = 2 * self._count * len(self._numeric)
        if sum(len(each.cases) for each in self._candidates) > 2 * most_needed + _FEWEST_ROWS:
            self._candidates = [self.found()]

    def found(self) -> Sample:
        pool = _merged(self._candidates)
        count = min(self._count, len(pool.cases))
        low, high = np.full((2, len(pool.cases.values), 1), [[[-np.inf]], [[np.inf]]])
        is_extreme = np.zeros(len(pool.cases), bool)
        for variable in self._numeric:
            slot, values = pool.cases.slots[variable], pool.cases.of(variable)
            low[slot], high[slot] = np.sort(values)[[count - 1, -count]]
            for beyond, bound in ((values < low[slot], low), (values > high[slot], high)):
                ties = np.flatnonzero(values == bound[slot])
                is_extreme |= beyond
                is_extreme[ties[: count - np.count_nonzero(beyond)]] = True
        self._bounds = low, high
        return pool.take(np.flatnonzero(is_extreme))
