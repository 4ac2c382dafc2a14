"""A report as LaTeX to paste into a document that loads booktabs."""

import re

from fitcheck.report.document import Code, Column, Report, Table
from fitcheck.report.text import BEST, FLAG, inert

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"$^2$",
        "Δ": r"$\Delta$",
        "·": r"$\cdot$",
        "×": r"$\times$",
        "→": r"$\to$",
        "✓": r"$\surd$",
        "✗": r"$\times$",
        BEST: r"$\star$",
        FLAG: r"$\dagger$",
    }
)
_LONG = 30


def latex(report: Report) -> str:
    parts = [
        r"% Needs \usepackage{booktabs}",
        rf"\paragraph{{{_escaped(report.subject)}}} {_escaped(report.answer)}",
    ]
    for block in report.blocks:
        if isinstance(block, Table | Code):
            parts.append(_table(block) if isinstance(block, Table) else _code(block))
    if report.notes:
        items = (rf"\item {_escaped(note.message)}" for note in report.notes)
        parts.append("\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]))
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", inert(text).translate(_ESCAPES))


def _code(code: Code) -> str:
    lines = "\\\\\n".join(map(_escaped, code.text.split("\n")))
    return "\n".join([r"\begin{flushleft}\ttfamily", lines, r"\end{flushleft}"])


def _table(table: Table) -> str:
    columns = table.all_columns
    cells = (
        [_cell(column, text) for text in [column.heading, *column.cells]] for column in columns
    )
    heading, *rows = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
    title = [rf"\textbf{{{_escaped(table.title)}}}\par\nopagebreak\smallskip"] * bool(table.title)
    opening = rf"\begin{{tabular}}{{{''.join(map(_alignment, columns))}}}"
    body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([r"\begin{center}\small", *title, opening, *body, r"\end{center}"])


def _cell(column: Column, text: str) -> str:
    return re.sub("^-", "$-$", _escaped(text)) if column.numeric else _escaped(text)


def _alignment(column: Column) -> str:
    if column.numeric:
        return "r"
    return r"p{0.35\linewidth}" if max(map(len, column.cells)) > _LONG else "l"
