"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from fitcheck.report.document import Code, Grid, Prose, Report
from fitcheck.report.text import inert

_SPECIAL = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+]|(?<=\d)[.)])(?= )")


def markdown(report: Report) -> str:
    parts = [f"### {_escaped(report.subject)}", f"**{_escaped(report.answer)}**"]
    for block in report.document_blocks:
        if block.title:
            parts.append(f"#### {_escaped(block.title)}")
        if isinstance(block, Grid):
            parts += [_table(block), _LIST_MARK.sub(r"\1\\\2", _escaped(block.footnote))]
        elif isinstance(block, Prose):
            parts += [_list(block.sentences), _escaped(block.caption)]
        else:
            parts.append(_code(block))
    parts.append(_list(note.message for note in report.notes))
    parts.append(_escaped(report.origin))
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    text = inert(text).replace("&", "&amp;").replace(">", "&gt;")
    return _SPECIAL.sub(r"\\\g<0>", re.sub(r"<(?!0\.0)", "&lt;", text))


def _list(texts: Iterable[str]) -> str:
    return "\n".join("- " + _LIST_MARK.sub(r"\1\\\2", _escaped(text)) for text in texts)


def _code(code: Code) -> str:
    return "\n".join(f"    {inert(line)}" for line in code.text.split("\n"))


def _table(table: Grid) -> str:
    columns = []
    for column in table.all_fields:
        heading, *cells = map(_escaped, [column.heading, *column.cells])
        width = max(3, *map(len, [heading, *cells]))
        rule = "-" * (width - 1) + (":" if column.numeric else "-")
        align = ">" if column.numeric else "<"
        columns.append([f"{cell:{align}{width}}" for cell in [heading, rule, *cells]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
