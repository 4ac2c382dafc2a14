"""A test of the residuals, judged by its p and by the size of what it finds."""

from dataclasses import dataclass
from typing import Literal

from fitcheck.analysis.results.models import is_significant

Status = Literal["ok", "slight", "problem", "undefined"]
_FEWEST_SPARE_ROWS = 15


@dataclass(frozen=True)
class Check:
    """It is 'slight' if significant, but too small to matter."""

    statistic: float | None
    p: float | None
    status: Status
    message: str


@dataclass(frozen=True)
class Finding:
    """The words of one check."""

    fine: str
    found: str
    remedy: str

    def judged(
        self,
        statistic: float,
        p: float,
        is_large: bool,
        df_resid: int,
        decisive: float | None = None,
    ) -> Check:
        """`decisive` is the p to go by, if that is not the one shown."""
        statistic, p = float(statistic), float(p)
        if not is_significant(p if decisive is None else decisive):
            if df_resid < _FEWEST_SPARE_ROWS:
                return Check(statistic, p, "undefined", "Too few rows to tell.")
            return Check(statistic, p, "ok", f"{self.fine}.")
        if not is_large:
            return Check(statistic, p, "slight", f"{self.found}, but too little to matter.")
        return Check(statistic, p, "problem", f"{self.found}. {self.remedy}")


def undefined(reason: str) -> Check:
    return Check(None, None, "undefined", f"Cannot be tested: {reason}.")
