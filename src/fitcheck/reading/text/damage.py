"""Rows that do not fit the header, or that hold several rows or a hole."""

import re

from fitcheck.arrays import Ints, picked
from fitcheck.errors import FitcheckError
from fitcheck.notes import counted, quoted
from fitcheck.reading.cells.kinds import is_word
from fitcheck.reading.options import Lines
from fitcheck.reading.text.body import Body, backslash_hint, unclosed_quote
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.scanner import Sort, split_row

_SPLIT_NUMBER = re.compile(r"(^|,)[^\w,]*\d{1,3},\d{3}(\.\d+)?,")


def check_bytes(body: Body, rows: Ints) -> None:
    """Refuse a hole or a stray quote, after which no row can be trusted."""
    sorts = picked(body.records.sorts, rows)
    for row in rows[(sorts == Sort.HOLE) | (sorts == Sort.STRAY_QUOTE)][:1]:
        line = body.lines[row]
        if body.records.sorts[row] == Sort.STRAY_QUOTE:
            raise unclosed_quote(line, body.text(row))
        raise FitcheckError(
            f"The file is damaged on line {line}: it has NUL bytes where data may have been.",
            f"Get a whole copy, or give --skip-lines {line}.",
        )


def check_rows(body: Body, rows: Ints, header: Header, keep: Lines) -> None:
    _check_swallowed_rows(body, rows, header, keep)
    _check_widths(body, rows, header)


def _check_swallowed_rows(body: Body, rows: Ints, header: Header, keep: Lines) -> None:
    """Refuse a cell of several lines that is really the rows between two stray quotes."""
    for row in rows[picked(body.records.sorts, rows) == Sort.CROWDED].tolist():
        line, text, padded = int(body.lines[row]), body.text(row), body.records.is_padded[row]
        if (
            line not in keep
            and sum(_is_row(part, header, padded) for part in text.splitlines()) > 1
        ):
            problem = unclosed_quote(line, text)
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


def _check_widths(body: Body, rows: Ints, header: Header) -> None:
    """Refuse a row that is cut short, or has more in it than the header has room for."""
    fields = body.records.fields
    is_short, is_wider = fields < len(header.names), fields > header.usual_width
    extra = fields - len(header.cells)
    is_suspect = is_short | ((extra > 0) & is_wider) | (extra > body.records.trailing)
    for row in rows[picked(is_suspect, rows)].tolist():
        line, text = body.lines[row], body.text(row)
        if is_short[row]:
            hint = "The row is cut short: complete it"
        elif _overflows(text, header, is_wider[row]):
            hint = f"Put quotes around any value that holds {header.delimiter!r}"
        else:
            continue
        hint += f", or give --skip-lines {line}, or {line}- if the table ends there."
        raise FitcheckError(
            f"Line {line} has {counted(int(fields[row]), 'field')}, but the header "
            f"on line {header.first_line} has {len(header.names):,}: {quoted(text)}.",
            backslash_hint(text) or hint,
        )


def _overflows(text: str, header: Header, wider: bool) -> bool:
    """Empty fields at the end are harmless, unless a bare 1,234 may have pushed them there."""
    cells = split_row(text, header.delimiter)
    pushed = wider and header.delimiter == "," and _SPLIT_NUMBER.search(text)
    return not cells or any(cells[len(header.cells) :]) or bool(pushed)
