"""A result for programs and spreadsheets, at full precision."""

import csv
import io
import json
from collections.abc import Iterator

from fitcheck.analysis.results.result import Result
from fitcheck.report.text import inert

_FORMULA = ("=", "+", "-", "@")


def result_as(kind: str, result: Result) -> Iterator[str]:
    """As JSON or CSV."""
    if kind == "json":
        yield json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"
        return
    records = result.records()
    rows = ([_cell(value) for value in record.values()] for record in records)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([records[0], *rows] if records else [])
    yield text.getvalue()


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run it."""
    return text.lstrip().startswith(_FORMULA)


def safe_text(text: str) -> str:
    text = inert(text)
    return f"'{text}" if is_formula(text) else text


def _cell(value: object) -> object:
    return safe_text(value) if isinstance(value, str) else value
