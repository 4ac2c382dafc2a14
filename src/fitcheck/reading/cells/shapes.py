"""Cells by their shape, the text with every digit as 0.

A million numbers or dates come in a handful of shapes, so a rule is matched once per shape.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitcheck.arrays import Bytes, Floats, Ints

Encoded = NDArray[np.bytes_]
"""Cells as UTF-8, in an array of fixed width."""

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONGEST = 128
_TOO_LONG = b"too long"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FULL_WIDTH_BYTE = b"\xef"


def encoded(texts: Iterable[str]) -> Encoded:
    """Full-width digits and marks become plain ones."""
    narrow = (text if text.isascii() else text.translate(_FULL_WIDTH) for text in texts)
    cells = (text.strip().encode(errors="replace") for text in narrow)
    return np.array([cell if len(cell) <= _LONGEST else _TOO_LONG for cell in cells], "S")


def trimmed(cells: Encoded) -> Encoded | None:
    """Raw cells with less padding, or None if one may have been cut or needs `encoded`."""
    words = np.ascontiguousarray(cells).view("<u8").reshape(len(cells), -1).T
    if (words[-1] >> 56).any():
        return None
    size = next((size for size in range(len(words), 1, -1) if words[size - 1].any()), 1)
    short = cells.astype(f"S{8 * size}")
    return None if _FULL_WIDTH_BYTE in short.tobytes() else short


def shape_of(text: str) -> str:
    return str(encoded([text]).item().translate(_ZEROS), "utf-8")


def shapes_of(cells: Encoded) -> tuple[Ints, list[str]]:
    """For each cell the number of its shape, and the shapes in order of appearance."""
    size = -(-cells.itemsize // 8)
    zeroed = cells.astype(f"S{8 * size}")
    octets = zeroed.view(np.uint8)
    digits = octets - ord("0")
    octets -= digits * (digits < 10).view(np.uint8)
    codes, *others = zeroed.view(np.int64).reshape(-1, size).T
    codes = _numbered(codes)
    for words in others:  # eight bytes at a time, as integers hash fast
        if (words != words[:1]).any():
            codes = _numbered(codes * len(codes) + _numbered(words))
    shapes = zeroed[firsts_of(codes)]
    return codes, [shape.decode() for shape in shapes.tolist()]


def by_shape(cells: Encoded) -> Iterator[tuple[str, Ints | slice, Bytes]]:
    """Each shape, the rows that have it, and their bytes as a matrix with a row for each place."""
    codes, shapes = shapes_of(cells)
    octets = cells.view(np.uint8).reshape(len(cells), cells.itemsize)
    if len(shapes) == 1:
        yield shapes[0], slice(None), octets.T
        return
    groups = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum())
    for shape, rows in zip(shapes, groups, strict=False):
        yield shape, rows, octets[rows].T


def number_in(match: re.Match[str], group: str, octets: Bytes) -> Floats:
    """For cells of the matched shape, the whole number in one group. 0 if there is none."""
    number = np.zeros(octets.shape[1])
    if digits := match.groupdict().get(group):
        start = len(match.string[: match.start(group)].encode())
        for place in range(start, start + len(digits)):
            number *= 10
            number += octets[place] & 0xF
    return number


def _numbered(values: Ints) -> Ints:
    return pd.factorize(values, size_hint=256)[0]


def firsts_of(codes: Ints) -> Ints:
    """Where each code first occurs, given that they first occur in rising order."""
    highest = np.maximum.accumulate(codes)
    return highest.searchsorted(np.arange(codes.max(initial=-1) + 1))
