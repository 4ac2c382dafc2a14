"""Numbers as people write them: 1,234.50, (12), 45%, R$ 8.000,00."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.reading.shapes import LONGEST, as_lines, shape_of, shapes_of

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
# No number starts with a group of zeros, so 0,123 is a fraction whatever its shape.
_ZERO_GROUP = {
    decimal: re.compile(rf"0[{other}](?<![\d.,]0.)".encode())
    for decimal, other in OTHER_MARK.items()
}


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


def forms_of(text: str) -> dict[str, Form]:
    """The decimal marks under which a cell is a number, each with its form."""
    shape = shape_of(text) if len(text) <= LONGEST else ""
    return {mark: form for mark in ".," if (form := form_of(shape, mark))}


def is_number(text: str) -> bool:
    return any(not form.is_word for form in forms_of(text).values())


def parse(texts: Sequence[str], decimal: str, word_unit: str = "") -> Parsed:
    """Read cells as numbers. Of words, only `word_unit` may follow one."""
    values = np.full(len(texts), np.nan)
    if not len(texts):
        return Parsed(values, {}, grouped=False)
    lines = as_lines(texts)
    codes, shapes = shapes_of(lines)
    forms = {
        code: form
        for code, shape in enumerate(shapes)
        if (form := form_of(shape, decimal)) and (not form.is_word or form.unit == word_unit)
    }
    signs = np.zeros(len(shapes))
    signs[list(forms)] = [-1 if form.negative else 1 for form in forms.values()]
    valid = signs[codes] != 0
    grouped = any(form.grouped for form in forms.values())
    if grouped and _ZERO_GROUP[decimal].search(lines):
        valid &= [not _ZERO_GROUP[decimal].search(line) for line in lines.split(b"\n")]
    if not valid.all():
        lines = as_lines(np.array(texts, dtype=object)[valid].tolist())
    if valid.any():
        units = {form.unit for form in forms.values()}
        plain = _digits(lines, decimal, units, (shapes[code] for code in forms))
        values[valid] = np.copysign(np.array(plain.split(b"\n"), float), signs[codes[valid]])
    first: dict[str, int] = {}
    for unit in dict.fromkeys(form.unit for form in forms.values()):
        own = np.zeros(len(shapes), bool)
        own[[code for code, form in forms.items() if form.unit == unit]] = True
        if (telling := own[codes] & valid & (values != 0)).any():
            first[unit] = int(telling.argmax())
    return Parsed(values, first, grouped)


def _digits(lines: bytes, decimal: str, units: set[str], shapes: Iterable[str]) -> bytes:
    """Valid numbers, less everything that float() does not take."""
    for unit in sorted(units, key=len, reverse=True):
        if not set(unit).isdisjoint("eE.,-"):
            lines = lines.replace(unit.encode(), b"")
    spelling = "\n".join(shapes)
    for digit in {character for character in spelling if character.isdecimal()} - {"0"}:
        lines = lines.replace(digit.encode(), b"%d" % unicodedata.decimal(digit))
    keep = b"0123456789eE-\n" + decimal.encode()
    lines = lines.translate(bytes.maketrans(b",", b"."), bytes(set(range(256)) - set(keep)))
    return (lines + b"\n").replace(b"-\n", b"\n")[:-1] if re.search(r"[\d.,]-", spelling) else lines


def decimal_evidence(texts: Sequence[str]) -> dict[str, int]:
    """The first cell that shows each decimal mark; under '?.' and '?,', those that may."""
    lines = as_lines(texts)
    codes, shapes = shapes_of(lines)
    firsts = np.unique(codes, return_index=True)[1].tolist()
    evidence: dict[str, int] = {}
    for shape, first in zip(shapes, firsts, strict=True):
        marks = [mark for mark in ".," if form_of(shape, mark)]
        if len(marks) == 1:
            evidence.setdefault(marks[0], first)
        elif marks and (found := re.search(r"\d([.,])\d", shape)):
            evidence.setdefault(f"?{found[1]}", first)
    for decimal, pattern in _ZERO_GROUP.items():
        if f"?{OTHER_MARK[decimal]}" in evidence and (zero := pattern.search(lines)):
            evidence.setdefault(OTHER_MARK[decimal], lines.count(b"\n", 0, zero.start()))
    return evidence
