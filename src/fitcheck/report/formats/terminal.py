"""A report in the terminal. Text wraps and spare columns go, but no figure is ever cut."""

from collections.abc import Iterator, Sequence
from itertools import chain

import rich.table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from fitcheck.report.document import Chart, Code, Column, Report, Table
from fitcheck.report.text import inert

_STYLES = {"plain": "", "good": "bold green", "bad": "red", "warn": "yellow", "quiet": "dim"}
_GAP = 2
_WIDEST = 120
_COMFORTABLE = 18
_NARROWEST = 12


def show(report: Report, console: Console) -> None:
    width = min(console.width, _WIDEST)
    sections = [
        _wrapped(report.subject, "dim", console, width),
        _wrapped(report.answer, "bold", console, width),
        *(list(_block(block, console, width)) for block in report.blocks),
        [line for note in report.notes for line in _bullet(note.message, console, width)],
    ]
    for line in chain.from_iterable(sections):
        line.rstrip()
    paragraphs = (Text("\n").join(lines) for lines in sections if lines)
    console.print(Text("\n\n").join(paragraphs), soft_wrap=True)


def _wrapped(text: str, style: str, console: Console, width: int) -> list[Text]:
    return list(Text(inert(text), style).wrap(console, max(width, _NARROWEST)))


def _bullet(text: str, console: Console, width: int) -> Iterator[Text]:
    for at, line in enumerate(_wrapped(text, "", console, width - 2)):
        yield Text.assemble(("  " if at else "• ", "dim"), line)


def _block(block: Table | Code | Chart, console: Console, width: int) -> Iterator[Text]:
    if block.title:
        yield from _wrapped(block.title, "bold", console, width)
    if isinstance(block, Chart):
        from fitcheck.report.formats.terminal_chart import draw

        yield from draw(block, width)
    elif isinstance(block, Code):
        yield from (Text(f"  {inert(line)}", "cyan") for line in block.text.split("\n"))
    else:
        yield from _table(block, console, width)


def _table(table: Table, console: Console, width: int) -> Iterator[Text]:
    columns, widths = _fitted(table.all_columns, width - _GAP)
    grid = rich.table.Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="dim")
    for column, own in zip(columns, widths, strict=True):
        justify: rich.console.JustifyMethod = "right" if column.numeric else "left"
        grid.add_column(Text(column.heading), justify=justify, width=own, overflow="fold")
    for tone, *cells in zip(table.row_tones, *(column.cells for column in columns), strict=True):
        grid.add_row(*(Text(inert(cell), _STYLES[tone]) for cell in cells))
    return _lines(Padding(grid, (0, 0, 0, _GAP)), console, sum(widths) + _GAP * (len(widths) + 1))


def _lines(renderable: RenderableType, console: Console, width: int) -> Iterator[Text]:
    """Rendered at its own width, whatever the console's."""
    for segments in console.render_lines(renderable, console.options.update_width(width)):
        yield Text.assemble(*((segment.text, segment.style or "") for segment in segments))


def _fitted(columns: Sequence[Column], room: int) -> tuple[list[Column], list[int]]:
    """The columns that fit, and their widths."""
    natural = {
        id(column): max(cell_len(inert(cell)) for cell in [column.heading, *column.cells])
        for column in columns
    }

    def widths(kept: Sequence[Column], cap: int) -> list[int]:
        return [natural[id(c)] if c.numeric else min(natural[id(c)], cap) for c in kept]

    def fits(kept: Sequence[Column], cap: int) -> bool:
        return sum(widths(kept, cap)) + _GAP * (len(kept) - 1) <= room

    kept = list(columns)
    while not fits(kept, _COMFORTABLE) and (spare := max(column.spare for column in kept)):
        kept = [column for column in kept if column.spare != spare]
    cap = next((cap for cap in range(room, 8, -1) if fits(kept, cap)), 8)
    return kept, widths(kept, cap)
