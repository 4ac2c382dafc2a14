"""What one block holds in each column: its gaps, sum and range."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.cells.missing import CODES
from fitcheck.reading.column import Column, Findings, Where

_MOST_CODES = 8


class Texts(NamedTuple):
    """A block of a column of labels: each row's position among `distinct`, or -1 for no cell."""

    codes: Ints
    distinct: list[str]


class Summary(NamedTuple):
    """A block of a column of figures. Its range is without the `codes`."""

    findings: Findings
    missing: int
    total: float
    low: float
    high: float
    codes: Mapping[float, tuple[int, str]] = {}
    """The count and first place of each extreme that is spelled like a code for a gap."""


def summaries_of(
    columns: Sequence[Column], values: Floats, findings: Sequence[Findings], where: Where
) -> Iterator[Summary]:
    """For columns of numbers or dates, which are the rows of `values`."""
    totals = values.sum(axis=1).tolist()
    lows = np.fmin.reduce(values, axis=1, initial=inf).tolist()
    highs = np.fmax.reduce(values, axis=1, initial=-inf).tolist()
    for slot, found in enumerate(findings):
        summary = Summary(found, 0, totals[slot], lows[slot], highs[slot])
        if not isfinite(summary.total):
            summary = _with_gaps(summary, columns[slot], values[slot], where)
        if summary.low in CODES or summary.high in CODES:
            summary = _with_codes(summary, values[slot], where)
        yield summary


def _with_gaps(summary: Summary, column: Column, values: Floats, where: Where) -> Summary:
    present = values[np.isfinite(values)]
    if summary.low == -inf or summary.high == inf:
        row = int(np.isinf(values).argmax())
        problem = summary.findings.problem or column.unreadable([str(values[row])], where(row))
        summary = _ranging(summary, present)
        summary = summary._replace(findings=summary.findings._replace(problem=problem))
    return summary._replace(missing=len(values) - len(present), total=float(present.sum()))


def _with_codes(summary: Summary, values: Floats, where: Where) -> Summary:
    """Codes are peeled off the ends of the range, as 9999 may hide 9998."""
    codes: dict[float, tuple[int, str]] = {}
    rest = values[np.isfinite(values)]
    while len(codes) < _MOST_CODES and (found := CODES & {summary.low, summary.high}):
        code = min(found)
        is_code = values == code
        codes[code] = int(np.count_nonzero(is_code)), where(int(is_code.argmax()))
        rest = rest[rest != code]
        summary = _ranging(summary, rest)
    return summary._replace(codes=codes)


def _ranging(summary: Summary, values: Floats) -> Summary:
    return summary._replace(
        low=float(values.min(initial=inf)), high=float(values.max(initial=-inf))
    )
