"""What the cells of a column leave open: questions that stop a run, and remarks that do not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from fitcheck.arrays import extremes
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.gaps import CODES, missing_among_numbers
from fitcheck.reading.cells.shapes import Texts, shape_of
from fitcheck.reading.column import LABELS_LOOKED_AT, LEADING_ZEROS, Column, Places
from fitcheck.reading.text.decoding import UNDECODED, undecodable

_STRADDLE_YEARS = 80
_MOST_FIGURE_LABELS = 100
_MOST_CODES = _MOST_GAPS = 8
_FEWEST_ROWS, _ROWS_FOR_SHORT_CODE = 3, 20
_RARE = 0.05
_FEW_LABELS = 5
_ROWS_PER_LABEL = 4
_MOST_COMPARED = 100


def unreadable(
    column: Column, words: Sequence[str], among: str, places: Places | None = None, row: int = 0
) -> FitcheckError:
    """For cells that are no figures, the first of which is in this row."""
    text, name, decimal = words[0], quoted(column.name), column.reading.decimal
    place = places.of(row) if places else "some rows"
    if UNDECODED in text:
        return undecodable(column.name, place)
    cell = f"Column {name} has {quoted(text)} on {place}"
    options = " ".join(f"--missing {quoted(word)}" for word in words[:_MOST_GAPS])
    options += " and so on" if len(words) > _MOST_GAPS else ""
    hint = f"Correct it, or give {options} for a gap, or --categorical {name} for labels."
    if places:
        hint += f" If that is no row of this table, give --skip-lines {places.lines[row]}."
    other = numbers.OTHER_MARK[decimal]
    if among == "numbers" and other in text and numbers.style_of(shape_of(text), other):
        # The other mark would only move the error to the cells that show this one.
        problem = f"{cell}, but the decimal mark of the file is '{decimal}'."
        return FitcheckError(problem, f"{hint} Any --decimal must fit all of its numbers.")
    return FitcheckError(f"{cell}, among {among}.", hint)


def way_to_numbers(column: Column) -> str:
    """The hint for a column that an option or its leading zeros made labels, or else ''."""
    if LEADING_ZEROS in column.how:
        return f"Its leading zeros mark codes: give --verbatim {quoted(column.name)} for numbers."
    return "Leave it out of --categorical." if column.reading.kind == "labels" else ""


def about_encoding(column: Column, texts: Texts, places: Places) -> FitcheckError | None:
    is_garbled = pc.match_substring(texts.encoded.dictionary, UNDECODED)
    if (code := pc.index(is_garbled, True).as_py()) < 0:
        return None
    return undecodable(column.name, places.of(pc.index(texts.encoded.indices, code).as_py()))


def about_styles(
    column: Column, cells: Mapping[numbers.Style, str], word_unit: str
) -> FitcheckError | None:
    """`cells` describes the first cell of each style."""
    by_unit: dict[str, str] = {}
    for style, cell in cells.items():
        by_unit.setdefault(style.unit, cell)
    if by_unit.keys().isdisjoint({"%", word_unit} - {""}):
        by_unit.pop("", None)  # a bare number can stand among dollars, but not among kilograms
    if len(by_unit) > 1:
        return _mixed_units(column, *list(by_unit.values())[:2])
    if column.reading.verbatim or not cells:
        return None
    low, high = column.range
    # Beside 1 and 2, 3B is a code: a quantity would pass through thousands and millions.
    by_size = {numbers.MAGNITUDES.get(style.magnitude, 1): cell for style, cell in cells.items()}
    sizes = sorted(by_size)
    if len(sizes) == 2 and sizes[0] == 1 and sizes[1] > 1e6 and high % 1e9 == 0:
        return _mixed_units(column, by_size[1], by_size[sizes[1]])
    graded = next((cell for style, cell in cells.items() if style.closing_minus), None)
    if graded and 0 < high < 10 and low > -10 and np.nansum(column.values) % 1 == 0:
        return _labels_or_numbers(column, f"{graded}, which may be a grade or a negative number")
    return None


def about_other_unit(first: Column, new: Column) -> FitcheckError | None:
    """Bare numbers fit any unit. But a spreadsheet keeps 28% as 0.28, and text is read as 28."""
    units, bare = {first.unit, new.unit}, new if first.unit else first
    is_share = units == {"", "%"} and not bare.is_whole and np.nanmedian(np.abs(bare.values)) <= 1
    if len(units) == 1 or ("" in units and not is_share):
        return None
    usual, other = (quoted(each.unit) if each.unit else "fractions" for each in (first, new))
    return FitcheckError(
        f"Column {quoted(first.name)} is in {usual}, but is given here in {other}.",
        f"Write this in {usual} too.",
    )


def about_tick_lists(column: Column) -> FitcheckError | None:
    """1,2 is two ticked answers if every such cell is a rising pair of the single ones."""
    low, high = column.range
    if column.kind != "number" or column.reading.verbatim or low < 0 or high >= 10:
        return None
    values = set(np.unique(column.values[np.isfinite(column.values)]).tolist())
    pairs = [(int(value), round(value % 1 * 10, 6)) for value in sorted(values) if value % 1]
    if not pairs or all(second == 5 for _, second in pairs):
        return None
    if all(first < second and {first, second} <= values for first, second in pairs):
        cell = f"'{pairs[0][0]},{pairs[0][1]:g}'"
        return _labels_or_numbers(column, f"{cell}, which may be two answers or a fraction")
    return None


def open_decimal_mark(name: str, cell: str, place: str, mark: str) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(name)} has {quoted(cell)} on {place}, and nothing in the file shows "
        f"whether '{mark}' marks thousands or decimals.",
        "Name the decimal mark: --decimal '.' or --decimal ','.",
    )


def open_date_order(column: Column, cell: str, place: str, orders: Sequence[str]) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(column.name)} has {quoted(cell)} on {place}, and none of its dates shows "
        "the order of day, month and year.",
        f"Give {listed((f'--dates {order}' for order in orders), last='or')}. If they are codes, "
        f"give --categorical {quoted(column.name)}.",
    )


def about_century(column: Column, has_short_years: bool) -> FitcheckError | None:
    low, high = column.range
    if not has_short_years or high - low <= _STRADDLE_YEARS * 365:
        return None
    first = dates.FIRST_SHORT_YEAR
    return FitcheckError(
        f"Column {quoted(column.name)} has two-digit years from both ends of {first} to "
        f"{first + 99}, so some are likely of another century.",
        f"Write the years with four digits, or give --categorical {quoted(column.name)} for codes.",
    )


def about_labels(column: Column) -> FitcheckError | None:
    """Whether what a model would take as labels is really a quantity."""
    names, reading = column.labels[:LABELS_LOOKED_AT], column.reading
    if reading.kind or reading.verbatim or reading.has_own_labels:
        return None
    rows = dict(zip(names, column.label_counts, strict=False))
    figures = {name for name in names if name[-1].isdecimal() and numbers.is_number(name)}
    words = [name for name in names if name not in figures and not missing_among_numbers(name)]
    more_rows = sum(map(rows.__getitem__, figures)) > sum(map(rows.__getitem__, words))
    if len(figures) > len(words) or more_rows:
        return unreadable(column, words or names, "numbers")
    if cells := _in_different_units(names):
        return _mixed_units(column, *map(quoted, cells))
    if len(names) >= _MOST_FIGURE_LABELS and all(re.match(r"\W*\d", name) for name in names):
        name = quoted(column.name)
        return FitcheckError(
            f"Column {name} looks like a quantity, such as {quoted(names[0])}, but can only be "
            f"read as {len(column.labels):,} labels.",
            f"Write it as plain numbers, or give --categorical {name} if they are labels.",
        )
    return None


def far_codes(column: Column, places: Places) -> Iterator[tuple[float, FitcheckError]]:
    """Values such as 9999, far outside all the rest, and the question that each raises."""
    codes = frozenset(column.reading.as_saved(CODES).tolist())
    if column.kind != "number" or column.reading.verbatim or codes.isdisjoint(column.range):
        return
    counts: dict[float, int] = {}
    rest, (low, high) = column.values[~np.isnan(column.values)], column.range
    while len(counts) < _MOST_CODES and (found := codes & {low, high}):  # 9999 may hide 9998
        is_code = rest == min(found)
        counts[min(found)], rest = int(np.count_nonzero(is_code)), rest[~is_code]
        low, high = extremes(rest)
    name = quoted(column.name)
    for code, count in sorted(counts.items(), key=lambda item: -item[1]):
        if len(rest) >= _FEWEST_ROWS and _is_far(code, count, low, high, len(rest)):
            place = places.of(int((column.values == code).argmax()))
            more = f" and in {counted(count - 1, 'other row')}" if count > 1 else ""
            value = column.label(code)
            problem = (
                f"Column {name} has {value} on {place}{more}, far from its other values, "
                f"{low:g} to {high:g}."
            )
            hint = (
                f"Give --missing {value} if that marks a gap, or --verbatim {name} if it is a "
                "real value."
            )
            yield code, FitcheckError(problem, hint)


def _is_far(code: float, count: int, low: float, high: float, others: int) -> bool:
    spread, distance = high - low, max(low - code, code - high)
    if not spread > 0:
        return False
    if count == 1 and (code % 100 == 0 or abs(code) <= 9):  # -200 and -1 tell only when repeated
        return False
    if count == 1 and abs(code) < 100:
        return distance > 3 * spread and others >= _ROWS_FOR_SHORT_CODE
    is_only_negative = code < -9 and low >= 0
    return distance > spread or is_only_negative


def _in_different_units(labels: Sequence[str]) -> tuple[str, str] | None:
    """Two such cells, if these labels are quantities such as 17 kmpl and 26 km/kg.

    In '1 poor, 2 fair' each word has its own number, and '1 room, 2 rooms' has one unit.
    """
    by_unit = defaultdict(list)
    for label in labels:
        if (style := numbers.any_style_of(shape_of(label))) and style.is_word:
            by_unit[style.unit.casefold().removesuffix("s")].append(label)
    count = sum(map(len, by_unit.values()))
    if len(by_unit) < 2 or count < max(0.9 * len(labels), 2 * len(by_unit)):
        return None
    first, second, *_ = by_unit.values()
    return first[0], second[0]


def _mixed_units(column: Column, first: str, second: str) -> FitcheckError:
    name = quoted(column.name)
    return FitcheckError(
        f"Column {name} mixes units: {first} and {second}.",
        f"Write the whole column in one unit, or give --categorical {name} for labels.",
    )


def _labels_or_numbers(column: Column, doubt: str) -> FitcheckError:
    name = quoted(column.name)
    return FitcheckError(
        f"Column {name} has {doubt}.",
        f"Give --categorical {name} for labels, or --verbatim {name} for numbers.",
    )


def reading_notes(columns: Sequence[Column]) -> list[Note]:
    """One note for each reading that was chosen."""
    readings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in columns:
        for reading in column.how:
            readings[reading].append(column.name)
    notes = [Note(code, f"Read {listed(names)} {how}.") for (code, how), names in readings.items()]
    if any(column.kind == "number" and column.reading.decimal == "," for column in columns):
        notes.insert(0, Note("decimal_comma", "Read commas as decimal marks."))
    return notes


def label_notes(column: Column) -> Iterator[Note]:
    """For a column of labels that a model takes."""
    names, reading = column.labels, column.reading
    if merged := sorted(f"{quoted(one)} as {quoted(other)}" for one, other in column.merged):
        yield Note("labels_merged", f"In {column.name}, read {listed(merged, most=3)}.")
    if reading.verbatim or reading.has_own_labels or not 0 < len(names) <= LABELS_LOOKED_AT:
        return
    rows = dict(zip(names, column.label_counts, strict=True))
    are_figures = all(re.match(r"\W*\d", name) for name in names) and not reading.kind
    if len(names) > _FEW_LABELS and (are_figures or _ROWS_PER_LABEL * len(names) > column.count):
        yield Note(
            "many_labels",
            f"Read {column.name} as {len(names):,} labels, such as {quoted(names[0])}, and not as "
            "a quantity. Each takes a degree of freedom.",
        )
    if typos := [
        f"{quoted(rare)} ({counted(rows[rare], 'row')}) may be a typo for {quoted(common)}"
        for rare, common in _near_matches(rows)
    ]:
        yield Note("likely_typo", f"In {column.name}, {listed(typos, most=3)}.")


def _near_matches(rows: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    ranked = sorted(rows, key=lambda label: (-rows[label], label.casefold()))
    for rare in ranked[::-1][:_MOST_COMPARED]:
        if rows[rare] > max(1, _RARE * rows[ranked[0]]):
            break
        common = [
            label
            for label in ranked[:_MOST_COMPARED]
            if rows[rare] <= max(_RARE * rows[label], rows[label] > 2)
        ]
        if match := next((label for label in common if _is_slip(rare, label)), None):
            yield rare, match


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _is_slip(rare: str, common: str) -> bool:
    """Whether two labels differ in case, or by a slip of one small letter in a word."""
    if rare.casefold() == common.casefold():
        return True
    start = _shared_start(rare, common)
    end = _shared_start(rare[start:][::-1], common[start:][::-1])
    one, other = rare[start : len(rare) - end], common[start : len(common) - end]
    small = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    in_word = not start or common[start - 1].isalpha()
    return small and in_word and len(common) > 3 and (one + other).islower()
