"""What the doubts may look at: one model on all of its rows, and the ways to run it again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitcheck.analysis.results.models import Estimate, Retry, estimates_of
from fitcheck.analysis.results.validation import validate
from fitcheck.analysis.study.options import checked
from fitcheck.analysis.study.plan import Request, plan_for
from fitcheck.analysis.study.study import Study, studied
from fitcheck.errors import FitcheckError
from fitcheck.model.autocorrelation import neighbour_correlation
from fitcheck.model.fit import Fit, Residuals, residuals_of
from fitcheck.model.frame import Frame
from fitcheck.model.terms.term import Term

STRONG = 0.01
"""The p that it takes to doubt a flag, or to add to a model."""


@dataclass(frozen=True, eq=False)
class Evidence:
    study: Study
    estimate: Estimate
    residuals: Residuals

    @classmethod
    def of(cls, study: Study, estimate: Estimate) -> "Evidence":
        return cls(study, estimate, next(residuals_of([estimate.fit])))

    @property
    def fit(self) -> Fit:
        return self.estimate.fit

    @property
    def frame(self) -> Frame:
        return self.fit.qr.design.frame

    @cached_property
    def neighbour_correlation(self) -> float:
        """Of the residuals."""
        turn = self.study.structure.neighbours
        return neighbour_correlation(self.residuals.values, self.frame, turn)

    @cached_property
    def is_sorted_by_target(self) -> bool:
        steps = np.diff(self.frame.of(self.frame.target, self.study.structure.neighbours))
        return bool((steps >= 0).all() or (steps <= 0).all())

    def p_of(self, term: Term) -> float | None:
        """Of a feature of another run, which is found here by its name."""
        own = next(each for each in self.fit.terms if each.name == term.name)
        return self.estimate.without([own]).p

    def retry(self, features: Sequence[str] = (), target: str = "", **changes: Any) -> Retry:
        """This run, with some changes. None takes an option away."""
        given = self.study.options.given
        changes = {key: new for key, new in changes.items() if new is not None or key in given}
        names = features or [term.name for term in self.estimate.terms]
        return Retry(target or self.frame.target.name, tuple(names), {**given, **changes})

    def test_r2_of(self, features: Sequence[str]) -> float | None:
        """Of other features, on any rows that were set aside. A pipe cannot be read again."""
        test = self.study.options.test
        is_pipe = isinstance(test, str | os.PathLike) and not os.path.isfile(test)
        if self.study.test_rows is None or is_pipe:
            return None
        other = self.run(self.retry(features, test=test))
        return validate(other.study, [other.fit]).figures[0]["test_r2"] if other else None

    def run(self, retry: Retry) -> "Evidence | None":
        """On the table that is in memory. None if it cannot be run."""
        request = Request(retry.target, [(None, retry.features)])
        try:
            options = checked(dict(retry.options))
            study = studied(*plan_for(request, self.study.made.table, options), options)
        except FitcheckError:
            return None
        return Evidence.of(study, *estimates_of(study, study.plan.models))
