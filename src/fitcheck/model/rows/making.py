"""Working out expressions on one block after another."""

from copy import deepcopy
from functools import reduce

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model import randomness
from fitcheck.model.rows.lags import History, Lag
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.functions import OPERATIONS, Function
from fitcheck.model.terms.term import Variable
from fitcheck.reading.blocks.block import Block


class Maker:
    """Blocks must come in time order if there are lags."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._lags: dict[Expression, Lag] = {}
        self._lagged: dict[Expression, Floats] = {}
        self._last_time = -np.inf
        self.has_resumed = False
        """Whether the lags go on from those of the first table."""

    @property
    def history(self) -> History | None:
        return History(self._lags, self._last_time) if self._lags and self._recipe.time else None

    def begin(self, block: Block) -> None:
        self._block = block
        self._lagged.clear()
        if self._recipe.has_lags and (times := self._of(self._recipe.time)) is not None:
            history = self._recipe.history
            if history and not self._lags and np.fmin.reduce(times) > history.last_time:
                self._lags, self.has_resumed = deepcopy(dict(history.lags)), True
            self._last_time = float(np.fmax.reduce(times, initial=self._last_time))

    def values(self, node: Expression) -> Floats:
        """A value for each row of the block."""
        values = self._evaluated(node)
        return values if values.ndim else np.full(len(self._block), values)

    def _evaluated(self, node: Expression) -> Floats:
        match node.operation:
            case "column" if node.value in self._recipe.absent:
                return np.array(np.nan)
            case "column":
                return self._block.of(self._recipe.columns[int(node.value)].position)
            case "number" | "label":
                return np.array(node.value, float)
            case "noise":
                return randomness.noise(self._recipe.seed, int(node.value), self._block.positions)
            case "lag":
                return self._earlier(node)
        return applied(OPERATIONS[node.operation], list(map(self._evaluated, node.arguments)))

    def _earlier(self, node: Expression) -> Floats:
        if node not in self._lagged:  # a lag must see each block exactly once
            lag = self._lags.setdefault(node, Lag(int(node.value)))
            series, times = self._of(self._recipe.cluster), self._of(self._recipe.time)
            self._lagged[node] = lag.of(self.values(node.arguments[0]), series, times)
        return self._lagged[node]

    def _of(self, variable: Variable | None) -> Floats | None:
        return self.values(self._recipe.formulas[variable]) if variable else None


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
