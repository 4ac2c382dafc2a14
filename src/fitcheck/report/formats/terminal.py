"""A report in the terminal. rich lays a grid out; this decides what fits, so no figure is cut."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fitcheck.notes import Note
from fitcheck.report.document import Chart, Code, Field, Grid, Prose, Report, Tone
from fitcheck.report.text import inert

_WIDEST, _FILE_WIDTH = 120, 100
_NARROWEST = 12
MOST_ROWS = 500
_STYLES = {"plain": "", "good": "bold green", "bad": "red", "warn": "yellow", "quiet": "dim"}
_GAP = 2
_COMFORTABLE = 22
_NARROWEST_FIELD = 8


def plain_text(report: Report) -> str:
    text = io.StringIO()
    show(report, Console(file=text, width=_FILE_WIDTH, color_system=None, force_jupyter=False))
    return text.getvalue()


def show(report: Report, console: Console | None = None) -> None:
    console = console or Console()
    width = min(console.width, _WIDEST)

    def bullets(notes: Sequence[Note], style: str) -> list[Text]:
        return [line for note in notes for line in _bullet(note.message, style, console, width)]

    sections = [
        _wrapped(report.subject, "dim", console, width),
        _wrapped(report.answer, "bold", console, width),
        bullets(report.warnings, "yellow"),
        *(list(_block(block, console, width)) for block in report.blocks),
        bullets(report.remarks, ""),
        list(_block(report.closing, console, width)) if report.closing else [],
    ]
    for line in chain.from_iterable(sections):
        line.rstrip()
    paragraphs = (Text("\n").join(lines) for lines in sections if lines)
    console.print(Text("\n\n").join(paragraphs), soft_wrap=True)


def _wrapped(text: str, style: str, console: Console, width: int) -> list[Text]:
    return list(Text(inert(text), style).wrap(console, max(width, _NARROWEST)))


def _bullet(text: str, style: str, console: Console, width: int) -> Iterator[Text]:
    for number, line in enumerate(_wrapped(text, style, console, width - 2)):
        yield Text.assemble(("  " if number else "• ", "dim"), line)


def _block(block: Grid | Code | Prose | Chart, console: Console, width: int) -> Iterator[Text]:
    if block.title:
        yield from _wrapped(block.title, "bold", console, width)
    if isinstance(block, Chart):
        from fitcheck.report.formats.terminal_chart import draw

        yield from draw(block, width)
    elif isinstance(block, Prose):
        yield from (line for each in block.sentences for line in _bullet(each, "", console, width))
        if block.sentences:
            yield Text()
        yield from _wrapped(block.caption, "dim", console, width)
    elif isinstance(block, Code):
        yield from (Text(f"  {inert(line)}", "cyan") for line in block.text.split("\n"))
    else:
        yield from _grid_lines(block, console, width)
        if block.caption:
            lines = _wrapped(block.caption, "dim", console, width - 2)
            yield from (Text.assemble("  ", line) for line in lines)


def _grid_lines(grid: Grid, console: Console, width: int) -> Iterator[Text]:
    fields = [replace(field, cells=field.cells[:MOST_ROWS]) for field in grid.all_fields]
    for part in _parts(fields, width):
        yield from _laid_out(part, grid.row_tones, console, width)
    if (more := len(grid.row_tones) - MOST_ROWS) > 0:
        yield Text(f"  and {more:,} more rows: -o FILE.md has all", "dim")


def _parts(fields: list[Field], width: int) -> Iterator[list[Field]]:
    """The fields that fit. Those that are needed and do not fit follow, beside the same keys."""
    kept = fields
    while not _fits(kept, width) and (spare := max(field.spare for field in kept)):
        kept = [field for field in kept if field.spare != spare]
    first = next(place for place, field in enumerate(kept) if field.heading)
    keys, rest = kept[: first + 1], kept[first + 1 :]
    if _fits(kept, width) or not rest:
        yield kept
        return
    part = list(keys)
    for field in sorted(rest, key=lambda field: field.prose):
        if len(part) > len(keys) and (field.prose or not _fits([*part, field], width)):
            yield part
            part = list(keys)
        part.append(field)
    yield part


def _fits(fields: Sequence[Field], width: int) -> bool:
    return sum(_least_width(field) + _GAP for field in fields) <= width


def _natural_width(field: Field) -> int:
    return max(cell_len(inert(cell)) for cell in [field.heading, *field.cells])


def _least_width(field: Field) -> int:
    """Figures and single words stay whole, and other text gets room to be read."""
    natural = _natural_width(field)
    if field.numeric or natural <= _COMFORTABLE:
        return natural
    words = (word for cell in [field.heading, *field.cells] for word in inert(cell).split())
    return max(_COMFORTABLE, *map(cell_len, words))


def _laid_out(
    fields: Sequence[Field], tones: Sequence[Tone], console: Console, width: int
) -> Iterator[Text]:
    table = Table(box=None, padding=(0, 0, 0, _GAP), header_style="dim")
    widths = _widths(fields, width)
    for field, field_width in zip(fields, widths, strict=True):
        heading = Text(inert(field.heading))
        table.add_column(
            heading,
            width=field_width,
            justify="right" if field.numeric else "left",
            overflow="fold",
        )
    for tone, *cells in zip(tones, *(field.cells for field in fields), strict=False):
        table.add_row(*(Text(inert(cell)) for cell in cells), style=_STYLES[tone])
    options = console.options.update(width=sum(widths) + _GAP * len(widths))
    for line in console.render_lines(table, options, pad=False):
        yield Text.assemble(*((segment.text, segment.style or "") for segment in line))


def _widths(fields: Sequence[Field], width: int) -> list[int]:
    """Each field's least width. Text takes up whatever room is left over, or lacking."""
    widths = list(map(_least_width, fields))
    room = width - sum(widths) - _GAP * len(fields)
    texts = [place for place, field in enumerate(fields) if not field.numeric]
    for place in sorted(
        texts, key=lambda place: (fields[place].prose == (room > 0), -widths[place])
    ):
        chosen = min(_natural_width(fields[place]), max(widths[place] + room, _NARROWEST_FIELD))
        room -= chosen - widths[place]
        widths[place] = chosen
    return widths
