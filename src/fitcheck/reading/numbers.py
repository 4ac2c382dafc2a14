"""Numbers as people write them: 1,234.50, (12), 45%, R$ 8.000,00."""

import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.shapes import Encoded, firsts_of, shape_of, shapes_of

OTHER_MARK = {".": ",", ",": "."}
_MINUS = "\\-\u2212\u2013"
_GROUP = " \u00a0\u202f\u2009'\u2019"
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$£¥€¢\u20a0-\u20bf￥฿]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|Rs\.?|kr\.?|zł|Kč)"
)
_WORD = r"(?<=\s)[^\W\d][^\s\d.,()]{0,9}|[kcm]?[gm]|°[CF]?"
_NUMBER = {
    decimal: re.compile(
        rf"""\s*(?P<sign>[+{_MINUS}]?)\s*(?P<before>{_CURRENCY})?\s*
        (?P<open>\()?\s*(?P<inner>{_CURRENCY})?\s*(?P<late_sign>[+{_MINUS}]?)
        (?:(?:\d{{1,3}}(?P<group>[{other}{_GROUP}])(?:\d{{3}}(?P=group))*\d{{3}}
             |\d\d?(?P<lakh>,)(?:\d\d,)+\d{{3}}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)
        (?:[eE][-+]?\d+)?(?P<end_sign>-?)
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
class Form:
    """What a shape of number carries besides its digits."""

    negative: bool
    unit: str
    is_word: bool
    grouped: bool


@dataclass(frozen=True)
class Parsed:
    """Values, NaN where a cell is no number, and the first cell to carry each unit."""

    values: Floats
    units: dict[str, int]
    grouped: bool


@lru_cache(maxsize=4096)
def form_of(shape: str, decimal: str) -> Form | None:
    """The form of a shape under this decimal mark, or None if it is no number."""
    match = _NUMBER[decimal].fullmatch(shape)
    if not match or (match["lakh"] and decimal == ","):
        return None
    signs = [match[name] for name in ("sign", "late_sign", "open", "end_sign") if match[name]]
    units = [match[name] for name in ("before", "inner", "after", "word") if match[name]]
    if len(signs) > 1 or len(units) > 1:
        return None
    negative = signs not in ([], ["+"])
    return Form(
        negative, "".join(units), bool(match["word"]), bool(match["group"] or match["lakh"])
    )


def is_number(text: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    shape = shape_of(text)
    return any((form := form_of(shape, mark)) and not form.is_word for mark in ".,")


def parse(cells: Encoded, decimal: str, word_unit: str = "") -> Parsed:
    """Read cells as numbers. Of words, only `word_unit` may follow one."""
    codes, shapes = shapes_of(cells)
    forms = [form_of(shape, decimal) for shape in shapes]
    forms = [None if form and form.is_word and form.unit != word_unit else form for form in forms]
    signs = [(-1 if form.negative else 1) if form else np.nan for form in forms]
    values = np.array(signs, float)[codes]
    if grouped := any(form and form.grouped for form in forms):
        values[_zero_groups(cells, OTHER_MARK[decimal])] = np.nan
    units = dict.fromkeys(form.unit for form in forms if form)
    if (valid := ~np.isnan(values)).any():
        spelling = " ".join(shape for shape, form in zip(shapes, forms, strict=True) if form)
        digits = _digits(cells if valid.all() else cells[valid], decimal, units, spelling)
        frame = pd.read_csv(
            io.BytesIO(digits), header=None, dtype=float, na_filter=False, nrows=len(cells)
        )
        values[valid] *= np.abs(frame.to_numpy()[:, 0])
    telling = np.abs(values) > 0
    first: dict[str, int] = {}
    for unit in units:
        rows = telling & np.array([bool(form and form.unit == unit) for form in forms])[codes]
        first |= {unit: int(rows.argmax())} if rows.any() else {}
    return Parsed(values, first, grouped)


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
    at = np.flatnonzero((text[1:-1] == ord("0")) & (text[2:] == ord(mark)))
    opens = (at % cells.itemsize == 0) | ~_IN_NUMBER[text[at]]
    rows: Ints = at[opens] // cells.itemsize
    return rows


def decimal_evidence(cells: Encoded) -> dict[str, int]:
    """The first cell that shows each decimal mark; under '?.' and '?,', those that may."""
    codes, shapes = shapes_of(cells)
    evidence: dict[str, int] = {}
    for code, (shape, first) in enumerate(zip(shapes, firsts_of(codes).tolist(), strict=True)):
        marks = [mark for mark in ".," if form_of(shape, mark)]
        if len(marks) == 1:
            evidence.setdefault(marks[0], first)
        elif marks and (found := re.search(r"\d([.,])\d", shape)):
            evidence.setdefault(f"?{found[1]}", first)
            rows = np.flatnonzero(codes == code)
            for row in rows[_zero_groups(cells[rows], found[1])[:1]].tolist():
                evidence.setdefault(found[1], row)
    return evidence
