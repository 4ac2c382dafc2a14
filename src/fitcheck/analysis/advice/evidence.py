"""What the doubts may look at: one fit, on all of its rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model.fit import Fit, Residuals
from fitcheck.model.refit import Additions
from fitcheck.model.terms.term import Term, Variable

STRONG = 0.01
"""The p that it takes to doubt a flag."""


class Evidence:
    def __init__(self, study: Study, fit: Fit, residuals: Residuals) -> None:
        self.study, self.fit, self.residuals = study, fit, residuals
        self.frame, self.structure = study.frame, study.structure
        self._directions: dict[Term, Floats] = {}

    def directions(self, term: Term) -> Floats:
        if term not in self._directions:
            self._directions[term] = self.fit.directions([term])
        return self._directions[term]

    def number_of(self, term: Term) -> Variable | None:
        """The variable of a term that is one plain number."""
        variable = term.variables[0]
        return variable if term.is_plain and variable in self.fit.qr.design.scaling else None

    def additions(self, key: object, columns: Callable[[slice], Floats]) -> Additions:
        """`columns` makes a slice of the unweighted columns that `key` names."""
        frame = self.frame

        def weighted(part: slice) -> Floats:
            return columns(part) * frame.root_weights[part] if frame.weights else columns(part)

        if key not in self.study.products:
            self.study.products[key] = self.fit.qr.design.cross(weighted)
        return Additions(self.fit, *self.study.products[key])

    def neighbours(self, rows: Floats, root_weights: Floats) -> tuple[Floats, Floats]:
        """Of rows in turn: each but the first, and the one before it, both with its weight."""
        earlier = rows[..., :-1]
        if self.frame.weights:
            earlier = earlier * (root_weights[1:] / root_weights[:-1])
        return rows[..., 1:], earlier

    @cached_property
    def neighbour_correlation(self) -> float:
        """Of the residuals."""
        turn = self.structure.neighbours
        values, roots = self.residuals.values[turn], self.frame.root_weights[turn]
        later, earlier = self.neighbours(values, roots)
        return float(later @ earlier / (np.sqrt((later @ later) * (earlier @ earlier)) or 1))

    @cached_property
    def is_sorted_by_target(self) -> bool:
        steps = np.diff(self.frame.of(self.frame.target, self.structure.neighbours))
        return bool((steps >= 0).all() or (steps <= 0).all())
