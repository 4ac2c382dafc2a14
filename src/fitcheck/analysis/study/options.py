"""What a user can say about how to shape the rows and how to fit."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

from fitcheck.errors import FitcheckError, one_of, whole_number
from fitcheck.model.covariance import ErrorKind
from fitcheck.notes import counted, quoted
from fitcheck.reading.options import ReadOptions, Settings, as_texts
from fitcheck.reading.table import Data

MAX_FOLDS = 1_000
MAX_LAGS = 10_000
_MOST_SERIES = 5
_CHOSEN_ERRORS: tuple[ErrorKind, ...] = ("classical", "hc1", "hc3", "hac")


class ShapeOptions(ReadOptions, total=False):
    """The options of every Python function that makes rows from a table."""

    define: str | Iterable[str] | dict[str, str] | None
    where: str | Iterable[str] | None
    time: str | None
    cluster: str | Iterable[str] | None
    series: str | Iterable[str] | None


class ModelOptions(ShapeOptions, total=False):
    """Those of every function that fits."""

    weights: str | None
    intercept: bool
    gaps: Literal["drop", "fill"] | None
    seed: int


class FitOptions(ModelOptions, total=False):
    """Those of every function that judges a fit."""

    cv: str | int | None
    test: Data | None
    holdout: str | int | float | None
    se: str | None
    lags: int | None
    robust: bool


@dataclass(frozen=True)
class Options:
    """All of those options, checked."""

    reading: Settings
    define: tuple[str, ...]
    where: tuple[str, ...]
    time: str | None
    cluster: tuple[str, ...]
    series: tuple[str, ...]
    weights: str | None
    intercept: bool
    gaps: str | None
    seed: int
    cv: Literal["loo"] | int | None
    test: Data | None
    holdout: float | None
    """A share below 1, or else a number of rows."""
    errors: ErrorKind
    lags: int | None
    given: Mapping[str, Any]
    """Those that bear on a fit, as JSON can hold them, to repeat in another run."""

    @property
    def texts(self) -> list[str]:
        """What was typed to name columns."""
        single = filter(None, [self.time, self.weights])
        return [*self.define, *self.where, *self.cluster, *self.series, *single]


def checked(options: Mapping[str, Any], allowed: Any = FitOptions) -> Options:
    """`allowed` is the TypedDict of the function that was called."""
    given: dict[str, Any] = dict(options)
    if unknown := sorted(given.keys() - allowed.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    if given.get("test") is not None and given.get("holdout") is not None:
        raise FitcheckError("--test and --holdout both name rows to test on.", "Give one.")
    lags = given.get("lags")
    return Options(
        reading=Settings.of(cast(ReadOptions, given)),
        define=_definitions(given.get("define")),
        where=as_texts(given.get("where")),
        time=_one_column("--time", given.get("time")),
        cluster=_columns("--cluster", given.get("cluster"), 2),
        series=_columns("--series", given.get("series"), _MOST_SERIES),
        weights=_one_column("--weights", given.get("weights")),
        intercept=bool(given.get("intercept", True)),
        gaps=one_of("--gaps", given.get("gaps"), ("drop", "fill")),
        seed=whole_number("--seed", given.get("seed", 0), 0),
        cv=_validation(given.get("cv")),
        test=given.get("test"),
        holdout=_holdout(given.get("holdout")),
        errors=_errors(given),
        lags=None if lags is None else whole_number("--lags", lags, 0, MAX_LAGS),
        given={
            key: _repeated(key, value)
            for key, value in given.items()
            if key not in ("cv", "test") and value is not None
        },
    )


def _repeated(key: str, value: object) -> object:
    if key == "define":
        return list(_definitions(value))
    if key == "skip_lines" or not np.isscalar(value):
        return list(as_texts(value))
    return value.item() if isinstance(value, np.generic) else value


def _definitions(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        return tuple(f"{name}={text}" for name, text in value.items())
    return as_texts(value)


def _one_column(option: str, value: object) -> str | None:
    return next(iter(_columns(option, value, 1)), None)


def _columns(option: str, value: object, most: int) -> tuple[str, ...]:
    if len(texts := tuple(dict.fromkeys(as_texts(value)))) > most:
        raise FitcheckError(
            f"{option} takes at most {counted(most, 'column')}, by name.",
            "If these are the values, add them to the table as a column.",
        )
    return texts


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


def _holdout(value: object) -> float | None:
    if value is None:
        return None
    match = re.fullmatch(r"([0-9]*\.?[0-9]+(?:e-[0-9]+)?) ?(%?)", str(value).strip())
    number = float(match[1]) if match else math.nan
    share = number / 100 if match and match[2] else number
    if 0 < share < 1:
        return share
    if match and not match[2] and number >= 1 and number % 1 == 0:
        return number
    raise FitcheckError(
        f"--holdout cannot be {quoted(str(value))}.", "Give a number of rows, or a share: 20%."
    )


def _errors(given: dict[str, Any]) -> ErrorKind:
    named = given.get("se")
    kind = one_of("--se", None if named is None else str(named).lower(), _CHOSEN_ERRORS)
    has_clusters = bool(as_texts(given.get("cluster")))
    if given.get("robust"):
        if kind not in (None, "hc3"):
            raise FitcheckError(f"--robust contradicts --se {kind}.", "Give one.")
        kind = "hc3"
    if has_clusters and kind not in (None, "classical"):
        raise FitcheckError(
            f"--cluster contradicts --se {kind}.",
            "Clustered errors are robust too: drop one. For lags alone, use --series.",
        )
    if given.get("lags") is not None and kind != "hac":
        raise FitcheckError("--lags is for Newey-West errors.", "Add --se hac.")
    return kind or ("cluster" if has_clusters else "classical")
