"""A report in the terminal."""

from collections.abc import Iterator
from itertools import chain

from rich.console import Console
from rich.text import Text

from fitcheck.notes import Note
from fitcheck.report.document import Chart, Code, Grid, Report
from fitcheck.report.formats.terminal_table import grid_lines
from fitcheck.report.text import inert

_WIDEST = 120
_NARROWEST = 12


def show(report: Report, console: Console) -> None:
    width = min(console.width, _WIDEST)
    sections = [
        _wrapped(report.subject, "dim", console, width),
        _wrapped(report.answer, "bold", console, width),
        [line for note in report.warnings for line in _bullet(note, "yellow", console, width)],
        *(list(_block(block, console, width)) for block in report.blocks),
        [line for note in report.remarks for line in _bullet(note, "", console, width)],
    ]
    for line in chain.from_iterable(sections):
        line.rstrip()
    paragraphs = (Text("\n").join(lines) for lines in sections if lines)
    console.print(Text("\n\n").join(paragraphs), soft_wrap=True)


def _wrapped(text: str, style: str, console: Console, width: int) -> list[Text]:
    return list(Text(inert(text), style).wrap(console, max(width, _NARROWEST)))


def _bullet(note: Note, style: str, console: Console, width: int) -> Iterator[Text]:
    for number, line in enumerate(_wrapped(note.message, style, console, width - 2)):
        yield Text.assemble(("  " if number else "• ", "dim"), line)


def _block(block: Grid | Code | Chart, console: Console, width: int) -> Iterator[Text]:
    if block.title:
        yield from _wrapped(block.title, "bold", console, width)
    if isinstance(block, Chart):
        from fitcheck.report.formats.terminal_chart import draw

        yield from draw(block, width)
    elif isinstance(block, Code):
        yield from (Text(f"  {inert(line)}", "cyan") for line in block.text.split("\n"))
    else:
        yield from grid_lines(block, console, width)
        if block.caption:
            lines = _wrapped(block.caption, "dim", console, width - 2)
            yield from (Text.assemble("  ", line) for line in lines)
