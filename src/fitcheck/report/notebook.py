"""A result as it shows itself in Python."""

from collections.abc import Callable
from typing import Any

from fitcheck.analysis.adjust import Adjustment
from fitcheck.analysis.columns import Overview
from fitcheck.analysis.compare import Comparison
from fitcheck.analysis.curve import Curve
from fitcheck.analysis.diagnose import Diagnosis
from fitcheck.analysis.explain import Explanation
from fitcheck.analysis.predict import Predictions
from fitcheck.analysis.results.result import Result
from fitcheck.analysis.score import Score
from fitcheck.analysis.search import Search
from fitcheck.report.document import Report
from fitcheck.report.formats.html import fragment
from fitcheck.report.formats.terminal import plain_text
from fitcheck.report.pages import (
    adjust,
    columns,
    compare,
    curve,
    diagnose,
    explain,
    predict,
    score,
    search,
)

_PAGES: dict[type[Result], Callable[[Any], Report]] = {
    Adjustment: adjust.report,
    Overview: columns.report,
    Comparison: compare.report,
    Curve: curve.report,
    Diagnosis: diagnose.report,
    Explanation: explain.report,
    Predictions: predict.report,
    Score: score.report,
    Search: search.report,
}


def as_html(result: Result) -> str:
    return fragment(_PAGES[type(result)](result))


def as_text(result: Result) -> str:
    return plain_text(_PAGES[type(result)](result)).rstrip()
