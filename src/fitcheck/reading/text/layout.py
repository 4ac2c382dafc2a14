"""Which rows of a text are data, and sound: not empty rows, comments, headers or footnotes."""

import re
from collections.abc import Iterator
from itertools import islice, tee

import numpy as np

from fitcheck.arrays import Ints, Mask, picked
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, counted, quoted
from fitcheck.reading.cells.kinds import is_figure, is_word
from fitcheck.reading.names import tidy
from fitcheck.reading.options import END, Lines, Settings, line_range
from fitcheck.reading.source import CLOSING_ROWS, left_out
from fitcheck.reading.text.body import Body, backslash_hint, unclosed_quote
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.scanner import Sort, scan, split_row

_MOST_LINES_IN_A_ROW, _MOST_ASKED = 1_000, 200
_MARKED = re.compile(r"[#*†‡©¹²³※] ?[^\W\d]{2}|[(\[]\w[)\]] |\(.* .*\)$|(?i:source|note)s?:")
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$|[^\x00-\x7f])")
_SENTENCE = re.compile(r".* .* .*|.*[。、].*")
_SPLIT_NUMBER = re.compile(r"(^|,)[^\w,]*\d{1,3},\d{3}(\.\d+)?,")


def data_rows(body: Body, header: Header, settings: Settings) -> tuple[Ints, list[Note]]:
    """Their positions, and notes on the others. Damage and a second table are errors."""
    is_read = ~settings.skip.mask(body.lines)
    is_guessed = is_read & ~settings.keep.mask(body.lines)
    sorts = body.records.sorts
    fillers = {
        "empty row": is_guessed & (sorts == Sort.EMPTY),
        "comment": is_guessed & _are_comments(body, header),
        "repeated header": is_guessed & (sorts == Sort.HEADER),
    }
    others = {kind: np.flatnonzero(mask) for kind, mask in fillers.items()}
    rows = np.flatnonzero(is_read & ~np.any(list(fillers.values()), axis=0))
    _check_bytes(body, rows)
    last = len(rows) - _count_footnotes(body, rows, header, settings.keep)
    rows, others["footnote"] = rows[:last], rows[last:]
    _check_one_table(
        body, header, settings.keep, rows, others["repeated header"], others["empty row"]
    )
    _check_swallowed_rows(body, rows, header, settings.keep)
    _check_commented_rows(body, rows, header, settings.keep)
    _check_widths(body, rows, header)
    found = sorted((int(each[0]), kind, len(each)) for kind, each in others.items() if len(each))
    return rows, [left_out(kind, n, int(body.lines[row]), body.text(row)) for row, kind, n in found]


def to_ends_of_rows(skip: Lines, lines: Iterator[str], header: Header) -> Lines:
    """A range that ends where a row of several lines starts takes in that whole row."""
    ranges, done = set(skip.ranges), 0
    for last in sorted({last for _, last in skip.ranges} - {END}):
        line, done = next(islice(lines, last - done - 1, None), ""), last
        if line.count('"') % 2:
            lines, ahead = tee(lines)
            text = [line, *islice(ahead, _MOST_LINES_IN_A_ROW)]
            rows = scan("".join([*text, "\n"]).encode(), header.delimiter)
            if len(rows.lines) and rows.sorts[0] != Sort.STRAY_QUOTE:
                count = int(rows.lines[0])
                if not _holds_rows("".join(text[:count]), header, rows.is_padded[0]):
                    ranges.add((last, last + count - 1))
    return Lines(tuple(sorted(ranges)))


def _are_comments(body: Body, header: Header) -> Mask:
    """They do not fit the table. Without a space after the #, figures show a damaged row."""
    is_ragged, sorts = body.records.fields != header.usual_width, body.records.sorts
    is_spaced = sorts == Sort.COMMENT
    are_few = 2 * np.count_nonzero(is_spaced & ~is_ragged) < np.count_nonzero(~is_ragged)
    found: Mask = is_spaced & (is_ragged | (are_few and 0 in header.figure_columns))
    for row in np.flatnonzero(is_ragged & (sorts == Sort.HASH)).tolist():
        first, *others = split_row(body.text(row), header.delimiter)
        found[row] = not (is_figure(first[1:]) or any(map(is_figure, others)))
    return found


def _check_commented_rows(body: Body, rows: Ints, header: Header, keep: Lines) -> None:
    """A # before a few whole rows may strike them out, or be part of their first cell."""
    sorts = picked(body.records.sorts, rows)
    marked = rows[(sorts == Sort.COMMENT) | (sorts == Sort.HASH)]
    if 2 * len(marked) >= len(rows):
        return
    labels = {cells[0] for cells in header.rows}

    def is_struck(row: int) -> bool:
        cell = split_row(body.text(row), header.delimiter)[0][1:]
        is_usual = is_figure(cell) if 0 in header.figure_columns else cell in labels
        return is_usual or bool(re.match(" (?!of )", cell))

    marked = marked[~keep.mask(body.lines[marked])]
    if found := list(filter(is_struck, marked[:_MOST_ASKED].tolist())):
        lines = ",".join(map(str, body.lines[found].tolist()))
        every = line_range(*body.lines[[found[0], marked[-1]]].tolist())
        raise FitcheckError(
            f"Line {body.lines[found[0]]} may be commented out: {quoted(body.text(found[0]))}.",
            f"Give --skip-lines {lines} to leave that out, or --keep-lines {every} if it is data.",
        )


def _check_one_table(
    body: Body, header: Header, keep: Lines, rows: Ints, headers: Ints, empty: Ints
) -> None:
    """A title over a repeated header, or under an empty row, opens another table."""

    def is_title(row: int) -> bool:
        filled = list(filter(None, split_row(body.text(row), header.delimiter)))
        return len(header.names) > 1 and len(filled) <= 1 and all(map(is_word, filled))

    # Files that were joined end to end have a row of data or a bare line above each header.
    above = [row for row in (headers[headers > 0] - 1).tolist() if body.text(row)]
    following = rows.searchsorted(empty)
    below = np.intersect1d(empty + 1, rows[following[following < len(rows) - 1]])
    is_double_spaced = 2 * len(below) >= len(body.lines) - 3 and len(body.lines) >= 4
    suspects = above if is_double_spaced else sorted([*above, *below.tolist()])
    suspects = [row for row in suspects if body.lines[row] not in keep]
    if (row := next(filter(is_title, suspects), None)) is not None:
        line, title = body.lines[row], body.text(row).strip(f"{header.delimiter} ")
        raise FitcheckError(
            f"Another table seems to start on line {line}: {quoted(title or body.text(row + 1))}.",
            f"Give --skip-lines {line}- for the first table alone, or only the lines between their "
            "rows to join the two.",
        )


def _count_footnotes(body: Body, rows: Ints, header: Header, keep: Lines) -> int:
    """How many of the last rows are prose."""
    closing, count = rows[-CLOSING_ROWS:].tolist(), 0
    while closing and (line := int(body.lines[closing[-1]])) not in keep:
        cells = split_row(body.text(closing.pop()), header.delimiter)
        set_apart = bool(closing) and line > body.lines[closing[-1]] + 1
        if not _is_footnote(cells, header, set_apart, body.is_cut_off and not count):
            break
        count += 1
    return count


def _is_footnote(cells: list[str], header: Header, set_apart: bool, cut_off: bool) -> bool:
    """A footnote opens with words, and does not have the shape of a row."""
    filled = list(filter(None, cells))
    if not filled or not is_word(filled[0]):
        return False
    among_figures = bool(cells[0]) and 0 in header.figure_columns
    ragged = not len(header.names) <= len(cells) <= max(len(header.cells), header.usual_width)
    if not (ragged or among_figures or len(filled) == 1):
        return False
    if _MARKED.match(filled[0]) or _MARKED.match(tidy(filled[0])):
        return True
    if cut_off and ragged and not (set_apart or among_figures):
        return False  # as likely a row of data that lost its end
    if _CAPTION.match(tidy(filled[0])):
        return True
    is_alone = len(filled) == 1 and (ragged or among_figures)
    is_prose = is_alone or set_apart or _SENTENCE.fullmatch(filled[0])
    return bool(is_prose) and len(header.names) > 1 and not any(map(is_figure, filled))


def _check_bytes(body: Body, rows: Ints) -> None:
    """Refuse a hole or a stray quote, after which no row can be trusted."""
    sorts = picked(body.records.sorts, rows)
    for row in rows[(sorts == Sort.HOLE) | (sorts == Sort.STRAY_QUOTE)][:1]:
        line = body.lines[row]
        if body.records.sorts[row] == Sort.STRAY_QUOTE:
            raise unclosed_quote(line, body.text(row))
        raise FitcheckError(
            f"The file is damaged on line {line}: it has NUL bytes where data may have been.",
            f"Get a whole copy. Or give --skip-lines {line}.",
        )


def _check_swallowed_rows(body: Body, rows: Ints, header: Header, keep: Lines) -> None:
    """Refuse a cell of several lines that is really the rows between two stray quotes."""
    for row in rows[picked(body.records.sorts, rows) == Sort.CROWDED].tolist():
        line, text, padded = int(body.lines[row]), body.text(row), body.records.is_padded[row]
        if line not in keep and _holds_rows(text, header, padded):
            problem = unclosed_quote(line, text)
            hint = f"{problem.hint} If those lines are one row, give --keep-lines {line}."
            raise FitcheckError(problem.problem, hint)


def _holds_rows(text: str, header: Header, padded: bool) -> bool:
    return sum(_is_row(part, header, padded) for part in text.splitlines()) > 1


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
        hint += f". Or give --skip-lines {line}, or {line}- if the table ends there."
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
