"""What is reported of a fitted model, and of each of its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.model import qr
from fitcheck.model.coefficients import Coefficient as Coefficient
from fitcheck.model.terms.lists import as_typed as as_typed
from fitcheck.tolerances import SAME_FIGURE

Verdict = Literal["flagged", "weak", "helps", "fragile", "redundant", "contained", "undefined"]
INTERCEPT = qr.INTERCEPT.name
SIGNIFICANCE = 0.05
NOTICEABLE = 0.01
"""As a share of the squared errors."""
STARS = {"*": SIGNIFICANCE, "**": 0.01, "***": 0.001}


@dataclass(frozen=True)
class Retry:
    """A whole run of one model, with its options as Python keywords."""

    target: str
    features: tuple[str, ...]
    options: Mapping[str, Any] = field(hash=False)


@dataclass(frozen=True)
class Doubt:
    """A reason not to act on a verdict, and the run that settles it, if any would."""

    code: str
    message: str
    try_: Retry | None = None


@dataclass(frozen=True)
class Effect:
    """A feature, against its own model without it.

    `f` is the partial F, which decides the flag, and `wald_f` the one behind `p`. `related` names
    what a redundant feature repeats, or the term that a contained one is in.
    """

    feature: str
    df: int
    delta_r2: float | None
    delta_adj_r2: float | None
    f: float | None
    wald_f: float | None
    p: float | None
    verdict: Verdict
    related: tuple[str, ...] = ()
    covered_by: str | None = None
    doubts: tuple[Doubt, ...] = ()

    @property
    def should_go(self) -> bool:
        return self.verdict == "flagged" and not self.doubts

    @property
    def is_kept(self) -> bool:
        return any(doubt.code == "kept" for doubt in self.doubts)


@dataclass(frozen=True)
class JointTest:
    """The flagged features of a model, all dropped at once."""

    df: int
    f: float | None
    wald_f: float | None
    p: float | None
    adj_r2_without: float | None
    drop_together: bool


@dataclass(frozen=True)
class Model:
    """One fitted model. A figure that is undefined is None."""

    name: str
    features: tuple[str, ...]
    df_model: int
    df_resid: int
    r2: float
    adj_r2: float | None
    r2_low: float | None
    r2_high: float | None
    rss: float
    rmse: float
    sigma: float | None
    aic: float | None
    bic: float | None
    f: float | None
    p: float | None
    flagged: tuple[str, ...]
    flagged_together: JointTest | None
    effects: tuple[Effect, ...]
    cv_r2: float | None = None
    cp: float | None = None
    wald_f: float | None = None
    aicc: float | None = None
    aicc_weight: float | None = None
    test_r2: float | None = None
    test_rmse: float | None = None
    test_mae: float | None = None
    within_r2: float | None = None
    coefficients: tuple[Coefficient, ...] = ()
    fixed_effects: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)
    """The features of many labels, which a table sums up in a line."""


@dataclass(frozen=True)
class Step:
    """What a model gains over a smaller one inside it."""

    df: int
    delta_r2: float
    delta_adj_r2: float | None
    f: float | None
    wald_f: float | None
    p: float | None


def lowers_adjusted_r2(f: float | None) -> bool:
    """Terms lower adjusted R² exactly when their partial F is below 1."""
    return f is not None and f < 1 - SAME_FIGURE


def is_significant(p: float | None) -> bool:
    return p is not None and p <= SIGNIFICANCE


def stars(p: float | None) -> str:
    return max((mark for mark, level in STARS.items() if p is not None and p < level), default="")
