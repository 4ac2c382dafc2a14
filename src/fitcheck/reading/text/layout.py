"""Which rows of a text are data: not empty rows, comments, repeated headers or footnotes."""

import re

import numpy as np

from fitcheck.arrays import Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, quoted
from fitcheck.reading.cells.kinds import is_figure, is_word
from fitcheck.reading.names import tidy
from fitcheck.reading.options import Lines, Settings
from fitcheck.reading.source import CLOSING_ROWS, left_out
from fitcheck.reading.text import damage
from fitcheck.reading.text.body import Body
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.scanner import Sort, split_row

_MARKED = re.compile(r"[#*†‡©¹²³※] ?[^\W\d]{2}|[(\[]\w[)\]] |\(.* .*\)$|(?i:source|note)s?:")
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$|[^\x00-\x7f])")
_SENTENCE = re.compile(r".* .* .*|.*[。、].*")


def data_rows(body: Body, header: Header, settings: Settings) -> tuple[Ints, list[Note]]:
    """Their positions, and notes on the others. Damage and a second table are errors."""
    is_read = ~settings.skip.mask(body.lines)
    is_guessed = is_read & ~settings.keep.mask(body.lines)
    is_ragged = body.records.fields != header.usual_width
    sorts = body.records.sorts
    fillers = {
        "empty row": is_guessed & (sorts == Sort.EMPTY),
        "comment": is_guessed & (sorts == Sort.COMMENT) & is_ragged,
        "repeated header": is_guessed & (sorts == Sort.HEADER),
    }
    others = {kind: np.flatnonzero(mask) for kind, mask in fillers.items()}
    rows = np.flatnonzero(is_read & ~np.any(list(fillers.values()), axis=0))
    damage.check_bytes(body, rows)
    last = len(rows) - _count_footnotes(body, rows, header, settings.keep)
    rows, others["footnote"] = rows[:last], rows[last:]
    _check_one_table(
        body, header, settings.keep, rows, others["repeated header"], others["empty row"]
    )
    damage.check_rows(body, rows, header, settings.keep)
    found = sorted((int(each[0]), kind, len(each)) for kind, each in others.items() if len(each))
    return rows, [left_out(kind, n, int(body.lines[row]), body.text(row)) for row, kind, n in found]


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
            f"Give --skip-lines {line}- for the first table alone. To join the two, name only the "
            "lines between their rows.",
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
