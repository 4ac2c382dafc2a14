"""Numbers as people write them: 1,234.50, (12), 45%, R$ 8.000,00, 1.4M."""

import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.cells.shapes import Encoded, firsts_of, shape_of, shapes_of

OTHER_MARK = {".": ",", ",": "."}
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
_END = 0xFF  # never occurs in UTF-8
_IN_NUMBER = np.array([octet in b"0123456789.," for octet in range(256)])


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
    """Values, NaN where a cell is unreadable, and the first cell of each style that is not 0."""

    values: Floats
    styles: dict[Style, int] = field(default_factory=dict)


PLAIN = Style(False, "", False, "", False, False)


@lru_cache(maxsize=4096)
def style_of(shape: str, decimal: str) -> Style | None:
    """The style of a shape under this decimal mark, or None if it is no number."""
    match = _NUMBER[decimal].fullmatch(shape)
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


def parse(cells: Encoded, decimal: str, word_unit: str = "") -> Parsed:
    """Read cells as numbers. Of words, only `word_unit` may follow one."""
    codes, shapes = shapes_of(cells)
    styles = {
        code: style
        for code, shape in enumerate(shapes)
        if (style := style_of(shape, decimal)) and (not style.is_word or style.unit == word_unit)
    }
    multipliers = np.full(len(shapes), np.nan)
    multipliers[list(styles)] = [style.multiplier for style in styles.values()]
    values = multipliers[codes]
    if any(style.grouped for style in styles.values()):
        values[_zero_groups(cells, OTHER_MARK[decimal])] = np.nan
    if (valid := ~np.isnan(values)).any():
        spelling = " ".join(shapes[code] for code in styles)
        units = {style.unit for style in styles.values()}
        digits = _digits(cells if valid.all() else cells[valid], decimal, units, spelling)
        frame = pd.read_csv(
            io.BytesIO(digits), header=None, dtype=float, na_filter=False, nrows=len(cells)
        )
        values[valid] *= np.abs(frame.to_numpy()[:, 0])
    return Parsed(values, _first_of_each(styles, codes, values))


def _first_of_each(styles: dict[int, Style], codes: Ints, values: Floats) -> dict[Style, int]:
    """A bare 0 fits any unit, so it says nothing about the style."""
    is_telling = np.abs(values) > 0
    first: dict[Style, int] = {}
    for code, style in styles.items():  # shapes are numbered in order of appearance
        if style not in first and (rows := is_telling & (codes == code)).any():
            first[style] = int(rows.argmax())
    return first


def _digits(cells: Encoded, decimal: str, units: Iterable[str], spelling: str) -> bytes:
    """Valid numbers, one to a line, less all that pandas does not take."""
    octets = cells.view(np.uint8).reshape(len(cells), -1)
    text = np.hstack([octets, np.full((len(cells), 1), _END, np.uint8)]).tobytes()
    for unit in units:
        if not set(unit).isdisjoint("eE.,-"):
            text = text.replace(unit.encode(), b"")
    for digit in {character for character in spelling if character.isdecimal()} - {"0"}:
        text = text.replace(digit.encode(), b"%d" % unicodedata.decimal(digit))
    dropped = bytes(set(range(_END)) - set(b"0123456789eE-" + decimal.encode()))
    text = text.translate(bytes.maketrans(b",%c" % _END, b".\n"), dropped)
    return text.replace(b"-\n", b"\n") if re.search(r"[\d.,]-", spelling) else text


def _zero_groups(cells: Encoded, mark: str) -> Ints:
    """The cells like 0,123. No number opens with a group of zeros, so that mark is decimal."""
    text = np.frombuffer(b" " + cells.tobytes(), np.uint8)
    zeros = np.flatnonzero((text[1:-1] == ord("0")) & (text[2:] == ord(mark)))
    opens = (zeros % cells.itemsize == 0) | ~_IN_NUMBER[text[zeros]]
    rows: Ints = zeros[opens] // cells.itemsize
    return rows


def decimal_evidence(cells: Encoded) -> dict[str, int]:
    """The first cell that shows each decimal mark; under '?.' and '?,', those that may."""
    codes, shapes = shapes_of(cells)
    evidence: dict[str, int] = {}
    for code, (shape, first) in enumerate(zip(shapes, firsts_of(codes).tolist(), strict=True)):
        marks = [mark for mark in ".," if style_of(shape, mark)]
        if len(marks) == 1:
            evidence.setdefault(marks[0], first)
        elif marks and (found := re.search(r"\d([.,])\d", shape)):
            evidence.setdefault(f"?{found[1]}", first)
            rows = np.flatnonzero(codes == code)
            for row in rows[_zero_groups(cells[rows], found[1])[:1]].tolist():
                evidence.setdefault(found[1], row)
    return evidence
