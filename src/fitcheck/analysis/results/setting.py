"""What every fitting command reports of its rows and its errors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fitcheck.analysis.results.result import NOT_IN_JSON, Result
from fitcheck.analysis.results.validation import TestRows
from fitcheck.analysis.study.selection import RowCounts
from fitcheck.analysis.study.study import Study


@dataclass(frozen=True)
class Setting(Result):
    """What was fitted, and on which rows."""

    source: str = field(metadata=NOT_IN_JSON)
    path: str | None = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    options: Mapping[str, Any] = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    """These two serve to repeat the run."""
    target: str
    weights: str | None
    intercept: bool
    where: tuple[str, ...]
    time: str | None
    cluster: str | None
    clusters: int | None
    series: str | None
    rows: RowCounts


@dataclass(frozen=True)
class Judged(Setting):
    """And how it was judged."""

    cv: str | int | None
    se: str
    lags: int | None
    test: TestRows | None
    periods: int = field(metadata=NOT_IN_JSON)
    """Of a panel with Driscoll and Kraay's errors."""
    held_out: int = field(metadata=NOT_IN_JSON)

    def unasked(self) -> Collection[str]:
        unasked = ["cp", "Model.coefficients"]
        if not self.cv:
            unasked.append("cv_r2")
        if not self.test:
            unasked += ["test_r2", "test_rmse", "test_mae"]
        return unasked


def setting_of(study: Study) -> dict[str, Any]:
    """The fields of `Setting`."""
    recipe, time = study.made.recipe, study.structure.time
    return {
        "source": study.made.table.name,
        "path": study.made.table.path,
        "options": study.options.given,
        "target": recipe.target.name,
        "weights": recipe.weights.name if recipe.weights else None,
        "intercept": study.qr.intercept,
        "where": tuple(each.name for each in recipe.filters),
        "time": time.name if time else None,
        "cluster": ",".join(each.name for each in recipe.clusters) or None,
        "clusters": min((int(c.max()) + 1 for c in study.structure.cluster_codes), default=None),
        "series": recipe.series.name if recipe.series else None,
        "rows": study.rows,
    }


def judged_by(study: Study, test: TestRows | None) -> dict[str, Any]:
    """The fields of `Judged`."""
    return setting_of(study) | {
        "cv": study.options.cv,
        "se": study.errors.kind,
        "lags": study.errors.lags if study.errors.kind == "hac" else None,
        "test": test,
        "periods": study.errors.group_count if study.errors.kind == "hac" else 0,
        "held_out": test.rows if test and study.options.holdout else 0,
    }
