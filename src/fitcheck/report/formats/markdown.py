"""A report as GitHub-flavoured Markdown."""

import re

from fitcheck.report.document import Code, Report, Table
from fitcheck.report.text import inert

_SPECIAL = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+]|(?<=\d)[.)])(?= )")


def markdown(report: Report) -> str:
    parts = [f"### {_escaped(report.subject)}", f"**{_escaped(report.answer)}**"]
    for block in report.blocks:
        if isinstance(block, Table | Code):
            parts += [f"#### {block.title}"] * bool(block.title)
            parts.append(_table(block) if isinstance(block, Table) else _code(block))
    notes = (_LIST_MARK.sub(r"\1\\\2", _escaped(note.message)) for note in report.notes)
    parts.append("\n".join(f"- {note}" for note in notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    text = inert(text).replace("&", "&amp;").replace(">", "&gt;")
    return _SPECIAL.sub(r"\\\g<0>", re.sub(r"<(?!0\.0)", "&lt;", text))


def _code(code: Code) -> str:
    return "\n".join(f"    {inert(line)}" for line in code.text.split("\n"))


def _table(table: Table) -> str:
    columns = []
    for column in table.all_columns:
        heading, *cells = map(_escaped, [column.heading, *column.cells])
        width = max(3, *map(len, [heading, *cells]))
        rule = "-" * (width - 1) + (":" if column.numeric else "-")
        align = ">" if column.numeric else "<"
        columns.append([f"{cell:{align}{width}}" for cell in [heading, rule, *cells]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
