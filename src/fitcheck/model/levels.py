"""The labels that a fit has seen, and what a row gets that has another.

A new label is the mix of the fitted ones, by their shares of the rows. A new combination is the
evenest mix of fitted combinations that has the right labels on each margin, which gives it its
main effects and no interaction. Either is a mix of fitted rows, so its prediction does not depend
on which label is the reference.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, Mask, combinations_of
from fitcheck.limits import MAX_MODEL_COLUMNS, too_many_columns
from fitcheck.model.absorption import Factor
from fitcheck.model.frame import Frame
from fitcheck.model.terms.term import Variable
from fitcheck.tolerances import NO_VARIANCE

Level = tuple[float, ...]
"""A label of each of some variables."""
_NEW = np.inf


class Coded(NamedTuple):
    """Rows by their level."""

    codes: Ints
    mixes: Floats
    """A column for each code after the fitted ones, with how much of each level to take."""


@dataclass(frozen=True, eq=False)
class Levels:
    """The combinations of labels that occur, each with the weight of its rows."""

    levels: Sequence[Level]
    weights: Floats

    def __len__(self) -> int:
        return len(self.levels)

    def coded(self, frame: Frame, variables: Sequence[Variable]) -> Coded:
        """Other rows than the fitted ones."""
        seen = np.array(self.levels).T
        columns = [frame.of(variable) for variable in variables]
        codes, found = combinations_of(
            [
                np.where(np.isin(own, known), own, _NEW)
                for own, known in zip(columns, seen, strict=True)
            ]
        )
        numbers = {level: number for number, level in enumerate(self.levels)}
        new = [level for level in map(tuple, found.tolist()) if level not in numbers]
        numbers |= {level: number for number, level in enumerate(new, len(self))}
        recoded = np.array([numbers[level] for level in map(tuple, found.tolist())], np.intp)
        return Coded(recoded[codes], np.array(list(map(self.mix, new))).reshape(-1, len(self)).T)

    def mix(self, level: Level) -> Floats:
        """How much of each fitted level to take. One of no weight counts as unseen."""
        is_it: Mask = np.array([each == level for each in self.levels]) & (self.weights > 0)
        if is_it.any():
            return is_it.astype(float)
        if len(level) == 1:
            return np.asarray(self.weights / (self.weights.sum() or 1))
        wanted = [margin.mix(_part(level, kept)) for kept, margin in self._margins.items()]
        return np.asarray(self._solution @ np.concatenate(wanted))

    @cached_property
    def _margins(self) -> dict[tuple[int, ...], "Levels"]:
        """The same table without each of its variables in turn."""
        count, margins = len(self.levels[0]), {}
        for kept in combinations(range(count), count - 1):
            weights: dict[Level, float] = defaultdict(float)
            for level, weight in zip(self.levels, self.weights.tolist(), strict=True):
                weights[_part(level, kept)] += weight
            margins[kept] = Levels(list(weights), np.array(list(weights.values())))
        return margins

    @cached_property
    def _solution(self) -> Floats:
        """From wanted margins to the mix c with the least Σ c² / weight."""
        is_in_margin = [
            [_part(level, kept) == each for level in self.levels]
            for kept, margin in self._margins.items()
            for each in margin.levels
        ]
        roots = np.sqrt(self.weights)
        inverse = np.linalg.pinv(np.array(is_in_margin) * roots, rcond=NO_VARIANCE)
        return np.asarray(roots[:, None] * inverse)


def factor_of(frame: Frame, variables: tuple[Variable, ...]) -> Factor:
    codes, found = combinations_of([frame.of(variable) for variable in variables])
    weights = np.bincount(codes, frame.of(frame.weights) if frame.weights else None)
    return Factor(variables, codes, found, weights.astype(float))


def levels_in(frame: Frame, factor: Factor) -> tuple[Levels, Coded]:
    """In the order of the labels, but with reference labels last, to be found redundant."""
    variables, found = factor.variables, factor.levels
    if len(found) > MAX_MODEL_COLUMNS:
        raise too_many_columns()
    ranks = []
    for variable, values in zip(variables, found.T, strict=True):
        in_order = frame.columns[variable].in_order(np.unique(values).tolist())
        ranks.append(pd.Index(in_order).get_indexer(values))
    references = (np.array(ranks) == 0).sum(axis=0)
    order = np.lexsort([*ranks[::-1], references])
    levels = Levels(list(map(tuple, found[order].tolist())), factor.weights[order])
    return levels, Coded(order.argsort()[factor.codes], np.empty((len(levels), 0)))


def _part(level: Level, kept: tuple[int, ...]) -> Level:
    return tuple(level[place] for place in kept)
