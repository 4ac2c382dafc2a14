"""A report as LaTeX to paste into a document that loads booktabs.

A tabular cannot break, so a long or wide grid is cut into several that fit an article's page.
Any text is spelled so that every engine compiles it with no other package.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from fitcheck.report.document import Code, Field, Grid, Prose, Report
from fitcheck.report.text import BEST, FLAG, inert

_PAGE_WIDTH, _PAGE_LINES = 72, 40
"""In digits and lines of the small type."""
_GAP = 2
_NARROWEST_TEXT = 14
_MATH = {
    "<": "<",
    ">": ">",
    "|": "|",
    "\\": r"\backslash",
    "~": r"\sim",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "±": r"\pm",
    "−": "-",
    "·": r"\cdot",
    "×": r"\times",
    "÷": r"\div",
    "→": r"\to",
    "√": r"\surd",
    "∞": r"\infty",
    "°": r"^\circ",
    "✓": r"\surd",
    "✗": r"\times",
    BEST: r"\star",
    FLAG: r"\dagger",
}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "ø": "o", "Ø": "O", "œ": "oe", "ł": "l", "Ł": "L"}
_PLAIN = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {character: f"${formula}$" for character, formula in _MATH.items()}
    | {character: f"{{\\{command}}}" for character, command in _LETTERS.items()}
    | {"^": r"\^{}", '"': "{''}", "’": "'", "–": "{--}", "£": r"\pounds{}", "€": r"\texteuro{}"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_STAND_IN_LENGTH = 9
_BREAK = r"\penalty9000{}"
"""Taken only where nothing else fits."""


def latex(report: Report) -> str:
    parts = [r"% Needs \usepackage{booktabs}"]
    if report.for_paper:
        parts += [*_grid(report.for_paper), f"% {inert(report.origin)}"]
        return "\n\n".join(parts) + "\n"
    parts.append(_paragraph(rf"\textbf{{{_text(report.subject)}}}\\ {_text(report.answer)}"))
    for block in report.document_blocks:
        if isinstance(block, Prose):
            parts += [*_list(block.sentences), _paragraph(_text(block.caption))]
        else:
            parts += _grid(block) if isinstance(block, Grid) else [_code(block)]
    parts += _list([note.message for note in report.notes])
    if report.origin:
        parts.append(_paragraph(rf"\footnotesize {_text(report.origin)}"))
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return escaped(text, longest_word=_PAGE_WIDTH / 2)


def _paragraph(content: str) -> str:
    return "\n".join([r"\begin{flushleft}", content, r"\end{flushleft}"])


def _list(texts: Sequence[str]) -> Iterator[str]:
    if items := [rf"\item {_text(text)}" for text in texts]:
        yield "\n".join([r"\begin{itemize}\raggedright", *items, r"\end{itemize}"])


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
        width = sum(_least(each) + _gap(each) for each in [*part, field])
        if len(part) > count and width > _PAGE_WIDTH:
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


def escaped(text: str, longest_word: float = math.inf) -> str:
    """A word that is longer may wrap anywhere."""
    words = []
    for word in unicodedata.normalize("NFC", inert(text)).split(" "):
        pieces = list(map(_character, word))
        if printed_length(word) > longest_word:
            size = 4 if word.isascii() else 1
            pieces[size:] = [
                _BREAK + "".join(pieces[i : i + size]) for i in range(size, len(word), size)
            ]
        words.append("".join(pieces))
    return re.sub(r"(?<!\{)-(?=-)", "-{}", " ".join(words))


def printed_length(text: str) -> float:
    """In digits, roughly and on the safe side."""
    return sum(map(_width_of, inert(text)))


def _width_of(character: str) -> float:
    if "U+" in _character(character):
        return _STAND_IN_LENGTH
    return 1.6 if character.isupper() or character in "mw%@&#" or character in _MATH else 1


def _character(character: str) -> str:
    if character in _PLAIN or character.isascii():
        return _PLAIN.get(character, character)
    kind, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKD", character)
    if kind.startswith(("<super>", "<sub>")):
        return f"\\text{'super' if 'super' in kind else 'sub'}script{{{escaped(plain)}}}"
    if len(plain) == 2 and plain[0].isascii() and plain[0].isalpha() and plain[1] in _ACCENTS:
        return f"\\{_ACCENTS[plain[1]]}{{{plain[0]}}}"
    if kind.startswith("<"):  # another form of something else, as the micro sign is of mu
        return escaped(plain)
    if greek := _greek(character):
        return greek
    # XeLaTeX and LuaLaTeX take it as it is, and pdfLaTeX shows its number.
    return rf"{{\ifdefined\Umathcode {character}\else[U+{ord(character):04X}]\fi}}"


def _greek(character: str) -> str | None:
    match = _GREEK.fullmatch(unicodedata.name(character, ""))
    if not match or not "\u0391" <= character <= "\u03c9":
        return None
    name = match[2].lower().replace("lamda", "lambda")
    if match[1] == "SMALL":
        return "$o$" if name == "omicron" else f"$\\{name}$"
    if name.title() in _GREEK_CAPITALS.split():
        return f"$\\{name.title()}$"
    return {"eta": "H", "rho": "P", "chi": "X"}.get(name, name[0].upper())  # they look Latin
