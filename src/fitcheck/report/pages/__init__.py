"""What each command's report says, whatever its format."""

from importlib import import_module

from fitcheck.analysis.results.result import Result
from fitcheck.report.document import Report


def report_of(result: Result) -> Report:
    """Each page is named after the module of its command."""
    command = type(result).__module__.rpartition(".")[2]
    report: Report = import_module(f"{__name__}.{command}").report(result)
    return report
