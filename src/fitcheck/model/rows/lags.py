"""Earlier values of a series, across blocks and from one table into the next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats
from fitcheck.model.terms.expression import Expression


class Lag:
    """The value some rows earlier in the same series. It carries the last rows of each over."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._values: Floats = np.empty(0)
        self._series: Floats = np.empty(0)

    def of(self, values: Floats, series: Floats | None, times: Floats | None) -> Floats:
        """A row without a time has no place in its series, so it neither has nor gives a lag."""
        if times is None or (is_dated := ~np.isnan(times)).all():
            return self._shifted(values, series)
        earlier = np.full(len(values), np.nan)
        earlier[is_dated] = self._shifted(
            values[is_dated], None if series is None else series[is_dated]
        )
        return earlier

    def _shifted(self, values: Floats, series: Floats | None) -> Floats:
        carried = len(self._values)
        values = np.r_[self._values, values]
        if series is None:
            self._values = values[-self._rows :]
            return pd.Series(values).shift(self._rows).to_numpy(float)[carried:]
        series = np.r_[self._series, series]
        groups = pd.Series(values).groupby(series, sort=False)
        last = groups.tail(self._rows).index.to_numpy()
        self._values, self._series = values[last], series[last]
        return groups.shift(self._rows).to_numpy(float)[carried:]


@dataclass(frozen=True)
class History:
    """Where the lags of a table ended. A table that starts later takes them up."""

    lags: Mapping[Expression, Lag]
    last_time: float
