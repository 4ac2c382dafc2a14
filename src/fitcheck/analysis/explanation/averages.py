"""The one operation of `explain`: change some columns, make the terms again, and average.

The average change in the prediction is a linear combination of the effects, so the chosen errors
give its interval.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitcheck.analysis.results.models import Estimate
from fitcheck.analysis.study.recipe import remade
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model.absorption import table_of
from fitcheck.model.coefficients import Interval, intervals
from fitcheck.model.design import Design
from fitcheck.model.frame import Frame
from fitcheck.model.terms.expression import LOG_BASES, Expression
from fitcheck.model.terms.term import Variable
from fitcheck.reading.column import Column
from fitcheck.tolerances import QR_ERROR

Columns = Mapping[Variable, Column]


@dataclass(frozen=True, eq=False)
class Averages:
    """Over some fitted rows, within each of their groups."""

    study: Study
    estimate: Estimate
    design: Design
    codes: Ints
    groups: Sequence[str | None] = (None,)

    @classmethod
    def of(cls, study: Study, estimate: Estimate) -> "Averages":
        return cls(study, estimate, estimate.fit.qr.design, np.zeros(len(study.frame), np.intp))

    def on(self, rows: Ints) -> "Averages":
        """Some of its rows, as one group."""
        return Averages(self.study, self.estimate, self.design.take(rows), np.zeros_like(rows))

    def can_tell(self, given: Mapping[Expression, Column]) -> bool:
        """Whether the data show what these values would do."""
        columns = self.columns_with(given)
        return bool(columns and all(self.changes(self.shift(columns))))

    def columns_with(self, given: Mapping[Expression, Column]) -> Columns | None:
        """The variables that follow some parts of theirs, or None if any is then undefined."""
        features = self.study.made.recipe.features
        followers = [v for v in features if any(map(given.__contains__, v.expression.nodes()))]
        columns = remade(self.study.made, followers, given)
        frame = self.frame_with(columns)
        return columns if all(np.isfinite(frame.of(each)).all() for each in columns) else None

    def frame_with(self, columns: Columns) -> Frame:
        columns = {**self.study.made.columns, **columns}
        return self.study.filling.filled(replace(self.design.frame, columns=columns, weights=None))

    def shift(self, columns: Columns, are_constant: bool = False) -> Floats:
        """For each group, how far its mean design row moves. NaN if into a cell without rows."""
        frame, plain = self.frame_with(columns), self.estimate.fit.qr.plain.design
        changed = {*columns, *map(self.study.filling.markers.get, columns)}
        monomials = [each for each in plain.blocks if not changed.isdisjoint(dict(each))]
        codes, counts = self.codes, np.broadcast_to(1.0, len(frame))
        if are_constant and all(changed.issuperset(dict(each)) for each in monomials):
            codes, counts = np.arange(len(self.sizes)), self.sizes
            frame = frame.take(np.zeros_like(codes))  # any row stands for all
        design = plain.on(frame, [key for key in plain.levels if not changed.isdisjoint(key)])
        is_empty = np.zeros(len(self.sizes), bool)
        for key in (key for key in design.coded if len(key) > 1):
            is_empty[codes[design.coded[key].codes >= len(plain.levels[key])]] = True
        design = replace(design, coded={**self.design.coded, **design.coded})
        means = design.sums_by(codes, counts, monomials) / self.sizes[:, None]
        shift = np.zeros_like(self._means)
        for block in (plain.blocks[each] for each in monomials):
            shift[:, block] = means[:, block] - self._means[:, block]
        shift[np.abs(shift) <= QR_ERROR], shift[is_empty] = 0, np.nan
        return shift

    def changes(self, shifts: Floats) -> list[Interval | None]:
        """None where the data cannot tell that change from another."""
        fit = self.estimate.fit
        found = intervals(fit, self.estimate.covariance, shifts @ fit.to_columns)
        return [one if fit.can_tell(row) else None for one, row in zip(found, shifts, strict=True)]

    def levels(self, shifts: Floats) -> list[Interval]:
        """The mean predictions themselves."""
        fit, (of_labels, variances) = self.estimate.fit, self._absorbed
        offsets = fit.qr.offset + of_labels @ fit.triangle.from_design[:, -1] * fit.qr.scale
        rows = (self._means - of_labels + shifts) @ fit.to_columns
        return intervals(fit, self.estimate.covariance, rows, offsets, variances)

    def in_percent(self, change: float) -> float | None:
        base = LOG_BASES.get(self.design.frame.target.expression.operation)
        return 100 * math.expm1(min(change * math.log(base), 700)) if base else None

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes).astype(float)

    @cached_property
    def _means(self) -> Floats:
        design, ones = replace(self.design, effects=()), np.broadcast_to(1.0, len(self.codes))
        return design.sums_by(self.codes, ones, design.blocks) / self.sizes[:, None]

    @cached_property
    def _absorbed(self) -> tuple[Floats, Floats]:
        """What each group's mean row owes to absorbed labels, and its classical variance."""
        means, variances = np.zeros_like(self._means), np.zeros(len(self.sizes))
        for effects, factor in zip(self.design.effects, self.design.absorbed, strict=True):
            shares = table_of(self.codes, effects.codes, 1 / self.sizes[self.codes]).tocsr()
            means += shares @ effects.values[: shares.shape[1]]
            variances += shares**2 @ effects.variances[: shares.shape[1]] - 1 / factor.total
        return means, variances.clip(min=0) * self.estimate.fit.variance
