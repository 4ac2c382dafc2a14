"""A table in the terminal. Text wraps and spare columns go, but no figure is ever cut."""

from collections.abc import Iterator, Sequence

import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from fitcheck.report.document import Column, Table
from fitcheck.report.text import inert

_STYLES = {"plain": "", "good": "bold green", "bad": "red", "warn": "yellow", "quiet": "dim"}
_GAP = 2
_NARROWEST, _COMFORTABLE, _PROSE = 8, 18, 26

Layout = list[tuple[Column, int]]


def table_lines(table: Table, console: Console, width: int) -> Iterator[Text]:
    layout = _fitted(table.all_columns, width - _GAP)
    cramped = (c for c, own in layout if c.prose and own < _PROSE and 1.5 * own < _natural(c))
    prose = next(cramped, None)
    if prose:
        layout = _fitted([c for c in table.all_columns if c is not prose], width - _GAP)
    yield from _lines(layout, [([column.heading for column, _ in layout], "dim")], console)
    styles = [_STYLES[tone] for tone in table.row_tones]
    rows = [([column.cells[at] for column, _ in layout], style) for at, style in enumerate(styles)]
    if not prose:
        yield from _lines(layout, rows, console)
        return
    indent = 2 * _GAP + (1 + _GAP) * any(table.marks)
    for row, text in zip(rows, prose.cells, strict=True):
        yield from _lines(layout, [row], console)
        for line in Text(inert(text), row[1]).wrap(console, max(width - indent, _NARROWEST)):
            yield from [Text(" " * indent) + line] * bool(line)


def _lines(layout: Layout, rows: list[tuple[list[str], str]], console: Console) -> Iterator[Text]:
    """The rows at the layout's own width, whatever the console's."""
    grid = rich.table.Table.grid(padding=(0, _GAP, 0, 0))
    for column, width in layout:
        grid.add_column(justify="right" if column.numeric else "left", width=width, overflow="fold")
    for cells, style in rows:
        grid.add_row(*(Text(inert(cell), style) for cell in cells))
    options = console.options.update_width(sum(width + _GAP for _, width in layout))
    for segments in console.render_lines(grid, options):
        yield Text.assemble(" " * _GAP, *((part.text, part.style or "") for part in segments))


def _fitted(columns: Sequence[Column], room: int) -> Layout:
    """The columns that fit, each with its width."""

    def capped(layout: Layout, cap: int) -> Layout:
        return [(column, width if column.numeric else min(width, cap)) for column, width in layout]

    def fits(layout: Layout) -> bool:
        return sum(width + _GAP for _, width in layout) - _GAP <= room

    kept = [(column, _natural(column)) for column in columns]
    while not fits(capped(kept, _COMFORTABLE)) and (spare := max(c.spare for c, _ in kept)):
        kept = [(column, width) for column, width in kept if column.spare != spare]
    layouts = (capped(kept, cap) for cap in range(room, _NARROWEST, -1))
    return next(filter(fits, layouts), capped(kept, _NARROWEST))


def _natural(column: Column) -> int:
    return max(cell_len(inert(cell)) for cell in [column.heading, *column.cells])
