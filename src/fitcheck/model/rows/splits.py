"""Which rows are held out, and which fold each belongs to. Both respect time and clusters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.model import randomness
from fitcheck.model.rows.cases import Cases
from fitcheck.model.terms.term import Variable
from fitcheck.numbering import Numbering


class Clusters:
    """Numbers the clusters of a stream from 0, in place. Without a cluster it does nothing."""

    def __init__(self, cluster: Variable | None) -> None:
        self._cluster = cluster
        self._numbering: Numbering[float] = Numbering()

    def __len__(self) -> int:
        return len(self._numbering.items)

    def numbered(self, cases: Cases) -> Cases:
        if self._cluster:
            codes, distinct = pd.factorize(cases.of(self._cluster))
            cases.of(self._cluster)[:] = self._numbering.numbers(distinct.tolist())[codes]
        return cases


@dataclass(frozen=True)
class Layout:
    """How the rows of a fit hang together."""

    rows: int
    seed: int
    cluster: Variable | None = None
    clusters: int = 0
    time: Variable | None = None
    newest_first: bool = False
    times_repeat: bool = False
    has_lags: bool = False

    @property
    def is_one_series(self) -> bool:
        """Whether each row has a time of its own."""
        return bool(self.time) and not self.times_repeat

    @property
    def is_in_order(self) -> bool:
        """Without a time, a lag says that the rows themselves are in order."""
        return bool(self.time) or self.has_lags

    def clusters_of(self, cases: Cases) -> Ints:
        assert self.cluster
        return cases.of(self.cluster).astype(np.intp)

    def held_out(self, count: int, batches: Iterable[Cases]) -> Iterator[tuple[Cases, Mask]]:
        """Whole clusters until there are `count` rows; else the latest rows; else seeded ones."""
        chosen = None
        if self.cluster:
            sizes = np.zeros(self.clusters, np.intp)
            for cases in batches:
                np.add.at(sizes, self.clusters_of(cases), 1)
            ordered = sizes[self._cluster_ranks.argsort()]
            chosen = self._cluster_ranks <= np.searchsorted(ordered.cumsum(), count)
        elif not self.is_in_order:
            chosen = randomness.ranks(self.seed, self.rows) < count
        for cases, numbers in self._numbered(batches):
            if chosen is None:
                yield cases, numbers >= self.rows - count
            else:
                yield cases, chosen[self.clusters_of(cases) if self.cluster else numbers]

    def folds(self, count: int, batches: Iterable[Cases]) -> Iterator[tuple[Cases, Ints]]:
        """Whole clusters; else consecutive stretches of time; else seeded rows."""
        size, longer = divmod(self.rows, count)
        ends = np.cumsum(np.where(np.arange(count) < longer, size + 1, size))
        for cases, numbers in self._numbered(batches):
            if self.cluster:
                yield cases, self._cluster_ranks[self.clusters_of(cases)] % count
            elif self.is_in_order:
                yield cases, np.searchsorted(ends, numbers, "right")
            else:
                yield cases, randomness.folds(self.seed, count, int(numbers[0]), len(cases))

    @cached_property
    def _cluster_ranks(self) -> Ints:
        return randomness.ranks(self.seed, self.clusters)

    def _numbered(self, batches: Iterable[Cases]) -> Iterator[tuple[Cases, Ints]]:
        """With the number of each row, counted from the earliest."""
        start = 0
        for cases in batches:
            numbers = np.arange(start, start + len(cases))
            start += len(cases)
            yield cases, self.rows - 1 - numbers if self.newest_first else numbers
