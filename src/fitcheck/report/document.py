"""What a report is made of. All text is plain: each format does its own escaping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from fitcheck.notes import Note
from fitcheck.report.text import MEANINGS

Tone = Literal["plain", "good", "bad", "warn", "quiet"]
Style = Literal["line", "dots", "guide", "best", "flag", "band", "spans", "curve", "cloud"]
Colour = Literal["blue", "orange", "green", "red", "purple", "sky", "grey"]
COLOURS: tuple[Colour, ...] = get_args(Colour)
_URGENT = {"likely_missing_code", "likely_leak", "not_exact", "no_better_than_chance"}


@dataclass(frozen=True)
class Field:
    """A column of a grid.

    On a narrow screen those with the highest `spare` go first, and `prose` moves below the grid.
    """

    heading: str
    cells: Sequence[str]
    numeric: bool = False
    spare: int = 0
    prose: bool = False


@dataclass(frozen=True)
class Grid:
    """A table of a report, with a tone and a mark such as ★ for each row."""

    title: str
    fields: Sequence[Field]
    marks: Sequence[str] = ()
    tones: Sequence[Tone] = ()
    caption: str = ""
    rule_before: int | None = None
    """The row at which a second part starts."""

    @property
    def all_fields(self) -> list[Field]:
        """The fields that hold anything, after the marks."""
        return [field for field in [Field("", self.marks), *self.fields] if any(field.cells)]

    @property
    def row_tones(self) -> Sequence[Tone]:
        plain: Tone = "plain"
        return self.tones or [plain] * len(self.fields[0].cells)

    @property
    def footnote(self) -> str:
        """For a document, whose readers did not run the command: the caption and a legend."""
        marks = [f"{mark} {MEANINGS[mark]}" for mark in dict.fromkeys(filter(None, self.marks))]
        return " ".join(filter(None, [self.caption, "; ".join(marks)]))


@dataclass(frozen=True)
class Code:
    """A command or a formula, never wrapped."""

    title: str
    text: str


@dataclass(frozen=True)
class Prose:
    """A list of sentences, over a quiet caption."""

    sentences: Sequence[str]
    caption: str
    title: str = ""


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
    ends: Sequence[float] = ()
    """A band reaches from y up to these, and spans from x across to them."""


@dataclass(frozen=True)
class Chart:
    """A chart. Ticks put words at positions of an axis."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_ticks: Sequence[tuple[float, str]] = ()
    y_ticks: Sequence[tuple[float, str]] = ()
    is_dated: bool = False
    """Whether x is in days since 1970."""


@dataclass(frozen=True)
class Report:
    """The answer, then its evidence. A terminal draws only the charts among the `blocks`."""

    subject: str
    answer: str
    blocks: Sequence[Grid | Code | Prose | Chart]
    notes: Sequence[Note]
    charts: Callable[[], Sequence[Chart]] = tuple
    """The charts for a picture or a page."""
    details: Sequence[Grid] = ()
    """Further blocks that only a document has."""
    for_paper: Grid | None = None
    """If there is one, LaTeX holds this grid alone."""
    closing: Code | None = None
    """The next command, which a terminal shows last."""
    origin: str = ""
    """The version and the command that made it."""

    @property
    def document_blocks(self) -> list[Grid | Code | Prose]:
        blocks = [*self.blocks, *self.details, self.closing]
        return [each for each in blocks if each and not isinstance(each, Chart)]

    @property
    def warnings(self) -> list[Note]:
        """The notes that put the answer itself in doubt, and so stand next to it."""
        return [note for note in self.notes if note.code in _URGENT]

    @property
    def remarks(self) -> list[Note]:
        return [note for note in self.notes if note.code not in _URGENT]
