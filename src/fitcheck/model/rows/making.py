"""Working out expressions on one block after another."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats
from fitcheck.model import randomness
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.functions import OPERATIONS, Function
from fitcheck.reading.blocks.block import Block
from fitcheck.reading.column import Column


class Lag:
    """The value some rows earlier in the same series. It carries the last rows of each over."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._values: Floats = np.empty(0)
        self._series: Floats = np.empty(0)

    def of(self, values: Floats, series: Floats | None) -> Floats:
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


class Maker:
    """Blocks must come in time order if there are lags. These stay within each `series`."""

    def __init__(self, columns: Mapping[int, Column], series: Expression | None, seed: int) -> None:
        self._columns, self._series, self._seed = columns, series, seed
        self._lags: dict[Expression, Lag] = {}
        self._lagged: dict[Expression, Floats] = {}

    def begin(self, block: Block) -> None:
        self._block = block
        self._lagged.clear()

    def values(self, node: Expression) -> Floats:
        """A value for each row of the block."""
        values = self._evaluated(node)
        return values if values.ndim else np.full(len(self._block), values)

    def _evaluated(self, node: Expression) -> Floats:
        match node.operation:
            case "column":
                return self._block.column(self._columns[int(node.value)].position)
            case "number" | "label":
                return np.array(node.value, float)
            case "noise":
                return randomness.noise(self._seed, int(node.value), self._block.positions)
            case "lag":
                return self._earlier(node)
        return applied(OPERATIONS[node.operation], list(map(self._evaluated, node.arguments)))

    def _earlier(self, node: Expression) -> Floats:
        if node not in self._lagged:  # a lag must see each block exactly once
            lag = self._lags.setdefault(node, Lag(int(node.value)))
            series = self.values(self._series) if self._series else None
            self._lagged[node] = lag.of(self.values(node.arguments[0]), series)
        return self._lagged[node]


@np.errstate(all="ignore")
def applied(function: Function, arguments: list[Floats]) -> Floats:
    """A gap in an argument gives a gap. An undefined value is infinite, and stays so."""
    result = np.asarray(function.apply(*arguments), float)
    if all(np.isfinite(values).all() for values in [result, *arguments]):
        return result
    is_gap = reduce(np.logical_or, map(np.isnan, arguments))
    is_undefined = reduce(np.logical_or, map(np.isinf, arguments), ~np.isfinite(result))
    if function.decided_by is not None:
        for values in arguments:
            decides = np.isfinite(values) & ((values != 0) == function.decided_by)
            is_undefined = is_undefined & ~decides
    return np.where(is_gap, np.nan, np.where(is_undefined, np.inf, result))
