"""A report as LaTeX to paste into a document that loads booktabs.

A tabular cannot break, so a long or wide grid is cut into several that fit an article's page.
"""

import math
import re
from collections.abc import Iterator, Sequence

from fitcheck.report.document import Code, Field, Grid, Report
from fitcheck.report.formats.latex_text import escaped, printed_length
from fitcheck.report.text import inert

_PAGE_WIDTH, _PAGE_LINES = 72, 40
"""In digits and lines of the small type."""
_GAP = 2
_NARROWEST_TEXT = 14


def latex(report: Report) -> str:
    parts = [r"% Needs \usepackage{booktabs}"]
    if report.for_paper:
        parts += [*_grid(report.for_paper), f"% {inert(report.origin)}"]
        return "\n\n".join(parts) + "\n"
    parts.append(_paragraph(rf"\textbf{{{_text(report.subject)}}}\\ {_text(report.answer)}"))
    for block in report.document_blocks:
        parts += _grid(block) if isinstance(block, Grid) else [_code(block)]
    if report.notes:
        items = (rf"\item {_text(note.message)}" for note in report.notes)
        parts.append("\n".join([r"\begin{itemize}\raggedright", *items, r"\end{itemize}"]))
    if report.origin:
        parts.append(_paragraph(rf"\footnotesize {_text(report.origin)}"))
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return escaped(text, longest_word=_PAGE_WIDTH / 2)


def _paragraph(content: str) -> str:
    return "\n".join([r"\begin{flushleft}", content, r"\end{flushleft}"])


def _code(code: Code) -> str:
    return _paragraph(r"\ttfamily " + "\\\\\n".join(map(_text, code.text.split("\n"))))


def _grid(grid: Grid) -> Iterator[str]:
    title = [rf"\textbf{{{_text(grid.title)}}}\par\nopagebreak\smallskip"] if grid.title else []
    tabulars = [
        _tabular(fields, widths, rows, grid.rule_before)
        for fields in _side_parts(grid.all_fields)
        for widths in [_widths(fields)]
        for rows in _pages(fields, widths)
    ]
    footnote = [rf"\par\nopagebreak\smallskip{{\footnotesize {_text(grid.footnote)}\par}}"]
    for number, tabular in enumerate(tabulars, 1):
        closing = footnote if grid.footnote and number == len(tabulars) else []
        opening = r"\begin{center}\small\setlength{\tabcolsep}{4pt}"
        yield "\n".join([opening, *title, tabular, *closing, r"\end{center}"])


def _natural(field: Field) -> float:
    """A heading over figures may wrap."""
    heading = printed_length(field.heading)
    heading = min(heading, _NARROWEST_TEXT) if field.numeric else heading
    return max(heading, *map(printed_length, field.cells), 1)


def _has_stars(field: Field) -> bool:
    return field.numeric and any(cell.endswith("*") for cell in field.cells)


def _gap(field: Field) -> int:
    return 2 * _GAP if _has_stars(field) else _GAP


def _least(field: Field) -> float:
    return _natural(field) if field.numeric else min(_natural(field), _NARROWEST_TEXT)


def _side_parts(fields: list[Field]) -> Iterator[list[Field]]:
    """As many fields at a time as fit, each time after the marks and the first field."""
    count = 1 if fields[0].heading else 2
    part = fields[:count]
    for field in fields[count:]:
        if (
            len(part) > count
            and sum(_least(each) + _gap(each) for each in [*part, field]) > _PAGE_WIDTH
        ):
            yield part
            part = fields[:count]
        part = [*part, field]
    yield part


def _widths(fields: Sequence[Field]) -> list[float]:
    """Text shares the room that is left, the shortest first."""
    widths = list(map(_least, fields))
    room = _PAGE_WIDTH - sum(widths) - sum(map(_gap, fields))
    for place in sorted(range(len(fields)), key=lambda place: _natural(fields[place])):
        more = max(min(_natural(fields[place]) - widths[place], room), 0)
        widths[place] += more
        room -= more
    return widths


def _pages(fields: Sequence[Field], widths: Sequence[float]) -> Iterator[range]:
    """Rows for one page at a time. One that has no key of its own stays with the row above."""
    start, lines, count = 0, 0, len(fields[0].cells)
    for row in range(count):
        cells = [field.cells[row] for field in fields]
        height = max(
            math.ceil(printed_length(cell) / width)
            for cell, width in zip(cells, widths, strict=True)
        )
        has_key = any(cell for cell, field in zip(cells, fields, strict=True) if not field.numeric)
        if lines and lines + height > _PAGE_LINES and has_key:
            yield range(start, row)
            start, lines = row, 0
        lines += max(height, 1)
    yield range(start, count)


def _tabular(
    fields: Sequence[Field], widths: Sequence[float], rows: range, rule_before: int | None
) -> str:
    pairs = list(zip(fields, widths, strict=True))
    alignment = "".join(_alignment(field, width) for field, width in pairs)
    headings = " & ".join(_heading(field, width) for field, width in pairs)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", rf"{headings} \\", r"\midrule"]
    for row in rows:
        if row == rule_before and row != rows.start:
            lines.append(r"\midrule")
        lines.append(" & ".join(_cell(field, width, row) for field, width in pairs) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _length(width: float) -> str:
    return rf"{width / _PAGE_WIDTH:.3f}\linewidth"


def _alignment(field: Field, width: float) -> str:
    if field.numeric:
        return r"r@{\hspace{1.8em}}" if _has_stars(field) else "r"
    return "l" if width >= _natural(field) else f"p{{{_length(width)}}}"


def _heading(field: Field, width: float) -> str:
    text = escaped(field.heading, width)
    if field.numeric and printed_length(field.heading) > width:
        return rf"\parbox[b]{{{_length(width)}}}{{\raggedleft {text}}}"
    return text


def _cell(field: Field, width: float, row: int) -> str:
    text = field.cells[row]
    if field.numeric:
        figure = text.rstrip("*)")  # what follows hangs out, so that the digits line up
        after = re.sub(r"\*+", r"$^{\g<0>}$", text[len(figure) :])
        return re.sub("^-", "$-$", escaped(figure)) + (rf"\rlap{{{after}}}" if after else "")
    if width >= _natural(field):
        return escaped(text)
    if len(text) > (longest := int(width * (_PAGE_LINES - 10))):  # it would not fit on any page
        text = f"{text[:longest]}..."
    return rf"\parbox[t]{{\hsize}}{{\raggedright {escaped(text, width)}\strut}}"
