"""A result as it shows itself in Python."""

import io

from rich.console import Console

from fitcheck.analysis.results.result import Result
from fitcheck.report.formats.html import fragment
from fitcheck.report.formats.terminal import show
from fitcheck.report.pages import report_of


def as_html(result: Result) -> str:
    return fragment(report_of(result))


def as_text(result: Result) -> str:
    text = io.StringIO()
    show(report_of(result), Console(file=text, width=100, color_system=None, force_jupyter=False))
    return text.getvalue().rstrip()
