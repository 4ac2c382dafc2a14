"""Cells by their shape, the text with every digit as 0.

A million numbers or dates come in a handful of shapes, so a rule is matched once per shape.
"""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitcheck.arrays import Ints

Encoded = NDArray[np.bytes_]
"""Cells as UTF-8, in an array of fixed width."""

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONGEST = 128
_TOO_LONG = b"too long"


def encoded(texts: Iterable[str]) -> Encoded:
    cells = map(str.encode, map(str.strip, texts), repeat("utf-8"), repeat("replace"))
    return np.array([cell if len(cell) <= _LONGEST else _TOO_LONG for cell in cells], "S")


def trimmed(cells: Encoded) -> Encoded | None:
    """The cells with less padding, or None if one fills the width and may have been cut."""
    words = np.ascontiguousarray(cells).view("<u8").reshape(len(cells), -1).T
    if (words[-1] >> 56).any():
        return None
    size = next((size for size in range(len(words), 1, -1) if words[size - 1].any()), 1)
    return cells.astype(f"S{8 * size}")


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


def _numbered(values: Ints) -> Ints:
    return pd.factorize(values, size_hint=256)[0]


def firsts_of(codes: Ints) -> Ints:
    """Where each code first occurs, given that they first occur in rising order."""
    highest = np.maximum.accumulate(codes)
    return highest.searchsorted(np.arange(codes.max(initial=-1) + 1))
