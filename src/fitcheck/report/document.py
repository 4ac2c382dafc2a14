"""What a report is made of. All text is plain: each format does its own escaping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from fitcheck.notes import Note

Tone = Literal["plain", "good", "bad", "warn", "quiet"]
Style = Literal["line", "dots", "bars", "guide", "best", "flag"]
Colour = Literal["blue", "orange", "green", "red", "purple", "sky", "grey"]
BAR_WIDTH = 0.28
_URGENT = {"likely_missing_code", "likely_total", "not_exact"}


@dataclass(frozen=True)
class Column:
    """A column of a table.

    On a narrow screen those with the highest `spare` go first, and `prose` moves under its row.
    """

    heading: str
    cells: Sequence[str]
    numeric: bool = False
    spare: int = 0
    prose: bool = False


@dataclass(frozen=True)
class Table:
    """Columns, with a tone and a mark such as ★ for each row."""

    title: str
    columns: Sequence[Column]
    marks: Sequence[str] = ()
    tones: Sequence[Tone] = ()

    @property
    def all_columns(self) -> list[Column]:
        """The columns that hold anything, after the marks."""
        return [column for column in [Column("", self.marks), *self.columns] if any(column.cells)]

    @property
    def row_tones(self) -> Sequence[Tone]:
        plain: Tone = "plain"
        return self.tones or [plain] * len(self.columns[0].cells)


@dataclass(frozen=True)
class Code:
    """A command or a formula, never wrapped."""

    title: str
    text: str


@dataclass(frozen=True)
class Series:
    """Points of a chart, and how to show them."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style
    colour: Colour
    texts: Sequence[str] = ()
    """Words for a picture to put over each point."""


@dataclass(frozen=True)
class Chart:
    """A chart. `x_ticks` puts words at positions of the x axis."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_ticks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True)
class Report:
    """The answer, then its evidence. A terminal draws only the charts among the `blocks`."""

    subject: str
    answer: str
    blocks: Sequence[Table | Code | Chart]
    notes: Sequence[Note]
    charts: Callable[[], Sequence[Chart]] = tuple
    """The charts for a picture or a page."""

    @property
    def warnings(self) -> list[Note]:
        """The notes that put the answer itself in doubt, and so stand next to it."""
        return [note for note in self.notes if note.code in _URGENT]

    @property
    def remarks(self) -> list[Note]:
        return [note for note in self.notes if note.code not in _URGENT]
