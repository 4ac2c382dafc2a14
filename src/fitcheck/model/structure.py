"""How rows hang together in time and in groups, and the holdouts and folds that respect that."""

from dataclasses import dataclass, field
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
    clusters: tuple[Variable, ...] = ()
    time: Variable | None = None
    series: Variable | None = None
    has_own_series: bool = False
    """Whether they were named, and are not just the clusters."""
    has_lags: bool = False
    _coded: dict[Variable, Ints] = field(default_factory=dict, init=False)

    @cached_property
    def order(self) -> Part:
        """The rows from the earliest to the latest."""
        return time_order(self.frame.of(self.time)) if self.time else slice(None)

    @cached_property
    def times_repeat(self) -> bool:
        if not self.time:
            return False
        return not np.diff(np.sort(self.frame.of(self.time))).all()

    @cached_property
    def periods(self) -> Ints:
        """The time of each row, numbered from the earliest. Gaps come last."""
        assert self.time
        return pd.factorize(self.frame.of(self.time), sort=True, use_na_sentinel=False)[0]

    @property
    def is_one_series(self) -> bool:
        """Whether each row has a time of its own."""
        return bool(self.time) and not self.times_repeat

    @property
    def is_in_order(self) -> bool:
        """Without a time, a lag says that the rows themselves are in order."""
        return bool(self.time) or self.has_lags

    @property
    def is_panel(self) -> bool:
        return self.has_own_series and bool(self.time)

    @property
    def cluster_codes(self) -> tuple[Ints, ...]:
        return tuple(map(self._codes, self.clusters))

    @property
    def unit(self) -> Variable | None:
        """The clusters that folds and holdouts keep whole."""
        return self.clusters[0] if self.clusters and not self.is_panel else None

    @cached_property
    def unit_count(self) -> int:
        """The most folds that there can be."""
        if self.unit or self.is_panel:
            return int((self.cluster_codes[0] if self.unit else self.periods).max()) + 1
        return len(self.frame)

    @cached_property
    def neighbours(self) -> Part:
        """The rows in turn. Those of one time are no neighbours: they go by series, or by file."""
        if not self.times_repeat:
            return self.order
        if not self.series:
            return slice(None)
        series = self._codes(self.series)
        return (series * len(series) + self.periods).argsort(kind="stable")

    def held_out(self, count: int) -> Mask:
        """Whole clusters or periods until there are `count` rows; else the last or seeded ones."""
        rows = len(self.frame)
        if self.unit or self.is_panel:
            ranks = self._cluster_ranks if self.unit else self.periods.max() - self.periods
            return np.asarray(ranks <= np.bincount(ranks).cumsum().searchsorted(count))
        if self.is_in_order:
            return self._places_in_time >= rows - count
        return randomness.ranks(self.seed, rows) < count

    def folds(self, count: int) -> Ints:
        """The fold of each row: whole clusters; else stretches of time; else seeded rows."""
        if self.unit:
            return self._cluster_ranks % count
        if not self.is_in_order:
            return randomness.folds(self.seed, count, len(self.frame))
        size, longer = divmod(self.unit_count, count)
        ends = np.cumsum(np.where(np.arange(count) < longer, size + 1, size))
        return ends.searchsorted(self.periods if self.is_panel else self._places_in_time, "right")

    def _codes(self, variable: Variable) -> Ints:
        """The group of each row, numbered from 0 as they first occur."""
        if variable not in self._coded:
            self._coded[variable] = pd.factorize(self.frame.of(variable))[0]
        return self._coded[variable]

    @property
    def _cluster_ranks(self) -> Ints:
        """Shuffled from their order in time, so that the order of the file does not matter."""
        codes = self.cluster_codes[0]
        ranks = np.empty(self.unit_count, np.intp)
        ranks[pd.unique(codes[self.order])] = randomness.ranks(self.seed, self.unit_count)
        return ranks[codes]

    @property
    def _places_in_time(self) -> Ints:
        places = np.empty(len(self.frame), np.intp)
        places[self.order] = np.arange(len(places))
        return places
