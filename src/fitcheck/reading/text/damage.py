"""Rows that do not fit the header, or that hold several rows or a hole."""

import re

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.notes import counted, quoted
from fitcheck.reading.cells.figures import is_word
from fitcheck.reading.lines import Lines
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.quotes import backslash_hint, unclosed_quote
from fitcheck.reading.text.records import Records, split_row

_SPLIT_NUMBER = re.compile(r"(^|,)[^\w,]*\d{1,3},\d{3}(\.\d+)?,")
_MOST_TRAILING = 16


def check_nul_bytes(records: Records) -> None:
    """A crash leaves runs of them in place of data. One at the end of a cell is only padding."""
    if b"\0" not in records.data:
        return
    ends_cell = re.escape(records.delimiter.encode()) + b'\n"'
    if hole := re.search(rb"\x00[^%s]" % ends_cell, records.data):
        line = records.lines[records.ends.searchsorted(hole.start(), "right")]
        raise FitcheckError(
            f"The file is damaged on line {line}: it has NUL bytes where data may have been.",
            f"Get a whole copy, or give --skip-lines {line}.",
        )


def check_swallowed_rows(records: Records, header: Header, keep: Lines) -> None:
    """Refuse a cell of several lines that is really the rows between two stray quotes."""
    positions = np.flatnonzero(records.is_multiline)
    for line, text in zip(records.lines[positions].tolist(), records.texts(positions), strict=True):
        if text.count(records.delimiter) < 2 * (header.usual_width - 1) or line in keep:
            continue
        if sum(_is_row(part, header, records.padded) for part in text.split("\n")) > 1:
            problem = unclosed_quote(line, text.encode())
            hint = f"{problem.hint} If those lines are one row, give --keep-lines {line}."
            raise FitcheckError(problem.problem, hint)


def _is_row(line: str, header: Header, padded: bool) -> bool:
    """In a file without spaces after its delimiters, those with one are prose."""
    line = line.replace('"', "")
    cells = split_row(line, header.delimiter)
    if len(cells) != header.usual_width or len(cells) == 1:
        return False
    if not padded and line.count(f"{header.delimiter} ") == len(cells) - 1:
        return False
    figures = [cells[position] for position in header.figure_columns if position < len(cells)]
    return 2 * sum(map(is_word, figures)) < max(len(figures), 1)


def check_widths(records: Records, header: Header) -> None:
    """Refuse a row that is cut short, or has more in it than the header has room for."""
    short = records.fields < len(header.names)
    extra = records.fields - len(header.cells)
    wider = records.fields > header.usual_width
    unusual = (extra > 0) & wider | (extra > _MOST_TRAILING)
    for back in range(1, min(extra.max(initial=0), _MOST_TRAILING) + 1):
        unusual |= (extra >= back) & (
            records.octets[records.ends - 1 - back] != ord(records.delimiter)
        )
    suspects = np.flatnonzero(short | unusual)
    for position, text in zip(suspects, records.texts(suspects), strict=True):
        line = records.lines[position]
        if short[position]:
            hint = "The row is cut short: complete it"
        elif _overflows(text, header, wider[position]):
            hint = f"Put quotes around any value that holds {records.delimiter!r}"
        else:
            continue
        hint += f", or give --skip-lines {line}, or {line}- if the table ends there."
        raise FitcheckError(
            f"Line {line} has {counted(int(records.fields[position]), 'field')}, but the header "
            f"on line {header.first_line} has {len(header.names):,}: {quoted(text)}.",
            backslash_hint(text.encode()) or hint,
        )


def _overflows(text: str, header: Header, wider: bool) -> bool:
    """Empty fields at the end are harmless, unless a bare 1,234 may have pushed them there."""
    cells = split_row(text, header.delimiter)
    pushed = wider and header.delimiter == "," and _SPLIT_NUMBER.search(text)
    return not cells or any(cells[len(header.cells) :]) or bool(pushed)
