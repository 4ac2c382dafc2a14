"""The report of `columns`."""

from fitcheck.analysis.columns import ColumnSummary, Overview
from fitcheck.notes import counted, listed
from fitcheck.report.document import Field, Grid, Report
from fitcheck.report.text import shortened


def report(result: Overview) -> Report:
    found = result.columns
    table = Grid(
        "",
        [
            Field("Column", [column.name for column in found]),
            Field("Read as", [column.type for column in found]),
            Field("Missing", [f"{column.missing:,}" for column in found], numeric=True),
            Field("Values", [_values(column) for column in found], prose=True),
            Field("Feature", ["yes" if c.usable else f"no: {c.reason}" for c in found]),
        ],
        tones=["plain" if column.usable else "warn" for column in found],
    )
    usable = sum(column.usable for column in found)
    answer = (
        f"{usable:,} of {counted(len(found), 'column')} can be used in a model. "
        f"{result.rows.used:,} of {counted(result.rows.read, 'row')} have no gaps."
    )
    return Report(
        f"{result.source} · {counted(result.rows.read, 'row')}", answer, [table], result.notes
    )


def _values(column: ColumnSummary) -> str:
    if column.labels:
        return listed((shortened(label, 24) for label in column.labels), most=3)
    ends = [f"{end:.10g}" if isinstance(end, float) else end for end in (column.min, column.max)]
    return " to ".join(dict.fromkeys(filter(None, ends)))
