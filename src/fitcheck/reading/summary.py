"""What one block holds in each column: its gaps, sum and range."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.reading.column import Column, Remarks, Where
from fitcheck.reading.labels import Labels
from fitcheck.reading.limits import MAX_LABELS, too_many_labels

_LENGTHS = range(2, 16)
_REPEATS = [
    *(f"{'9' * length}{end}" for length in _LENGTHS for end in ("", "8")),
    *(f"{'9' * whole}.{'9' * part}" for whole in _LENGTHS for part in range(1, 16 - whole)),
    *(digit * length for digit in "78" for length in _LENGTHS[1:]),
]
_CODES = {
    *(sign * float(text) for text in _REPEATS for sign in (1, -1)),
    *(-digit * 10.0**zeros for digit in range(1, 10) for zeros in _LENGTHS),
    *(-1, -9),
}


class Summary(NamedTuple):
    """`codes` counts the extremes that are spelled like codes for a gap, such as -200 or 9999.

    The range is that of the other values.
    """

    remarks: Remarks
    missing: int
    total: float = 0
    low: float = inf
    high: float = -inf
    codes: Mapping[float, int] = {}


def of_labels(column: Column, labels: Labels, remarks: Remarks) -> Summary:
    missing = int(np.count_nonzero(labels.codes < 0))
    if len(labels.keys) > MAX_LABELS:
        remarks = Remarks(problem=too_many_labels(column.name))
    return Summary(remarks, missing)


def of_figures(
    columns: Sequence[Column], values: Floats, remarks: Sequence[Remarks], where: Where
) -> Iterator[Summary]:
    """For columns of numbers or dates, which are the rows of `values`."""
    totals, lows = values.sum(axis=1), np.fmin.reduce(values, axis=1, initial=inf)
    figures = np.column_stack([totals, lows, np.fmax.reduce(values, axis=1, initial=-inf)])
    for at, (total, low, high) in enumerate(figures.tolist()):
        summary = Summary(remarks[at], 0, total, low, high)
        if low == -inf or high == inf:
            summary = _with_infinity(summary, columns[at], values[at], where)
        if not isfinite(total):
            present = values[at][np.isfinite(values[at])]
            missing = values.shape[1] - len(present)
            summary = summary._replace(missing=missing, total=float(present.sum()))
        if codes := _CODES & {summary.low, summary.high}:
            counts = {float(code): int(np.count_nonzero(values[at] == code)) for code in codes}
            summary = _ranging(summary, values[at][~np.isin(values[at], list(codes))])
            summary = summary._replace(codes=counts)
        yield summary


def _with_infinity(summary: Summary, column: Column, values: Floats, where: Where) -> Summary:
    row = int(np.isinf(values).argmax())
    problem = summary.remarks.problem or column.unreadable([str(values[row])], where(row))
    return _ranging(summary, values)._replace(remarks=summary.remarks._replace(problem=problem))


def _ranging(summary: Summary, values: Floats) -> Summary:
    finite = values[np.isfinite(values)]
    low, high = float(finite.min(initial=inf)), float(finite.max(initial=-inf))
    return summary._replace(low=low, high=high)
