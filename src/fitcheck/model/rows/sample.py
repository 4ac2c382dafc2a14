"""The rows for figures that need single rows: all of them, or a bounded, seeded part.

The part has two halves. Runs of consecutive rows are drawn by lot, so neighbours can be compared.
Rows that a lot would miss are taken for certain: the extremes, and the first few of each label.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model import randomness
from fitcheck.model.rows.cases import Cases, joined
from fitcheck.model.terms.term import Variable

MOST_ROWS = 200_000
MOST_CELLS = 8_000_000
_ROWS_PER_COLUMN = 10
_FEWEST_ROWS = 2_500
_RUN = 64
_EXTREMES = 200
_PER_LABEL = 10


@dataclass(frozen=True)
class Sample:
    """Rows in the order in which they were fitted. `numbers` counts them among all `total`."""

    cases: Cases
    numbers: Ints
    tickets: Floats
    is_certain: Mask
    total: int
    share: float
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

    def within(self, rows: int) -> "Sample":
        """A smaller sample, where this one would make too large a matrix."""
        share = _share(self.total, rows)
        if share >= self.share:
            return self
        kept = np.flatnonzero(self.is_certain | (self.tickets < share))
        numbers, tickets, is_certain = self.numbers[kept], self.tickets[kept], self.is_certain[kept]
        return Sample(self.cases.take(kept), numbers, tickets, is_certain, self.total, share)


def rows_for(columns: int, cells: float = MOST_CELLS) -> int:
    """The most rows to take of a matrix with this many columns."""
    fewest = max(_ROWS_PER_COLUMN * columns, _FEWEST_ROWS)
    return int(min(max(cells / max(columns, 1), fewest), MOST_ROWS))


def _share(total: int, most: int) -> float:
    """All rows if they fit, and else between a quarter and a half of what would."""
    return 1.0 if total <= most else 2.0 ** np.floor(np.log2(most / total / 2))


class Sampler:
    """Draws the sample from a stream. The sizes of the batches make no difference."""

    def __init__(
        self, numeric: Sequence[Variable], labelled: Sequence[Variable], seed: int
    ) -> None:
        self._numeric, self._seed = numeric, seed
        self._most = rows_for(len(numeric) + len(labelled))
        self._extremes = min(_EXTREMES, max(self._most // (16 * len(numeric)), 1))
        self._bounds = np.array([[np.inf], [-np.inf]]).repeat(len(numeric), axis=1)
        """A row is extreme if it is below the first of these, or above the second."""
        self._seen: dict[Variable, Counter[float]] = {each: Counter() for each in labelled}
        self._parts: list[Sample] = []
        self._total = self._held = 0

    def add(self, cases: Cases) -> None:
        numbers = np.arange(self._total, self._total + len(cases))
        self._total += len(cases)
        runs = numbers // _RUN
        tickets = randomness.tickets(self._seed, int(runs[0]), int(runs[-1] - runs[0]) + 1)
        part = Sample(cases, numbers, tickets[runs - runs[0]], self._early_labels(cases), 0, 1)
        self._parts.append(self._worth_keeping(part))
        self._held += len(self._parts[-1].cases)
        if self._total > self._most and self._held > 0.75 * self._most + self._certain_rows:
            whole = self._joined()
            self._parts = [self._worth_keeping(whole, self._find_extremes(whole.cases))]
            self._held = len(self._parts[0].cases)

    def finish(self) -> Sample:
        whole = self._joined()
        if self._total <= _FEWEST_ROWS:
            return whole
        is_certain = whole.is_certain | self._find_extremes(whole.cases)
        marked = Sample(whole.cases, whole.numbers, whole.tickets, is_certain, self._total, 1)
        return marked.within(self._most)

    @property
    def _certain_rows(self) -> int:
        return _PER_LABEL * sum(map(len, self._seen.values()))

    def _joined(self) -> Sample:
        parts = self._parts
        return Sample(
            joined([part.cases for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.tickets for part in parts]),
            np.concatenate([part.is_certain for part in parts]),
            self._total,
            1,
        )

    def _worth_keeping(self, part: Sample, is_extreme: Mask | None = None) -> Sample:
        share = _share(self._total, self._most)
        if share == 1:
            return part
        keep = part.is_certain | (part.tickets < share)
        if is_extreme is not None:
            keep |= is_extreme
        else:
            for variable, low, high in zip(self._numeric, *self._bounds, strict=True):
                values = part.cases.of(variable)
                keep |= (values < low) | (values > high)
        rows = np.flatnonzero(keep)
        numbers, tickets = part.numbers[rows], part.tickets[rows]
        return Sample(part.cases.take(rows), numbers, tickets, part.is_certain[rows], 0, 1)

    def _find_extremes(self, cases: Cases) -> Mask:
        """The lowest and highest rows of each number, the earliest on a tie. Sets the bounds."""
        is_extreme, count = np.zeros(len(cases), bool), self._extremes
        for slot, variable in enumerate(self._numeric):
            values = cases.of(variable)
            low, high = np.partition(values, [count - 1, -count])[[count - 1, -count]]
            self._bounds[:, slot] = low, high
            for beyond, level in ((values < low, values == low), (values > high, values == high)):
                is_extreme |= beyond
                is_extreme[np.flatnonzero(level)[: count - np.count_nonzero(beyond)]] = True
        return is_extreme

    def _early_labels(self, cases: Cases) -> Mask:
        """The rows that are among the first few of their label."""
        is_early = np.zeros(len(cases), bool)
        for variable, seen in self._seen.items():
            codes, labels = pd.factorize(cases.of(variable))
            room = np.array([_PER_LABEL - seen[label] for label in labels.tolist()])
            if len(rows := np.flatnonzero(room[codes] > 0)):
                ranks = pd.Series(rows).groupby(codes[rows]).cumcount().to_numpy()
                rows = rows[ranks < room[codes[rows]]]
                is_early[rows] = True
                seen.update(labels[codes[rows]].tolist())
        return is_early
