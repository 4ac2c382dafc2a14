"""Finding the header and the delimiter in the first lines of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from fitcheck.errors import FitcheckError
from fitcheck.reading.names import fold
from fitcheck.reading.records import split_rows

SAMPLE_BYTES = 2**16
_SAMPLE_ROWS = 1_000
_DELIMITERS = "\t;|,"  # on a tie the comma loses, as it also occurs in numbers and names
_FULL = 0.8
_IN_NAME = re.compile(r"[\w.]")
_JOINT = "\x01"  # a row is folded in one call


@dataclass(frozen=True)
class Header:
    """The header row, and a sample of the rows under it."""

    delimiter: str
    cells: list[str]
    first_line: int
    last_line: int
    rows: list[list[str]]
    mentions: int

    @property
    def names(self) -> list[str]:
        return _trimmed(self.cells)

    @property
    def usual_width(self) -> int:
        return _usual_width(self.rows or [self.cells])


def find_header(text: str, delimiter: str | None, wanted: Sequence[str]) -> Header:
    """The first full line that holds the most of the names that the user typed."""
    typed = "\n".join(map(fold, wanted))
    marks = delimiter or [mark for mark in _DELIMITERS if mark in text] or ","
    headers = [header for mark in marks if (header := _header_under(mark, text, typed))]
    if not headers:
        raise FitcheckError("The file is empty.", "It needs a header line and rows of data.")
    return max(headers, key=lambda header: (header.mentions, _regularity(header)))


def _header_under(delimiter: str, text: str, typed: str) -> Header | None:
    numbered = list(islice(split_rows(text, delimiter), _SAMPLE_ROWS))
    filled = [at for at, (_, cells) in enumerate(numbered) if any(cells)]
    if not filled:
        return None
    rows = [numbered[at][1] for at in filled]
    width = _usual_width(rows[len(rows) // 2 :])
    most = max(_filled(row) for row in rows if len(row) == width)
    scores = [
        (_mentions(row, typed), _filled(row) >= _FULL * most and len(_trimmed(row)) <= width)
        for row in rows
    ]
    best = scores.index(max(scores))
    at = filled[best]
    first_line = numbered[at - 1][0] + 1 if at else 1
    last_line, cells, below = numbered[at][0], rows[best], rows[best + 1 :]
    if _has_row_names(cells, below, text.split("\n", last_line + 1)[last_line]):
        cells = ["", *cells]
    return Header(delimiter, cells, first_line, last_line, below, scores[best][0])


def _has_row_names(cells: list[str], below: list[list[str]], next_line: str) -> bool:
    """R's write.table opens each row with its quoted name, and gives those no heading."""
    wider = all(len(row) == len(cells) + 1 and row[-1] for row in below)
    return wider and next_line.startswith('"') and len({row[0] for row in below}) == len(below) > 1


def _mentions(cells: list[str], typed: str) -> int:
    """How many cells occur, whole, in what was typed. The 2 of x^2 is no name."""
    keys = map(str.strip, fold(_JOINT.join(cells)).split(_JOINT)) if typed else []
    present = {key for key in keys if key in typed}
    return sum(_is_whole(key, typed) for key in present if not re.fullmatch(r"\d{0,2}|\W", key))


def _is_whole(key: str, typed: str) -> bool:
    start = -1
    while (start := typed.find(key, start + 1)) >= 0:
        if not _IN_NAME.search(typed[start - 1 : start] + typed[start + len(key) :][:1]):
            return True
    return False


def _regularity(header: Header) -> tuple[bool, float]:
    width = header.usual_width
    regular = sum(len(row) == width for row in header.rows) + (len(header.cells) >= width - 1)
    return width > 1 and len(header.cells) > 1, regular / (len(header.rows) + header.first_line)


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _filled(cells: list[str]) -> int:
    """The cells with text, after the first: row names often come without a heading."""
    return sum(map(bool, cells[1:]))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]
