"""A table in the terminal. Text wraps and spare columns go, but no figure is ever cut."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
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
    yield from _row(layout, [column.heading for column, _ in layout], "dim", console)
    indent = 2 * _GAP + (1 + _GAP) * any(table.marks)
    for at, style in enumerate(_STYLES[tone] for tone in table.row_tones):
        yield from _row(layout, [column.cells[at] for column, _ in layout], style, console)
        under = _wrapped(prose.cells[at], max(width - indent, _NARROWEST), console) if prose else []
        yield from (Text.assemble(" " * indent, (line, style)) for line in under if line)


def _row(layout: Layout, cells: list[str], style: str, console: Console) -> Iterator[Text]:
    """One row at the layout's own width, whatever the console's. rich.table is much slower."""
    wrapped = [_wrapped(cell, own, console) for cell, (_, own) in zip(cells, layout, strict=True)]
    for parts in zip_longest(*wrapped, fillvalue=""):
        line = (" " * _GAP).join(
            " " * (width - cell_len(part)) + part if column.numeric else set_cell_size(part, width)
            for part, (column, width) in zip(parts, layout, strict=True)
        )
        yield Text.assemble(" " * _GAP, (line, style))


def _wrapped(cell: str, width: int, console: Console) -> list[str]:
    text = inert(cell)
    if cell_len(text) <= width:
        return [text]
    return [line.plain for line in Text(text).wrap(console, width, overflow="fold")]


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
