"""A result for programs and spreadsheets, at full precision."""

import csv
import io
import json

from fitcheck.analysis.result import Result
from fitcheck.report.text import inert


def as_json(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"


def as_csv(result: Result) -> str:
    records = result.records()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(records[0])
    writer.writerows(map(_cell, record.values()) for record in records)
    return text.getvalue()


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = inert(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
