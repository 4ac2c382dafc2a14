"""What is the adjusted R² for these figures?"""

import math
from dataclasses import dataclass
from typing import Any

from fitcheck import metrics
from fitcheck.analysis.results.result import Result, plain
from fitcheck.errors import FitcheckError, whole_number
from fitcheck.notes import Note, counted

_LOWEST_R2 = -1e100


@dataclass(frozen=True)
class Adjustment(Result):
    """An R², and what is left of it after the charge for its predictors."""

    r2: float
    n: int
    predictors: int
    adj_r2: float
    notes: tuple[Note, ...]

    def records(self) -> list[dict[str, Any]]:
        return [plain(self, ["notes"])]


def adjust(r2: float, rows: int, predictors: int) -> Adjustment:
    """Adjusted R² for a model with an intercept and this many other coefficients."""
    rows = whole_number("--rows", rows, 1)
    predictors = whole_number("--predictors", predictors, 0)
    if not _LOWEST_R2 < r2 <= 1:
        percent = math.isfinite(r2) and 1 < r2 <= 100
        hint = f"For {r2:g}%, give {r2 / 100:g}." if percent else "Give a number up to 1."
        raise FitcheckError(f"R² cannot be {r2:g}.", hint)
    adjusted = metrics.adjusted_r2(float(r2), rows, predictors)
    if adjusted is None:
        raise FitcheckError(
            f"Too few rows: {rows:,} for {counted(predictors, 'predictor')}.",
            f"Adjusted R² needs at least {predictors + 2:,} rows.",
        )
    negative = Note(
        "negative_adj_r2",
        "Below 0 is worse than using the mean: the predictors explain less than as many "
        "columns of noise would.",
    )
    return Adjustment(float(r2), rows, predictors, adjusted, (negative,) if adjusted < 0 else ())
