"""What a user can say about how to fit."""

from dataclasses import dataclass
from typing import Literal, cast

from fitcheck.analysis.checking import whole_number
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.options import ReadOptions, as_texts

MAX_FOLDS = 1_000


class FitOptions(ReadOptions, total=False):
    """The fitting and reading options, as every Python function that fits takes them."""

    weights: str | None
    intercept: bool
    cv: str | int | None
    seed: int


@dataclass(frozen=True)
class Fitting:
    """The fitting options, checked. `weights` holds a column's name, or nothing."""

    weights: tuple[str, ...]
    intercept: bool
    cv: Literal["loo"] | int | None
    seed: int

    @property
    def folds(self) -> int:
        return self.cv if isinstance(self.cv, int) else 1


def split_options(options: FitOptions) -> tuple[Fitting, ReadOptions]:
    reading = dict(options)
    fitting = Fitting(
        weights=as_texts(reading.pop("weights", None)),
        intercept=bool(reading.pop("intercept", True)),
        cv=_validation(reading.pop("cv", None)),
        seed=whole_number("--seed", reading.pop("seed", 0), 0),
    )
    if len(fitting.weights) > 1:
        raise FitcheckError("The weights are not a column's name.", "Add them as a column.")
    return fitting, cast(ReadOptions, reading)


def _validation(cv: object) -> Literal["loo"] | int | None:
    if cv is None:
        return None
    if (text := str(cv)).lower() == "loo":
        return "loo"
    if text.isdecimal() and len(text) < 9 and 2 <= int(text) <= MAX_FOLDS:
        return int(text)
    raise FitcheckError(
        f"--cv cannot be {quoted(text)}.", f"Give loo, or from 2 to {MAX_FOLDS:,} folds."
    )
