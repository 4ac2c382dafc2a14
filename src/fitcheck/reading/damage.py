"""Rows that do not fit the header."""

import re

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.notes import counted, quoted
from fitcheck.reading.header import Header
from fitcheck.reading.records import Records, split_row

_SPLIT_NUMBER = re.compile(r"(^|,)[^\w,]*\d{1,3},\d{3}(\.\d+)?,")
_MOST_TRAILING = 16


def check_widths(rows: Records, header: Header) -> None:
    """Refuse a row that is cut short, or has more in it than the header has room for."""
    short = rows.fields < len(header.names)
    extra = rows.fields - len(header.cells)
    unusual = (extra > 0) & (rows.fields > header.usual_width) | (extra > _MOST_TRAILING)
    ends = rows.ends
    for back in range(1, min(extra.max(initial=0), _MOST_TRAILING) + 1):
        unusual |= (extra >= back) & (rows.octets[ends - 1 - back] != ord(rows.delimiter))
    suspects = np.flatnonzero(short | unusual)
    for at, text in zip(suspects, rows.texts(suspects), strict=True):
        if short[at]:
            hint = "The row is cut short: complete it or remove it."
        elif _overflows(text, header, wider=rows.fields[at] > header.usual_width):
            hint = f"Put quotes around any value that holds {rows.delimiter!r}."
        else:
            continue
        raise FitcheckError(
            f"Line {rows.lines[at]} has {counted(int(rows.fields[at]), 'field')}, but the header "
            f"on line {header.first_line} has {len(header.names):,}: {quoted(text)}.",
            hint,
        )


def _overflows(text: str, header: Header, wider: bool) -> bool:
    """Empty fields at the end are harmless, unless a bare 1,234 may have pushed them there."""
    cells = split_row(text, header.delimiter)
    pushed = wider and header.delimiter == "," and _SPLIT_NUMBER.search(text)
    return not cells or any(cells[len(header.cells) :]) or bool(pushed)
