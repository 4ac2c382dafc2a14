"""What the doubts may look at: one fit, on the sampled rows."""

from functools import cached_property

import numpy as np

from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model.fit.fit import Fit, Projection
from fitcheck.model.fit.refit import Additions
from fitcheck.model.rows.sample import Sample
from fitcheck.model.terms.term import Term, Variable

STRONG = 0.01
"""The p that it takes to doubt a flag."""


class Evidence:
    """`rows` is the whole sample. `drawn` is its fair part, from the earliest row to the latest."""

    def __init__(self, study: Study, fit: Fit, sample: Sample, rows: Projection) -> None:
        self.study, self.fit, self.sample, self.rows = study, fit, sample, rows
        self._directions: dict[Term, Floats] = {}

    def directions(self, term: Term) -> Floats:
        if term not in self._directions:
            self._directions[term] = self.fit.directions([term])
        return self._directions[term]

    @cached_property
    def drawn(self) -> Projection:
        return self.rows.take(self._drawn_rows)

    def values(self, variable: Variable) -> Floats:
        """On the drawn rows."""
        return self.sample.cases.of(variable)[self._drawn_rows]

    def number_of(self, term: Term) -> Variable | None:
        """The variable of a term that is one plain number."""
        variable = term.variables[0]
        return variable if term.is_plain and variable in self.fit.factor.design.scaling else None

    @cached_property
    def additions(self) -> Additions:
        return Additions(self.drawn.columns, self.drawn.residuals, self.sample.is_whole)

    @cached_property
    def followers(self) -> Ints:
        """The drawn rows that come right after another. Where times repeat, all are taken to."""
        if self.study.layout.times_repeat:
            return np.arange(1, len(self.drawn.residuals))
        steps = np.abs(np.diff(self.sample.numbers[self._drawn_rows]))
        return np.flatnonzero(steps == 1) + 1

    def neighbours(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each follower and the row before it, both with the follower's weight."""
        later, root_weights = self.followers, self.drawn.root_weights
        ratios = root_weights[later] / root_weights[later - 1]
        return rows[later], (rows[later - 1].T * ratios).T

    def neighbour_correlation(self, residuals: Floats) -> float:
        later, earlier = self.neighbours(residuals)
        return float(later @ earlier / (np.linalg.norm(later) * np.linalg.norm(earlier) or 1))

    @cached_property
    def is_sorted_by_target(self) -> bool:
        steps = np.diff(self.values(self.fit.factor.design.target))
        return bool((steps >= 0).all() or (steps <= 0).all())

    @cached_property
    def _drawn_rows(self) -> Ints | slice:
        """Rows of one time are not neighbours: those go by their cluster, or else by the file."""
        layout, cases = self.study.layout, self.sample.cases
        if layout.time and layout.times_repeat:
            rows = np.flatnonzero(self.sample.is_drawn)
            keys = (
                cases.copy_of([layout.time, layout.cluster])
                if layout.cluster
                else cases.lines[None]
            )
            return rows[np.lexsort(keys[:, rows])]
        order = slice(None, None, -1 if layout.newest_first else 1)
        return order if self.sample.is_whole else np.flatnonzero(self.sample.is_drawn)[order]
