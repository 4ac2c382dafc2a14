"""The average change that goes with each input, and the adjusted mean of each label."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fitcheck.analysis.explanation.averages import Averages, is_defined
from fitcheck.analysis.explanation.inputs import ONE_PERCENT, Input, inputs_of
from fitcheck.analysis.results.estimate import Estimate
from fitcheck.analysis.results.models import Doubt
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model.fit import FIXED_LABELS
from fitcheck.model.terms.expression import LOG_BASES


@dataclass(frozen=True)
class Change:
    """`slope` is for one unit, or one unit of the log. `percent` is for a log target."""

    column: str
    per: str | None
    change: str
    estimate: float
    se: float | None
    low: float | None
    high: float | None
    p: float | None
    slope: float | None
    percent: float | None
    doubts: tuple[Doubt, ...]
    labels: tuple[str, ...] = field(metadata=NOT_IN_JSON, repr=False)
    """The reference and the other label, for a change between labels."""
    is_fixed: bool = field(metadata=NOT_IN_JSON, repr=False)
    """Whether those are among many."""


@dataclass(frozen=True)
class Mean:
    """The mean prediction, if every row had this label."""

    column: str
    per: str | None
    label: str
    estimate: float
    se: float | None
    low: float | None
    high: float | None


def averages_of(study: Study, estimate: Estimate, groups: Ints | None = None) -> Averages:
    groups = np.zeros(len(study.frame), np.intp) if groups is None else groups
    return Averages(estimate, study.made, study.filling, estimate.fit.qr.design, groups)


def average_changes(study: Study, estimate: Estimate) -> list[Change]:
    """For the charts of other commands. Features of many labels are left out."""
    averages, inputs = averages_of(study, estimate), inputs_of(study, estimate.fit, estimate.terms)
    few = (each for each in inputs if len(each.labels) < FIXED_LABELS)
    return [change for each in few for change in changes_of(each, averages, [None], ())[0]]


def changes_of(
    subject: Input, averages: Averages, groups: Sequence[str | None], doubts: tuple[Doubt, ...]
) -> tuple[list[Change], list[Mean]]:
    """Whatever the data cannot tell is left out."""

    def described(shifts: Floats, text: str, size: float | None, *labels: str) -> Iterator[Change]:
        for per, found in zip(groups, averages.changes(shifts), strict=True):
            if found:
                yield Change(
                    subject.name,
                    per,
                    text,
                    **vars(found),
                    slope=size and found.estimate / size,
                    percent=in_percent(averages, found.estimate),
                    doubts=doubts,
                    labels=labels,
                    is_fixed=len(subject.labels) >= FIXED_LABELS,
                )

    if not subject.labels:
        values, step = subject.column.values, subject.step
        moved = averages.with_values(subject, values + step if step else values * ONE_PERCENT)
        unit = " days" * (subject.column.kind == "date")
        text, size = (f"+{step:,.15g}{unit}", step) if step else ("+1%", math.log(ONE_PERCENT))
        return list(described(averages.shift(moved), text, size)) if is_defined(
            moved, averages
        ) else [], []
    shifts = {
        subject.column.label(value): averages.shift(averages.with_values(subject, value))
        for value in subject.labels
    }
    (first, base), *others = shifts.items()
    changes = [
        c
        for label, shift in others
        for c in described(shift - base, f"{first} → {label}", None, first, label)
    ]
    means = [
        Mean(subject.name, per, label, each.estimate, each.se, each.low, each.high)
        for label, shift in (shifts.items() if changes else ())
        for per, each in zip(groups, averages.levels(shift), strict=True)
    ]
    return changes, means


def in_percent(averages: Averages, change: float) -> float | None:
    base = LOG_BASES.get(averages.design.frame.target.expression.operation)
    with np.errstate(over="ignore"):
        percent = base and float(100 * np.expm1(change * math.log(base)))
    return percent if percent is not None and math.isfinite(percent) else None
