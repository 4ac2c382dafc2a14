"""The one operation of `explain`: change some columns, make the terms again, and average.

The average change in the prediction is a linear combination of the effects, so the chosen errors
give its interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fitcheck.analysis.explanation.inputs import Input
from fitcheck.analysis.results.estimate import Estimate
from fitcheck.analysis.study.recipe import Made, remade
from fitcheck.arrays import Floats, Ints
from fitcheck.model.coefficients import CONFIDENCE
from fitcheck.model.covariance import f_p_value
from fitcheck.model.design import Design
from fitcheck.model.frame import Filling, Frame
from fitcheck.model.terms.term import Variable
from fitcheck.reading.column import Column

Columns = Mapping[Variable, Column]


@dataclass(frozen=True)
class Interval:
    estimate: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


@dataclass(frozen=True, eq=False)
class Averages:
    """Over the rows of a design, which are rows of `made`, within each of their `groups`."""

    estimate: Estimate
    made: Made
    filling: Filling
    design: Design
    groups: Ints

    def with_values(self, subject: Input, values: Floats | float) -> Columns:
        """The variables that follow an input, once it has these values."""
        column = replace(
            subject.column,
            values=np.broadcast_to(values, len(self.made.table)),
            clock=None,
            digits=None,
        )
        if subject.source.expression.operation != "column":
            return {subject.source: column}
        return remade(self.made, {subject.source.column: column}, subject.made)

    def frame_with(self, columns: Columns) -> Frame:
        frame = replace(self.design.frame, columns={**self.made.columns, **columns}, weights=None)
        return self.filling.filled(frame)

    def shift(self, columns: Columns) -> Floats:
        """For each group, how far its mean design row moves."""
        frame, plain = self.frame_with(columns), self.estimate.fit.qr.plain.design
        changed = {*columns, *(self.filling.markers.get(each) for each in columns)}
        monomials = [each for each in plain.blocks if not changed.isdisjoint(dict(each))]
        others = {variable for each in monomials for variable, _ in each} - columns.keys()
        groups, counts = self.groups, np.broadcast_to(1.0, len(frame))
        if not others and not any(each.values.strides[0] for each in columns.values()):
            frame = frame.take(self._firsts)  # all rows are alike
            groups, counts = groups[self._firsts], self.sizes
        design = plain.on(frame, [key for key in plain.levels if not changed.isdisjoint(key)])
        design = replace(design, coded={**self.design.coded, **design.coded})
        sums, shift = design.sums_by(groups, counts, monomials), np.zeros_like(self._sums)
        for block in (plain.blocks[each] for each in monomials):
            shift[:, block] = sums[:, block] - self._sums[:, block]
        return np.asarray(shift / self.sizes[:, None])

    def changes(self, shifts: Floats) -> Sequence[Interval | None]:
        """None where the data cannot tell that change from another."""
        fit = self.estimate.fit
        found = self._intervals(shifts @ fit.to_columns, np.zeros(len(shifts)))
        return [
            each if fit.can_tell(row) else None for each, row in zip(found, shifts, strict=True)
        ]

    def levels(self, shifts: Floats) -> Sequence[Interval]:
        """The mean predictions themselves."""
        fit, design = self.estimate.fit, self.design
        rows, rest = self._sums / self.sizes[:, None] + shifts, np.full(len(shifts), fit.qr.offset)
        for effects in design.effects:
            means = self._means(effects.values, effects.codes)
            rows, rest = rows - means, rest + means @ fit.triangle.from_design[:, -1] * fit.qr.scale
        return self._intervals(rows @ fit.to_columns, rest)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.groups).astype(float)

    @cached_property
    def _firsts(self) -> Ints:
        firsts = np.empty(len(self.sizes), np.intp)
        firsts[self.groups] = np.arange(len(self.groups))
        return firsts

    @cached_property
    def _sums(self) -> Floats:
        design, ones = replace(self.design, effects=()), np.broadcast_to(1.0, len(self.groups))
        return design.sums_by(self.groups, ones, design.blocks)

    def _means(self, values: Floats, codes: Ints) -> Floats:
        sums = [np.bincount(self.groups, column[codes]) for column in values.T]
        return np.asarray(np.column_stack(sums) / self.sizes[:, None])

    def _intervals(self, along: Floats, rest: Floats) -> list[Interval]:
        fit, covariance = self.estimate.fit, self.estimate.covariance
        estimates = along @ fit.effects * fit.qr.scale + rest
        errors = np.sqrt(covariance.variances(along.T)) * fit.qr.scale
        reach, found = float(stdtrit(covariance.df, (1 + CONFIDENCE) / 2)), []
        for b, se in zip(estimates.tolist(), errors.tolist(), strict=True):
            p = f_p_value((b / se) ** 2, 1, covariance.df) if se > 0 else None
            found.append(
                Interval(b, se, b - reach * se, b + reach * se, p) if se > 0 else Interval(b)
            )
        return found


def is_defined(columns: Columns, averages: Averages) -> bool:
    frame = averages.frame_with(columns)
    return all(np.isfinite(frame.of(variable)).all() for variable in columns)
