"""Prose under the table."""

import re

from fitcheck.reading.cells.figures import is_figure, is_word
from fitcheck.reading.lines import Lines
from fitcheck.reading.names import tidy
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.records import Records

_MARKED = re.compile(r"[#*†‡©¹²³※] ?[^\W\d]{2}|[(\[]\w[)\]] |\(.* .*\)$|(?i:source|note)s?:")
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$|[^\x00-\x7f])")
_SENTENCE = re.compile(r".* .* .*|.*[。、].*")


def count_footnotes(closing: Records, header: Header, keep: Lines, cut_off: bool) -> int:
    """How many of the last rows are footnotes. `cut_off`: the file has no final line end."""
    rows, count = closing.rows(), 0
    while rows and rows[-1].line not in keep:
        line, cells = rows.pop()
        set_apart = bool(rows) and line > rows[-1].line + 1
        if not _is_footnote(cells, header, set_apart, cut_off and not count):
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
