"""Numbers as people write them: 1,234.50, (12), 45%, R$ 8.000,00, 1.4M."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.cells.gaps import missing_among_numbers
from fitcheck.reading.cells.shapes import Strings, Texts, bounds_of, octets_of, shape_of

LARGEST_EXACT = 2.0**53
OTHER_MARK = {".": ",", ",": "."}
_LONGEST = 128
_MINUS = "\\-\u2212\u2013"
_GROUP = " \u00a0\u202f\u2009'\u2019"
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$£¥€¢\u20a0-\u20bf￥฿]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|Rs\.?|kr\.?|zł|Kč)"
)
MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
_WORD = r"(?<=\s)[^\W\d][^\s\d.,()]{0,9}|[kcm]?[gm]|°[CF]?"
_MAGNITUDE = "|".join(MAGNITUDES)
_NUMBER = {
    decimal: re.compile(
        rf"""\s*(?P<sign>[+{_MINUS}]?)\s*(?P<before>{_CURRENCY})?\s*
        (?P<open>\()?\s*(?P<inner>{_CURRENCY})?\s*(?P<late_sign>[+{_MINUS}]?)
        (?:(?:\d{{1,3}}(?P<group>[{other}{_GROUP}])(?:\d{{3}}(?P=group))*\d{{3}}
             |\d\d?(?P<lakh>,)(?:\d\d,)+\d{{3}}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)
        (?:[eE][-+]?\d+)?(?P<magnitude>(?:{_MAGNITUDE})\b)?(?P<end_sign>-?)
        \s*(?:(?P<after>%|{_CURRENCY})|(?P<word>{_WORD}))?\s*(?(open)\))\s*""".replace(
            "\\s*", "\\s*+"
        ),
        re.VERBOSE,
    )
    for decimal, other in OTHER_MARK.items()
}


@dataclass(frozen=True)
class Style:
    """What a shape of number carries besides its digits."""

    negative: bool
    unit: str
    is_word: bool
    """Whether the unit is a word such as kg, and not a currency or %."""
    magnitude: str
    grouped: bool
    closing_minus: bool

    @property
    def multiplier(self) -> float:
        size = MAGNITUDES.get(self.magnitude, 1)
        return -size if self.negative else size


@dataclass(frozen=True)
class Parsed:
    """Values, NaN where a cell is unreadable, and the first row of each style that is not 0."""

    values: Floats
    styles: dict[Style, int] = field(default_factory=dict)


PLAIN = Style(False, "", False, "", False, False)


@lru_cache(maxsize=4096)
def style_of(shape: str, decimal: str) -> Style | None:
    """The style of a shape under this decimal mark, or None if it is no number."""
    match = _NUMBER[decimal].fullmatch(shape) if len(shape) < _LONGEST else None
    if not match or (match["lakh"] and decimal == ",") or (match["magnitude"] and match["word"]):
        return None
    signs = [match[name] for name in ("sign", "late_sign", "open", "end_sign") if match[name]]
    units = [match[name] for name in ("before", "inner", "after", "word") if match[name]]
    if len(signs) > 1 or len(units) > 1:
        return None
    return Style(
        negative=signs not in ([], ["+"]),
        unit="".join(units),
        is_word=bool(match["word"]),
        magnitude=match["magnitude"] or "",
        grouped=bool(match["group"] or match["lakh"]),
        closing_minus=bool(match["end_sign"]),
    )


def any_style_of(shape: str) -> Style | None:
    """The style under either decimal mark."""
    return style_of(shape, ".") or style_of(shape, ",")


def is_number(text: str) -> bool:
    style = any_style_of(shape_of(text))
    return style is not None and not style.is_word


def plain(cells: Strings, decimal: str | None) -> Floats | None:
    """The values of bare numbers and gaps, or None if a cell is anything else.

    While the decimal mark is not known, only whole numbers are bare. 007 may be a code.
    """
    octets, bounds = octets_of(cells), bounds_of(cells)
    if not len(octets) or (decimal != "." and (octets == ord(".")).any()):
        return None if len(octets) else np.full(len(cells), np.nan)
    starts = bounds[:-1][np.diff(bounds) > 1]
    if (octets[starts[octets[starts] == ord("0")] + 1] - ord("0") <= 9).any():
        return None
    # A gap does not end in a digit, so only the few cells that do not are looked at.
    is_odd = (octets[bounds[1:] - 1] - ord("0") > 9) | (bounds[1:] == bounds[:-1])
    if is_odd.any():
        if not all(map(missing_among_numbers, cells.filter(is_odd).unique().to_pylist())):
            return None
        cells = pc.if_else(is_odd, None, cells)
    try:
        return _floats(cells, decimal or ".")
    except pa.ArrowInvalid:
        return None


def parse(texts: Texts, decimal: str, word_unit: str = "") -> Parsed:
    """Read cells as numbers. Of words, only `word_unit` may follow one."""
    texts = texts.narrow
    styles = {
        code: style
        for code, shape in enumerate(texts.shapes)
        if (style := style_of(shape, decimal)) and (not style.is_word or style.unit == word_unit)
    }
    multipliers = np.full(len(texts.shapes), np.nan)
    multipliers[list(styles)] = [style.multiplier for style in styles.values()]
    values = multipliers[texts.codes]
    if any(style.grouped for style in styles.values()):
        values[_zero_groups(texts, OTHER_MARK[decimal])] = np.nan
    if styles:
        is_valid = ~np.isnan(values)
        cells = texts.cells if is_valid.all() else pc.if_else(is_valid, texts.cells, None)
        marks = {mark for code in styles for mark in texts.shapes[code]} - {"0", decimal}
        with np.errstate(over="ignore"):
            values *= _floats(_digits(cells, marks, set(styles.values()), decimal), decimal)
    return Parsed(values, _first_of_each(styles, texts, values))


def decimal_evidence(texts: Texts) -> dict[str, int]:
    """The first row that shows each decimal mark; under '?.' and '?,', those that may."""
    texts = texts.narrow
    evidence: dict[str, int] = {}
    for shape, first in zip(texts.shapes, texts.firsts.tolist(), strict=True):
        marks = [mark for mark in ".," if style_of(shape, mark)]
        if len(marks) == 1:
            evidence.setdefault(marks[0], first)
        elif marks and (found := re.search(r"0([.,])0", shape)):
            evidence.setdefault(f"?{found[1]}", first)
    for mark in ".,":
        if mark not in evidence and f"?{mark}" in evidence:
            for row in _zero_groups(texts, mark)[:1].tolist():
                evidence[mark] = row
    return evidence


def _floats(cells: Strings, decimal: str) -> Floats:
    if decimal == ",":
        cells = pc.replace_substring(cells, ",", ".")
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _digits(cells: Strings, marks: set[str], styles: set[Style], decimal: str) -> Strings:
    """Valid numbers without the `marks` around them, and without those between their groups."""
    for unit in {style.unit for style in styles if decimal in style.unit}:
        cells = pc.replace_substring(cells, unit, "")
    if marks:
        trim = pc.ascii_trim if all(map(str.isascii, marks)) else pc.utf8_trim
        cells = trim(cells, "".join(marks))
    if any(style.grouped for style in styles):
        for mark in marks & {OTHER_MARK[decimal], *_GROUP}:
            cells = pc.replace_substring(cells, mark, "")
    return cells


def _first_of_each(styles: dict[int, Style], texts: Texts, values: Floats) -> dict[Style, int]:
    """A bare 0 fits any unit, so it says nothing about the style."""
    first: dict[Style, int] = {}
    for code, style in styles.items():
        if style not in first and (rows := (texts.codes == code) & (np.abs(values) > 0)).any():
            first[style] = int(rows.argmax())
    return first


def _zero_groups(texts: Texts, mark: str) -> Ints:
    """The cells like 0,123. No number opens with a group of zeros, so that mark is decimal."""
    opening = rf"^[^0-9]*0[{mark}]"
    rows = np.flatnonzero(texts.where(lambda s: re.match(opening, s) and any_style_of(s)))
    found = pc.match_substring_regex(texts.cells.take(rows), opening)
    return np.asarray(rows[found.to_numpy(zero_copy_only=False)])
