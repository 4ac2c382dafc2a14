"""How rows hang together in time and in clusters, and the holdouts and folds that respect that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.model import randomness
from fitcheck.model.frame import Frame, Part
from fitcheck.model.terms.term import Variable
from fitcheck.model.timeline import time_order


@dataclass(frozen=True, eq=False)
class Structure:
    frame: Frame
    seed: int = 0
    cluster: Variable | None = None
    time: Variable | None = None
    has_lags: bool = False

    @cached_property
    def order(self) -> Part:
        """The rows from the earliest to the latest."""
        return time_order(self.frame.of(self.time)) if self.time else slice(None)

    @cached_property
    def times_repeat(self) -> bool:
        if not self.time:
            return False
        times = self.frame.of(self.time, self.order)
        return not np.diff(times[np.isfinite(times)]).all()

    @property
    def is_one_series(self) -> bool:
        """Whether each row has a time of its own."""
        return bool(self.time) and not self.times_repeat

    @property
    def is_in_order(self) -> bool:
        """Without a time, a lag says that the rows themselves are in order."""
        return bool(self.time) or self.has_lags

    @cached_property
    def clusters(self) -> Ints:
        """The cluster of each row, numbered from 0 as they first occur."""
        assert self.cluster
        if isinstance(self.order, slice):
            return pd.factorize(self.frame.of(self.cluster))[0]
        codes = np.empty(len(self.frame), np.intp)
        codes[self.order] = pd.factorize(self.frame.of(self.cluster, self.order))[0]
        return codes

    @cached_property
    def cluster_count(self) -> int:
        return int(self.clusters.max()) + 1 if self.cluster else 0

    @cached_property
    def neighbours(self) -> Part:
        """The rows in turn. Those of one time are no neighbours: they go by cluster, or by file."""
        if not self.times_repeat:
            return self.order
        if self.cluster:
            rows = np.arange(len(self.frame))[self.order]
            return rows[self.clusters[rows].argsort(kind="stable")]
        return slice(None)

    def held_out(self, count: int) -> Mask:
        """Whole clusters until there are `count` rows; else the latest rows; else seeded ones."""
        rows = len(self.frame)
        if self.cluster:
            ranks = self._cluster_ranks
            return ranks <= np.bincount(ranks).cumsum().searchsorted(count)
        if self.is_in_order:
            return self._places_in_time >= rows - count
        return randomness.ranks(self.seed, rows) < count

    def folds(self, count: int) -> Ints:
        """The fold of each row: whole clusters; else stretches of time; else seeded rows."""
        if self.cluster:
            return self._cluster_ranks % count
        if not self.is_in_order:
            return randomness.folds(self.seed, count, len(self.frame))
        size, longer = divmod(len(self.frame), count)
        ends = np.cumsum(np.where(np.arange(count) < longer, size + 1, size))
        return ends.searchsorted(self._places_in_time, "right")

    @property
    def _cluster_ranks(self) -> Ints:
        return randomness.ranks(self.seed, self.cluster_count)[self.clusters]

    @property
    def _places_in_time(self) -> Ints:
        places = np.empty(len(self.frame), np.intp)
        places[self.order] = np.arange(len(places))
        return places
