"""Finding the header and the delimiter in the first lines of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise, takewhile

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.kinds import are_figures, is_figure, is_word, typical_columns
from fitcheck.reading.names import caseless
from fitcheck.reading.text.scanner import split_rows

SAMPLE_BYTES = 2**16
_SAMPLE_ROWS = 1_000
_DELIMITERS = "\t;|,"  # on a tie the comma loses, as it also occurs in numbers and names
_FULL = 0.8
_IN_NAME = re.compile(r"[\w.]")
_JOINT = "\x01"  # a row is made caseless in one call
_YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Header:
    """The header row, and a sample of the rows under it. `mentions` counts the wanted names."""

    delimiter: str
    cells: list[str]
    names: list[str]
    first_line: int
    last_line: int
    rows: list[list[str]]
    mentions: int

    @cached_property
    def usual_width(self) -> int:
        return _usual_width(self.rows or [self.cells])

    @cached_property
    def figure_columns(self) -> list[int]:
        columns = typical_columns(self.rows)
        return [position for position, cells in enumerate(columns) if are_figures(cells)]


def find_header(text: str, delimiter: str | None, wanted: Sequence[str]) -> Header:
    """The first full line that holds the most of the names that the user typed.

    One with the first of them beats all others, or the labels in a filter could outvote it.
    """
    typed = "\n".join(map(caseless, wanted))
    marks = delimiter or [mark for mark in _DELIMITERS if mark in text] or ","
    headers = [header for mark in marks if (header := _header_under(mark, text, typed))]
    if not headers:
        raise FitcheckError("The file is empty.", "It needs a header line and rows of data.")
    best = max(headers, key=lambda header: (header.mentions, _regularity(header)))
    if not delimiter and (aligned := _aligned(text, typed, best)):
        return aligned
    if not delimiter and len(best.cells) == 1 and _has_decimal_commas(best):
        return find_header(text, ";", wanted)
    return best


def without_header(text: str, delimiter: str | None) -> Header:
    """Blank names above the first line that is as wide as the table, and no title."""
    found = find_header(text, delimiter, [])
    mark, width = found.delimiter, found.usual_width
    before = 0
    rows: list[list[str]] = []
    for line, cells in _numbered_rows(text, mark):
        is_title = len(cells) != width or (width > 1 and not any(map(is_figure, cells)))
        if rows or not (_is_comment(cells) or (is_title and line < found.last_line)):
            rows.append(cells)
        else:
            before = line
    blank = [""] * max(len(_trimmed(row)) for row in rows if len(row) == width)
    return Header(mark, [""] * width, blank, before + 1, before, list(filter(any, rows)), 0)


def check_is_header(header: Header) -> None:
    """Refuse a first row that is like the rows below it, or a comment that may not fit them."""
    if header.delimiter == " " and header.cells[0] == "#" and not _numbers_the_rows(header):
        raise FitcheckError(
            f"Line {header.first_line} is a comment, and does not have one word for each of the "
            f"{header.usual_width} columns.",
            "Give --no-header --delimiter space, which names the columns 'column 1' and so on. "
            f"If # is the first name, give --keep-lines {header.first_line}.",
        )
    columns = typical_columns(header.rows)
    tops = {
        position: header.cells[position]
        for position in header.figure_columns
        if position < len(header.cells)
    }
    if any(map(is_word, tops.values())) or _are_series_names(list(tops.values())):
        return
    if any(
        is_figure(top) and not _is_unlike(top, columns[position]) for position, top in tops.items()
    ):
        raise FitcheckError(
            f"Line {header.first_line} looks like data, and not like a header: "
            f"{quoted(header.delimiter.join(header.cells))}.",
            "Give --no-header, which names the columns 'column 1' and so on. If these are the "
            f"names, give --keep-lines {header.first_line}.",
        )


def _has_decimal_commas(header: Header) -> bool:
    """Under a single name, 2,5 is one number."""
    rows = [",".join(row) for row in header.rows if len(row) > 1]
    is_split = bool(rows) and all(re.fullmatch(r"-?[\d.]+,\d+", row) for row in rows)
    return header.delimiter == "," and is_split


def _numbers_the_rows(header: Header) -> bool:
    firsts = [row[0] for row in header.rows[:3]]
    return header.first_line == 1 and firsts in (["0", "1", "2"], ["1", "2", "3"])


def _are_series_names(cells: list[str]) -> bool:
    """Years in order, or the 0, 1, 2 that pandas writes."""
    cells = list(filter(None, cells))
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if all(number in _YEARS for number in numbers):
        return min(steps) > 0 or max(steps) < 0
    return steps == {1} and (numbers[0] == 0 or len(numbers) > 3)


def _is_unlike(top: str, below: Sequence[str]) -> bool:
    return dates.looks_like_date(top) and not any(map(dates.looks_like_date, below))


def _aligned(text: str, typed: str, other: Header) -> Header | None:
    """Columns between runs of spaces and tabs, if only they make a table with those names."""
    is_regular = all(len(row) == len(other.cells) for row in other.rows)
    if other.usual_width > 1 and (other.delimiter != "\t" or is_regular):
        return None
    header = _header_under(" ", text, typed)
    if not header or header.mentions < other.mentions:
        return None
    is_named = header.mentions >= min(other.mentions + 1, 2)
    if not is_named and len(header.figure_columns) < 3:  # two may be a date and its time
        return None
    rows = header.rows[is_named:]  # the first may hold only some units
    return header if all(len(_trimmed(row)) == len(header.names) for row in rows) else None


def _numbered_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    return list(islice(split_rows(text, delimiter), _SAMPLE_ROWS))


def _header_under(delimiter: str, text: str, typed: str) -> Header | None:
    numbered = _numbered_rows(text, delimiter)
    filled = [number for number, (_, cells) in enumerate(numbered) if any(cells)]
    if not filled:
        return None
    rows = [numbered[number][1] for number in filled]
    table = _without_comments(rows)
    width = _usual_width(table[len(table) // 2 :])
    most = max(_filled(row) for row in rows if len(row) == width)
    scores = [
        (
            (mentions := _mentions(row, typed)) and _mentions(row, typed.partition("\n")[0]) > 0,
            mentions,
            _filled(row) >= _FULL * most and len(_trimmed(row)) <= width,
        )
        for row in (_uncommented(row, width, typed) for row in rows)
    ]
    comments = len(list(takewhile(lambda row: row[0] == "#", rows)))
    turn = [*reversed(range(comments)), *range(comments, len(rows))]  # names close a run of them
    best = max(turn, key=scores.__getitem__)
    first_line = numbered[filled[best] - 1][0] + 1 if filled[best] else 1
    last_line, below = numbered[filled[best]][0], _without_comments(rows[best + 1 :])
    cells = _uncommented(rows[best], width, typed)
    header = Header(
        delimiter, cells, _trimmed(cells), first_line, last_line, below, scores[best][1]
    )
    if _has_row_names(cells, below, text.split("\n", last_line + 1)[last_line]):
        return replace(header, cells=["", *cells], names=["", *header.names])
    return header


def _is_comment(cells: list[str]) -> bool:
    return cells[:1] == ["#"] or "".join(cells[:1]).startswith("# ")


def _without_comments(rows: list[list[str]]) -> list[list[str]]:
    """Unless they are nearly all that there is, as under the labels # 1, # 2 and # 3."""
    others = [row for row in rows if not _is_comment(row)]
    return others if sum(len(row) > 1 for row in others) > 2 else rows


def _uncommented(cells: list[str], width: int, typed: str) -> list[str]:
    """The row without the # that NumPy puts before a header. '# of rooms' is a name, if typed."""
    first, *others = cells
    if first == "#":
        return others if len(_trimmed(cells)) == width + 1 else cells
    if first.startswith("#") and not _mentions([first], typed) and _mentions([first[1:]], typed):
        return [first[1:].strip(), *others]
    return cells


def _has_row_names(cells: list[str], below: list[list[str]], next_line: str) -> bool:
    """R's write.table opens each row with its quoted name, and gives those no heading."""
    wider = all(len(row) == len(cells) + 1 and row[-1] for row in below)
    return wider and next_line.startswith('"') and len({row[0] for row in below}) == len(below) > 1


def _mentions(cells: list[str], typed: str) -> int:
    """How many cells occur, whole, in what was typed. The 2 of x^2 is no name."""
    keys = map(str.strip, caseless(_JOINT.join(cells)).split(_JOINT)) if typed else []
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
    return cells[: max((number for number, cell in enumerate(cells, 1) if cell), default=0)]
