"""Rows of the design matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.terms.term import Monomial
from fitcheck.numbering import numbered
from fitcheck.reading.limits import MAX_MODEL_COLUMNS, too_many_columns

Labels = tuple[float, ...]
"""A label's code for each variable of a monomial that has labels."""
Key = tuple[Monomial, Labels]
"""Names a column of the design."""
ONE: Key = ((), ())


@dataclass(frozen=True)
class DesignRows:
    """Rows times the roots of their weights.

    The variable with the most labels is held as group numbers, not as indicators, so that it
    costs one column however many labels it has.
    """

    keys: tuple[Key, ...]
    values: Floats
    groups: tuple[Key, ...]
    group_of: Ints
    root_weights: Floats
    """This is the intercept's column, and also the value of a row's group indicator."""

    def __len__(self) -> int:
        return len(self.root_weights)

    def take(self, rows: Ints) -> "DesignRows":
        return replace(
            self,
            values=self.values.T.take(rows, axis=1).T,
            group_of=self.group_of[rows],
            root_weights=self.root_weights[rows],
        )

    def times(self, index: dict[Key, int], matrix: Floats) -> Floats:
        """These rows times a matrix that has a row for each key of the index."""
        by_group = matrix[[index[key] for key in self.groups]]
        if self.groups != (ONE,):
            by_group = (by_group + matrix[index[ONE]])[self.group_of]
        product: Floats = self.values @ matrix[[index[key] for key in self.keys]]
        product += self.root_weights[:, None] * by_group
        return product

    def dense(self, index: dict[Key, int]) -> Floats:
        """These rows with a column for each key of the index."""
        matrix = np.zeros((len(self), len(index)), order="F")
        matrix[:, [index[key] for key in self.keys]] = self.values
        columns = np.array([index[key] for key in self.groups])
        matrix[np.arange(len(self)), columns[self.group_of]] = self.root_weights
        matrix[:, index[ONE]] = self.root_weights
        return matrix


def stacked(parts: Sequence[DesignRows]) -> DesignRows:
    """One above the other. A part is 0 in the columns of labels that it lacks."""
    if len(parts) == 1:
        return parts[0]
    keys = numbered(chain.from_iterable(part.keys for part in parts))
    groups = numbered(chain.from_iterable(part.groups for part in parts))
    check_width(chain(keys, groups))
    values = np.zeros((len(keys), sum(map(len, parts))))
    start = 0
    for part in parts:
        values[[keys[key] for key in part.keys], start : start + len(part)] = part.values.T
        start += len(part)
    group_of = [np.array([groups[key] for key in part.groups])[part.group_of] for part in parts]
    root_weights = np.concatenate([part.root_weights for part in parts])
    return DesignRows(tuple(keys), values.T, tuple(groups), np.concatenate(group_of), root_weights)


def check_width(keys: Iterable[Key]) -> None:
    """Refuse more model columns than the limit, the target and the intercept aside."""
    if sum(key != ONE for key in keys) - 1 > MAX_MODEL_COLUMNS:
        raise too_many_columns()
