"""What stands in for a label, or a combination of labels, that a fit never saw.

A new label is the mix of the fitted ones, by their shares of the rows. A new combination is the
evenest mix of fitted combinations that has the right labels on each margin, which gives it its
main effects and no interaction. Either is a mix of fitted rows, so its prediction does not depend
on which label is the reference.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import combinations

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.model.design.design import combinations_in
from fitcheck.model.design.factor import Factor
from fitcheck.model.design.rows import Key, Labels
from fitcheck.model.rows.cases import NEW_LABEL, Cases
from fitcheck.model.terms.term import Monomial, Variable
from fitcheck.tolerances import NO_VARIANCE


class StandIns:
    """`weights` has the fitted weight of each combination, which may be 0."""

    def __init__(self, weights: Mapping[Labels, float]) -> None:
        self.labels = list(weights)
        self.weights: Floats = np.array(list(weights.values()))

    def mix(self, labels: Labels) -> Floats:
        """How much of each fitted combination to take."""
        is_it = np.array([each == labels for each in self.labels]) & (self.weights > 0)
        if is_it.any():
            return np.where(is_it, 1.0, 0.0)
        if len(labels) == 1:
            return np.asarray(self.weights / (self.weights.sum() or 1))
        wanted = [margin.mix(_part(labels, kept)) for kept, margin in self._margins.items()]
        return np.asarray(self._solution @ np.concatenate(wanted))

    @cached_property
    def _margins(self) -> dict[tuple[int, ...], "StandIns"]:
        """The same table without each of its variables in turn."""
        count, margins = len(self.labels[0]), {}
        for kept in combinations(range(count), count - 1):
            weights: dict[Labels, float] = defaultdict(float)
            for labels, weight in zip(self.labels, self.weights.tolist(), strict=True):
                weights[_part(labels, kept)] += weight
            margins[kept] = StandIns(weights)
        return margins

    @cached_property
    def _solution(self) -> Floats:
        """From wanted margins to the mix c with the least Σ c² / weight."""
        is_in_margin = [
            [_part(labels, kept) == each for labels in self.labels]
            for kept, margin in self._margins.items()
            for each in margin.labels
        ]
        roots = np.sqrt(self.weights)
        inverse = np.linalg.pinv(np.array(is_in_margin) * roots, rcond=NO_VARIANCE)
        return np.asarray(roots[:, None] * inverse)


def stand_ins_for(factor: Factor, monomial: Monomial, left_out: Floats | None = None) -> StandIns:
    """In the order of `columns_of`. `left_out` are rows of the design that do not count."""
    indicator = tuple((variable, 1) for variable in factor.design.labelled_in(monomial))
    labels = factor.combinations[monomial]
    columns = [factor.index[indicator, each] for each in labels]
    weights = all_weights = np.square(factor.matrix[:, columns]).sum(axis=0)
    if left_out is not None:
        weights = all_weights - np.square(left_out[:, columns]).sum(axis=0)
    weights = np.where(weights > NO_VARIANCE * all_weights, weights, 0)
    return StandIns(dict(zip(labels, weights.tolist(), strict=True)))


def columns_of(factor: Factor, monomial: Monomial) -> list[int]:
    return [factor.index[monomial, labels] for labels in factor.combinations[monomial]]


def with_stand_ins(
    factor: Factor, matrix: Floats, keys: Iterable[Key]
) -> tuple[dict[Key, int], Floats]:
    """An index and a matrix that also cover these keys."""
    if not (new := [key for key in keys if key not in factor.index]):
        return factor.index, matrix
    tables = {monomial: stand_ins_for(factor, monomial) for monomial in dict(new)}
    rows = [tables[each].mix(labels) @ matrix[columns_of(factor, each)] for each, labels in new]
    index = factor.index | {key: row for row, key in enumerate(new, len(factor.index))}
    return index, np.vstack([matrix, *rows])


def unseen(factor: Factor, cases: Cases) -> Iterator[tuple[tuple[Variable, ...], Mask]]:
    """The rows with a new label of each variable, then with a new combination of known ones."""
    for variable in factor.specification.labels:
        yield (variable,), cases.of(variable) == NEW_LABEL
    for monomial, fitted in factor.combinations.items():
        variables = factor.design.labelled_in(monomial)
        if len(variables) == len(monomial) > 1:
            is_known = np.asarray((cases.copy_of(variables) > NEW_LABEL).all(axis=0))
            codes, found = combinations_in(cases.take(np.flatnonzero(is_known)), variables)
            is_new, seen = np.zeros(len(cases), bool), set(fitted)
            is_new[is_known] = np.array([each not in seen for each in found], bool)[codes]
            yield variables, is_new


def _part(labels: Labels, kept: tuple[int, ...]) -> Labels:
    return tuple(labels[place] for place in kept)
